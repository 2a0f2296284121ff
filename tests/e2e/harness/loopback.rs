//! What every HTTP server of a test stands on.

use std::net::SocketAddr;

use axum::Router;
use axum::serve::ListenerExt;
use tokio::net::TcpListener;
use tokio::runtime::{self, Runtime};

/// Routes that are served on a free port of 127.0.0.1, until this is dropped.
pub(crate) struct Loopback {
    pub(crate) address: SocketAddr,
    _runtime: Runtime,
}

impl Loopback {
    pub(crate) fn serve(routes: Router) -> Self {
        let runtime =
            runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let address = listener.local_addr().unwrap();
        // The pieces of a stream are small, and must not wait for one another.
        let listener = listener.tap_io(|socket| drop(socket.set_nodelay(true)));
        runtime.spawn(axum::serve(listener, routes).into_future());
        Self { address, _runtime: runtime }
    }

    pub(crate) fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }
}
