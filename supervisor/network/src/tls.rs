//! Whom to trust.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use rustls::crypto::CryptoProvider;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use rustls_native_certs::{load_certs_from_paths, load_native_certs};

use crate::{Environment, value_of};

/// Where Debian, Fedora and SUSE keep their roots. These are tried before the library's own
/// search, which would obey the supervisor's environment and read each root twice.
const SYSTEM_BUNDLES: [&str; 3] = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "/etc/ssl/ca-bundle.pem",
];

/// How long a change to the system's roots can go unseen.
const ROOTS_KEPT_FOR: Duration = Duration::from_secs(60);

/// With the time at which they were read.
static SYSTEM_ROOTS: Mutex<Option<(Instant, RootCertStore)>> = Mutex::new(None);

/// Where root certificates are found.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Trust {
    /// `SSL_CERT_FILE`. This and `folders` replace the system's roots, as they do for OpenSSL.
    file: Option<PathBuf>,
    /// `SSL_CERT_DIR`.
    folders: Vec<PathBuf>,
    /// A provider's `ca_file`, which adds to the others.
    private: Option<PathBuf>,
}

/// Why TLS cannot be set up, and what to do.
#[derive(Debug)]
pub struct TlsError {
    pub message: String,
    pub hint: Option<String>,
}

impl Trust {
    /// It reads no file yet.
    pub fn new(environment: &Environment, ca_file: Option<&Path>) -> Self {
        let folders = value_of("SSL_CERT_DIR", environment);
        Self {
            file: value_of("SSL_CERT_FILE", environment).map(PathBuf::from),
            folders: folders.into_iter().flat_map(std::env::split_paths).collect(),
            private: ca_file.map(Path::to_owned),
        }
    }

    fn roots(&self) -> Result<RootCertStore, TlsError> {
        let is_replaced = self.file.is_some() || !self.folders.is_empty();
        let mut roots = if is_replaced { RootCertStore::empty() } else { system_roots() };
        for (path, source) in
            [(&self.file, "SSL_CERT_FILE"), (&self.private, "the provider's ca_file")]
        {
            let Some(path) = path else { continue };
            roots.add_parsable_certificates(read(path).map_err(|why| TlsError {
                message: format!("cannot read certificates from {}: {why}", path.display()),
                hint: Some(format!("{source} must name a file in PEM form")),
            })?);
        }
        for folder in &self.folders {
            roots.add_parsable_certificates(load_certs_from_paths(None, Some(folder)).certs);
        }
        Ok(roots)
    }
}

/// The TLS of an HTTP client. Without `trust`, which suits a route with no TLS, no root is read.
pub async fn tls_config(trust: Option<Trust>) -> Result<ClientConfig, TlsError> {
    let roots = match trust {
        Some(trust) => {
            tokio::task::spawn_blocking(move || trust.roots()).await.map_err(unusable)??
        }
        None => RootCertStore::empty(),
    };
    let mut config = ClientConfig::builder_with_provider(crypto())
        .with_safe_default_protocol_versions()
        .map_err(unusable)?
        .with_root_certificates(roots)
        .with_no_client_auth();
    config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
    Ok(config)
}

/// The ciphers that every connection uses.
#[expect(deprecated, reason = "ring has no post-quantum key exchange, but it builds anywhere")]
pub fn crypto() -> Arc<CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}

/// Makes the next [`tls_config`] read them again.
pub fn forget_system_roots() {
    *SYSTEM_ROOTS.lock().unwrap_or_else(PoisonError::into_inner) = None;
}

fn system_roots() -> RootCertStore {
    let mut kept = SYSTEM_ROOTS.lock().unwrap_or_else(PoisonError::into_inner);
    kept.take_if(|(since, _)| since.elapsed() > ROOTS_KEPT_FOR);
    let (_, roots) = kept.get_or_insert_with(|| {
        let bundle = SYSTEM_BUNDLES.iter().find_map(|path| read(Path::new(path)).ok());
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(bundle.unwrap_or_else(|| load_native_certs().certs));
        (Instant::now(), roots)
    });
    roots.clone()
}

fn unusable(error: impl std::error::Error) -> TlsError {
    TlsError { message: format!("cannot set up TLS: {error}"), hint: None }
}

fn read(path: &Path) -> Result<Vec<CertificateDer<'static>>, Box<dyn std::error::Error>> {
    let all =
        CertificateDer::pem_slice_iter(&std::fs::read(path)?).collect::<Result<Vec<_>, _>>()?;
    if all.is_empty() { Err("it holds none".into()) } else { Ok(all) }
}
