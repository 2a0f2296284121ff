//! HTTP clients, each built when it is first needed and then kept for its connections.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use reqwest::{Client, Proxy, redirect};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use rustls_native_certs::{load_certs_from_paths, load_native_certs};
use tokio::sync::OnceCell;

use super::network::{Network, Trust};
use crate::{Error, lock};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// Where Debian, Fedora and SUSE keep their roots. These are tried before the library's own
/// search, which would obey the supervisor's environment and read each root twice.
const SYSTEM_BUNDLES: [&str; 3] = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "/etc/ssl/ca-bundle.pem",
];

#[derive(Default)]
pub(crate) struct Clients(Mutex<HashMap<Network, Arc<OnceCell<Client>>>>);

impl Clients {
    pub(super) async fn get(&self, network: &Network) -> Result<Client, Error> {
        let cell = Arc::clone(lock(&self.0).entry(network.clone()).or_default());
        let build = async || {
            let roots = match network.trust.clone() {
                Some(trust) => {
                    tokio::task::spawn_blocking(move || roots(&trust)).await.map_err(unbuilt)??
                }
                None => RootCertStore::empty(),
            };
            build(network, roots)
        };
        cell.get_or_try_init(build).await.cloned()
    }

    /// Makes the next request read the roots again, which the user may have mended by then.
    pub(super) fn forget(&self, network: &Network) {
        lock(&self.0).remove(network);
    }
}

fn build(network: &Network, roots: RootCertStore) -> Result<Client, Error> {
    let mut tls = ClientConfig::builder_with_provider(crypto())
        .with_safe_default_protocol_versions()
        .map_err(unbuilt)?
        .with_root_certificates(roots)
        .with_no_client_auth();
    tls.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
    let mut builder = Client::builder()
        .tls_backend_preconfigured(tls)
        .user_agent(format!("stell/{}", stell_proto::VERSION))
        .connect_timeout(CONNECT_TIMEOUT)
        .tcp_nodelay(true)
        // A key in a header of the provider's own would follow a redirect to any host.
        .redirect(redirect::Policy::none())
        .no_proxy();
    if let Some(proxy) = &network.proxy {
        let proxy = Proxy::all(proxy.url.clone()).map_err(|error| unbuilt(error.without_url()))?;
        builder = builder.proxy(proxy);
    }
    builder.build().map_err(unbuilt)
}

#[expect(deprecated, reason = "ring has no post-quantum key exchange, but it builds anywhere")]
pub(crate) fn crypto() -> Arc<CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}

fn unbuilt(error: impl std::error::Error) -> Error {
    Error::settings(format!("cannot set up an HTTP client: {error}"))
}

fn roots(trust: &Trust) -> Result<RootCertStore, Error> {
    let mut certificates = Vec::new();
    for (path, source) in
        [(&trust.file, "SSL_CERT_FILE"), (&trust.private, "the provider's ca_file")]
    {
        if let Some(path) = path {
            certificates.extend(read(path).map_err(|why| {
                Error::settings(format!("cannot read certificates from {}: {why}", path.display()))
                    .with_hint(format!("{source} must name a file in PEM form"))
            })?);
        }
    }
    for folder in &trust.folders {
        certificates.extend(load_certs_from_paths(None, Some(folder)).certs);
    }
    if trust.file.is_none() && trust.folders.is_empty() {
        let bundle = SYSTEM_BUNDLES.iter().find_map(|path| read(Path::new(path)).ok());
        certificates.extend(bundle.unwrap_or_else(|| load_native_certs().certs));
    }
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates);
    Ok(roots)
}

fn read(path: &Path) -> Result<Vec<CertificateDer<'static>>, Box<dyn std::error::Error>> {
    let all =
        CertificateDer::pem_slice_iter(&std::fs::read(path)?).collect::<Result<Vec<_>, _>>()?;
    if all.is_empty() { Err("it holds none".into()) } else { Ok(all) }
}
