//! The listener's certificate: the user's, or one that is made once and kept, so that its pin holds.

use std::path::Path;
use std::{env, fs};

use rcgen::{CertificateParams, DnType, ExtendedKeyUsagePurpose, KeyPair};
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use stell_proto::{Home, Pin, Problem};

use crate::setup::Serve;

const OWN_HINT: &str = "remove its folder to have a new certificate made, which has a new pin";
const USERS_HINT: &str = "serve.certificate and serve.key must name a chain and its key, both in \
                          PEM form and with no passphrase";

/// `host` is put into a certificate that has to be made.
pub(super) fn load(
    home: &Home,
    settings: &Serve,
    host: &str,
) -> Result<(ServerConfig, Pin), Problem> {
    let user_home = env::home_dir().unwrap_or_default();
    let place = |path: &Path| stell_sandbox::absolute(path, home.path(), &user_home);
    match (&settings.certificate, &settings.key) {
        (Some(chain), Some(key)) => {
            read(&place(chain), &place(key)).map_err(|it| it.hint(USERS_HINT))
        }
        (None, None) => {
            let [chain, key] =
                ["tls/certificate.pem", "tls/key.pem"].map(|it| home.path().join(it));
            if !chain.exists() {
                let (new_chain, new_key) = make(host).map_err(|error| {
                    Problem::failed(format!("cannot make a certificate for {host}: {error}"))
                })?;
                // The certificate comes last, and so says that the key is its own.
                let _ = fs::remove_file(&key);
                stell_store::keep_file(&key, new_key.as_bytes())?;
                stell_store::keep_file(&chain, new_chain.as_bytes())?;
            }
            read(&chain, &key).map_err(|problem| problem.hint(OWN_HINT))
        }
        _ => Err(Problem::invalid("only one of serve.certificate and serve.key is set")),
    }
}

/// It never expires. Clients that check names can always go by `localhost`.
fn make(host: &str) -> Result<(String, String), rcgen::Error> {
    let mut names = ["localhost", "127.0.0.1", "::1"].map(String::from).to_vec();
    if !names.iter().any(|name| name == host) {
        names.push(host.to_owned());
    }
    let (mut terms, key) = (CertificateParams::new(names)?, KeyPair::generate()?);
    terms.distinguished_name.push(DnType::CommonName, "stell");
    terms.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
    Ok((terms.self_signed(&key)?.pem(), key.serialize_pem()))
}

fn read(chain_file: &Path, key_file: &Path) -> Result<(ServerConfig, Pin), Problem> {
    let chain = sections::<CertificateDer<'static>>(chain_file, "certificate")?;
    let key = sections::<PrivateKeyDer<'static>>(key_file, "private key")?.swap_remove(0);
    let pin = Pin::of(&chain[0]);
    let mut config = ServerConfig::builder_with_provider(stell_proto::tls::crypto())
        .with_safe_default_protocol_versions()
        .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key))
        .map_err(|error| {
            let (chain, key) = (chain_file.display(), key_file.display());
            Problem::invalid(format!("cannot serve {chain} with the key {key}: {error}"))
        })?;
    config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
    Ok((config, pin))
}

/// At least one. The parser's errors are not passed on, since they may quote a key.
fn sections<T: PemObject>(file: &Path, what: &str) -> Result<Vec<T>, Problem> {
    let unreadable =
        |why: String| Problem::invalid(format!("cannot read {}: {why}", file.display()));
    let bytes = fs::read(file).map_err(|error| unreadable(error.to_string()))?;
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    let found = T::pem_slice_iter(text.as_bytes()).collect::<Result<Vec<_>, _>>().ok();
    found.filter(|all| !all.is_empty()).ok_or_else(|| unreadable(format!("it holds no {what}")))
}

#[cfg(test)]
mod tests {
    use std::path::PathBuf;

    use super::*;

    #[test]
    fn the_own_certificate_is_kept_and_the_users_is_taken_only_with_its_key() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path().into());
        let pin = |chain: Option<&str>, key: Option<&str>| {
            let (certificate, key) = (chain.map(PathBuf::from), key.map(PathBuf::from));
            let settings = Serve { certificate, key, ..Serve::default() };
            load(&home, &settings, "big.example").map(|(_, pin)| pin).map_err(|it| it.message)
        };
        let (chain, key) = make("other.example").unwrap();
        let as_windows_saves = format!("\u{feff}{}", chain.replace('\n', "\r\n"));
        fs::write(folder.path().join("chain"), as_windows_saves).unwrap();
        fs::write(folder.path().join("key"), key).unwrap();

        let own = pin(None, None).unwrap();

        assert_eq!(pin(None, None), Ok(own));
        assert_ne!(pin(Some("chain"), Some("key")).unwrap(), own);
        for (key, why) in [
            (Some("tls/key.pem"), "cannot serve"),
            (Some("chain"), "it holds no private key"),
            (Some("gone"), "cannot read"),
            (None, "only one of"),
        ] {
            let message = pin(Some("chain"), key).unwrap_err();
            assert!(message.contains(why), "{message}");
        }
    }
}
