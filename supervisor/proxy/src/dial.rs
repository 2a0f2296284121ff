//! From a destination to an open connection: ask, find the route, dial.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use tokio::net::TcpStream;
use tokio::time::timeout;

use crate::destination::Destination;
use crate::failure::Failure;
use crate::upstream::{Hop, Transport};
use crate::{Gate, Resolver, Route, Router, Upstream};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// The head start of each address over the next, so that a dead IPv6 route costs only a moment.
const HEAD_START: Duration = Duration::from_millis(250);

pub(crate) struct Dialer {
    pub(crate) gate: Arc<dyn Gate>,
    pub(crate) resolver: Arc<dyn Resolver>,
    pub(crate) upstream: Upstream,
}

/// A connection to the destination itself, or else to the proxy in `hop`.
pub(crate) struct Link {
    pub(crate) stream: TcpStream,
    pub(crate) hop: Option<Hop>,
}

impl Dialer {
    pub(crate) async fn open(
        &self,
        destination: &Destination,
        transport: Transport,
    ) -> Result<Link, Failure> {
        let host = destination.host.to_string();
        self.gate.admit(&host, destination.port).await.map_err(Failure::Refused)?;

        let router = Router {
            resolver: &*self.resolver,
            upstream: &self.upstream,
            grants_address: &|address| self.gate.grants_address(address),
        };
        Ok(match router.route_to(destination, transport).await? {
            Route::Direct(addresses) => {
                Link { stream: connect(destination, &addresses).await?, hop: None }
            }
            Route::Through(hop) => {
                let addresses = router.resolve(&hop.proxy).await?;
                Link { stream: connect(&hop.proxy, &addresses).await?, hop: Some(hop) }
            }
        })
    }
}

async fn connect(name: &Destination, addresses: &[SocketAddr]) -> Result<TcpStream, Failure> {
    timeout(CONNECT_TIMEOUT, first_to_answer(addresses))
        .await
        .unwrap_or_else(|elapsed| Err(elapsed.into()))
        .and_then(|stream| stream.set_nodelay(true).map(|()| stream))
        .map_err(|cause| Failure::Unreachable(name.clone(), cause))
}

async fn first_to_answer(addresses: &[SocketAddr]) -> io::Result<TcpStream> {
    let mut untried = addresses.iter();
    let mut attempts = FuturesUnordered::new();
    let mut last_error = io::ErrorKind::AddrNotAvailable.into();
    loop {
        attempts.extend(untried.next().copied().map(TcpStream::connect));
        match timeout(HEAD_START, attempts.next()).await {
            Ok(Some(Ok(stream))) => return Ok(stream),
            Ok(Some(Err(error))) => last_error = error,
            Ok(None) => return Err(last_error),
            Err(_still_waiting) => {}
        }
    }
}
