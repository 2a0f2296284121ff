//! A web server on the machine's loopback, which stands for the network.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::Router;
use tokio::net::TcpListener;
use tokio::runtime::{self, Runtime};

pub(super) struct Server {
    pub(super) address: SocketAddr,
    visits: Arc<AtomicUsize>,
    _runtime: Runtime,
}

impl Server {
    /// The answer to every request.
    pub(super) const PAGE: &str = "greetings from outside";

    pub(super) fn start() -> Self {
        let runtime =
            runtime::Builder::new_multi_thread().worker_threads(1).enable_io().build().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let address = listener.local_addr().unwrap();
        let visits = Arc::new(AtomicUsize::new(0));
        let counter = visits.clone();
        let routes = Router::new().fallback(move || {
            counter.fetch_add(1, Ordering::SeqCst);
            async { Self::PAGE }
        });
        runtime.spawn(axum::serve(listener, routes).into_future());
        Self { address, visits, _runtime: runtime }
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
