//! A web server on the machine's loopback, which stands for the network.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::Router;

use crate::harness::Loopback;

pub(super) struct Server {
    pub(super) address: SocketAddr,
    visits: Arc<AtomicUsize>,
    _server: Loopback,
}

impl Server {
    /// The answer to every request.
    pub(super) const PAGE: &str = "greetings from outside";

    pub(super) fn start() -> Self {
        let visits = Arc::new(AtomicUsize::new(0));
        let counter = visits.clone();
        let routes = Router::new().fallback(move || {
            counter.fetch_add(1, Ordering::SeqCst);
            async { Self::PAGE }
        });
        let server = Loopback::serve(routes);
        Self { address: server.address, visits, _server: server }
    }

    pub(super) fn visits(&self) -> usize {
        self.visits.load(Ordering::SeqCst)
    }

    /// A command that fetches the page past any proxy.
    pub(super) fn fetch_directly(&self) -> String {
        format!("curl -sSf --noproxy '*' http://{}/", self.address)
    }

    /// A command that fetches the page by way of the proxy, under a name for loopback.
    pub(super) fn fetch_by_proxy(&self, host: &str) -> String {
        format!("curl -sS --fail-with-body --noproxy '' http://{host}:{}/", self.address.port())
    }
}
