//! Accepts connections, within bounds, and owns them.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

use crate::dial::Dialer;
use crate::relay::Relay;
use crate::{Gate, Resolver, Upstream};

/// How many connections one proxy serves at once. Further ones wait in the listener's queue.
pub const MAX_CONNECTIONS: usize = 128;
/// The most that a request's line and headers may take together.
pub const MAX_HEAD_BYTES: usize = 64 * 1024;

/// How long a connection may hold its place without sending a request.
const IDLE_TIMEOUT: Duration = Duration::from_secs(30);
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// Serves `listener` until the future is dropped, which ends its connections too.
pub async fn serve(
    listener: TcpListener,
    gate: Arc<dyn Gate>,
    resolver: Arc<dyn Resolver>,
    upstream: Upstream,
) {
    let dialer = Arc::new(Dialer { gate, resolver, upstream });
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            Some(_) = connections.join_next() => {}
            accepted = listener.accept(), if connections.len() < MAX_CONNECTIONS => match accepted {
                Ok((stream, _)) => drop(connections.spawn(attend(stream, dialer.clone()))),
                // Running out of descriptors passes, but trying again at once would spin.
                Err(_) => tokio::time::sleep(ACCEPT_PAUSE).await,
            },
        }
    }
}

async fn attend(stream: TcpStream, dialer: Arc<Dialer>) {
    // Only latency depends on it.
    let _ = stream.set_nodelay(true);
    let relay = Relay::new(dialer);
    let service = service_fn(|request| relay.answer(request).map(Ok::<_, Infallible>));
    let served = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(IDLE_TIMEOUT)
        .max_buf_size(MAX_HEAD_BYTES)
        .preserve_header_case(true)
        .title_case_headers(true)
        .serve_connection(TokioIo::new(stream), service)
        .with_upgrades()
        .await;
    if served.is_ok() {
        relay.finish().await;
    }
}
