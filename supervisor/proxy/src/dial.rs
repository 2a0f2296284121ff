//! From a destination to an open connection: ask, resolve once, check, dial.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use tokio::net::TcpStream;
use tokio::time::timeout;

use crate::address::Restricted;
use crate::destination::{Destination, Host};
use crate::failure::Failure;
use crate::upstream::{Hop, Transport};
use crate::{Gate, Resolver, Upstream};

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

        let resolved = self.resolve(destination).await;
        // To another proxy, loopback would mean its own machine.
        let is_local = resolved.as_ref().is_ok_and(|addresses| {
            addresses.iter().all(|address| address.ip().to_canonical().is_loopback())
        });
        let hop = if is_local { None } else { self.upstream.hop(destination, transport)? };

        let stream = match &hop {
            None => connect(destination, &self.permitted(destination, resolved?)?).await?,
            Some(Hop { proxy, .. }) => {
                // That proxy picks the address, so all must pass. A name that does not resolve
                // here is left to it: behind a proxy, outside names often do not.
                for address in resolved.unwrap_or_default() {
                    self.check(destination, address)?;
                }
                connect(proxy, &self.resolve(proxy).await?).await?
            }
        };
        Ok(Link { stream, hop })
    }

    /// At least one address.
    async fn resolve(&self, destination: &Destination) -> Result<Vec<SocketAddr>, Failure> {
        let addresses = match &destination.host {
            Host::Address(address) => vec![*address],
            Host::Name(name) => match self.resolver.resolve(name).await {
                Ok(addresses) if !addresses.is_empty() => addresses,
                failed => {
                    let cause = failed.err().unwrap_or_else(|| io::Error::other("no address"));
                    return Err(Failure::Unresolved(name.clone(), cause));
                }
            },
        };
        Ok(addresses.into_iter().map(|ip| SocketAddr::new(ip, destination.port)).collect())
    }

    /// The addresses that pass, or the refusal of the first if none does.
    fn permitted(
        &self,
        destination: &Destination,
        addresses: Vec<SocketAddr>,
    ) -> Result<Vec<SocketAddr>, Failure> {
        let (mut permitted, mut refusal) = (Vec::new(), None);
        for address in addresses {
            match self.check(destination, address) {
                Ok(()) => permitted.push(address),
                Err(failure) => refusal = refusal.or(Some(failure)),
            }
        }
        refusal.filter(|_| permitted.is_empty()).map_or(Ok(permitted), Err)
    }

    fn check(&self, destination: &Destination, address: SocketAddr) -> Result<(), Failure> {
        match Restricted::of(address.ip()) {
            Some(kind) if !self.gate.grants_address(address) => {
                Err(Failure::Restricted { destination: destination.clone(), address, kind })
            }
            _ => Ok(()),
        }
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
