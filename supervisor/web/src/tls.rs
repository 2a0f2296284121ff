//! Whom to trust, by the client's environment and not that of the shell that started the daemon.

use std::path::Path;

use rustls::{ClientConfig, RootCertStore};
use rustls_native_certs::{load_certs_from_paths, load_native_certs};

use crate::{Environment, Error};

/// Where Debian, Fedora and SUSE keep their roots. The library's own search comes last, since it
/// obeys this process's variables.
const SYSTEM_BUNDLES: [&str; 3] = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "/etc/ssl/ca-bundle.pem",
];

/// The roots are read only if they are `needed`.
pub(crate) async fn config(environment: &Environment, needed: bool) -> Result<ClientConfig, Error> {
    let variable = |name| environment.get(name).filter(|value| !value.is_empty()).cloned();
    let (file, folders) = (variable("SSL_CERT_FILE"), variable("SSL_CERT_DIR"));
    let roots = match needed {
        true => tokio::task::spawn_blocking(|| roots(file, folders)).await.map_err(unusable)??,
        false => RootCertStore::empty(),
    };
    let mut config = ClientConfig::builder_with_provider(crypto().into())
        .with_safe_default_protocol_versions()
        .map_err(unusable)?
        .with_root_certificates(roots)
        .with_no_client_auth();
    config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
    Ok(config)
}

#[expect(deprecated, reason = "ring has no post-quantum key exchange, but it builds anywhere")]
pub(crate) fn crypto() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// As for OpenSSL, either variable replaces the system's roots.
fn roots(file: Option<String>, folders: Option<String>) -> Result<RootCertStore, Error> {
    let in_file = |path: &str| load_certs_from_paths(Some(Path::new(path)), None).certs;
    let mut certificates = file.as_deref().map(in_file).unwrap_or_default();
    if let Some(file) = &file
        && certificates.is_empty()
    {
        return Err(unusable(format!(
            "SSL_CERT_FILE names {file}, which holds no PEM certificate"
        )));
    }
    for folder in folders.iter().flat_map(std::env::split_paths) {
        certificates.extend(load_certs_from_paths(None, Some(&folder)).certs);
    }
    if file.is_none() && folders.is_none() {
        let bundle = SYSTEM_BUNDLES.into_iter().map(in_file).find(|found| !found.is_empty());
        certificates = bundle.unwrap_or_else(|| load_native_certs().certs);
    }
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates);
    Ok(roots)
}

fn unusable(why: impl std::fmt::Display) -> Error {
    Error::Failed(format!("cannot set up TLS: {why}"))
}
