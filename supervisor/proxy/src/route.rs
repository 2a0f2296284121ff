//! From an admitted destination to where it is dialled: resolve once, and check what came back.

use std::net::SocketAddr;
use std::{fmt, io};

use crate::address::Restricted;
use crate::destination::{Destination, Host};
use crate::failure::{Failure, NoRoute};
use crate::upstream::{Hop, Transport};
use crate::{Resolver, Upstream};

/// The proxy's checks, for whoever dials by themselves.
pub struct Router<'a> {
    pub resolver: &'a dyn Resolver,
    pub upstream: &'a Upstream,
    /// As [`Gate::grants_address`](crate::Gate::grants_address).
    pub grants_address: &'a (dyn Fn(SocketAddr) -> bool + Sync),
}

/// Where to dial.
#[derive(Debug)]
pub enum Route {
    /// At least one address. To resolve the name again would undo the check.
    Direct(Vec<SocketAddr>),
    Through(Hop),
}

impl Router<'_> {
    /// The way to a host, which must have been admitted: a name server hears of it.
    pub async fn route(
        &self,
        host: &str,
        port: u16,
        transport: Transport,
    ) -> Result<Route, NoRoute> {
        let host = Host::parse(host).ok_or_else(|| Failure::BadDestination(host.to_owned()))?;
        Ok(self.route_to(&Destination { host, port }, transport).await?)
    }

    pub(crate) async fn route_to(
        &self,
        destination: &Destination,
        transport: Transport,
    ) -> Result<Route, Failure> {
        let resolved = self.resolve(destination).await;
        // To another proxy, loopback would mean its own machine.
        let is_local = resolved.as_ref().is_ok_and(|addresses| {
            addresses.iter().all(|address| address.ip().to_canonical().is_loopback())
        });
        let hop = if is_local { None } else { self.upstream.hop(destination, transport)? };
        let Some(hop) = hop else {
            return self.permitted(destination, resolved?).map(Route::Direct);
        };
        // That proxy picks the address, so all must pass. A name that does not resolve here is
        // left to it: behind a proxy, outside names often do not.
        for address in resolved.unwrap_or_default() {
            self.check(destination, address)?;
        }
        Ok(Route::Through(hop))
    }

    /// At least one address.
    pub(crate) async fn resolve(
        &self,
        destination: &Destination,
    ) -> Result<Vec<SocketAddr>, Failure> {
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
            Some(kind) if !(self.grants_address)(address) => {
                Err(Failure::Restricted { destination: destination.clone(), address, kind })
            }
            _ => Ok(()),
        }
    }
}

impl fmt::Debug for Router<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Router").field("upstream", self.upstream).finish_non_exhaustive()
    }
}
