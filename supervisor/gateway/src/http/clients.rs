//! HTTP clients, each built when it is first needed and then kept for its connections.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use reqwest::{Client, Proxy, redirect};
use rustls::ClientConfig;
use stell_network::{forget_system_roots, tls_config};
use tokio::sync::OnceCell;

use super::network::Network;
use crate::{Error, lock};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(crate) struct Clients(Mutex<HashMap<Network, Arc<OnceCell<Client>>>>);

impl Clients {
    pub(super) async fn get(&self, network: &Network) -> Result<Client, Error> {
        let cell = Arc::clone(lock(&self.0).entry(network.clone()).or_default());
        let build = async || build(network, tls_config(network.trust.clone()).await?);
        cell.get_or_try_init(build).await.cloned()
    }

    /// Makes the next request read the roots again, which the user may have mended by then.
    pub(super) fn forget(&self, network: &Network) {
        lock(&self.0).remove(network);
        forget_system_roots();
    }
}

fn build(network: &Network, tls: ClientConfig) -> Result<Client, Error> {
    let mut builder = Client::builder()
        .tls_backend_preconfigured(tls)
        .user_agent(format!("stell/{}", stell_proto::VERSION))
        .connect_timeout(CONNECT_TIMEOUT)
        .tcp_nodelay(true)
        // A server that packs a stream may hold its events back.
        .no_gzip()
        // A key in a header of the provider's own would follow a redirect to any host.
        .redirect(redirect::Policy::none())
        .no_proxy();
    if let Some(proxy) = &network.proxy {
        let proxy = Proxy::all(proxy.url.clone()).map_err(|error| unbuilt(error.without_url()))?;
        builder = builder.proxy(proxy);
    }
    builder.build().map_err(unbuilt)
}

fn unbuilt(error: impl std::error::Error) -> Error {
    Error::settings(format!("cannot set up an HTTP client: {error}"))
}
