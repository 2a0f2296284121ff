//! The supervisor as other machines meet it: its address, its certificate, and the place in which
//! their requests are carried out.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::Path;
use std::sync::Arc;

use nix::ifaddrs::{InterfaceAddress, getifaddrs};
use nix::net::if_::InterfaceFlags;
use rustls::ServerConfig;
use stell_proto::v1::Caller;
use stell_proto::{Address, Home, Mount, Problem, TokenCheck};

use super::{Page, certificate};
use crate::paths::text;
use crate::setup::Serve;

#[derive(Debug)]
pub(crate) struct Station {
    pub(crate) bound: SocketAddr,
    /// Where `stell serve` stood.
    pub(crate) caller: Caller,
    /// The host that it was asked to listen on.
    host: String,
    /// With no token.
    public: Address,
    pub(super) tls: Arc<ServerConfig>,
    pub(super) page: Option<axum::Router>,
}

impl Station {
    pub(super) fn new(
        home: &Home,
        host: &str,
        bound: SocketAddr,
        caller: Caller,
        page: Option<(Page, TokenCheck)>,
    ) -> Result<Self, Problem> {
        let (settings, ip) = (Serve::read(home)?, bound.ip());
        let (name, port) = match &settings.advertise {
            Some(given) => Address::host_and_port(given).ok_or_else(|| {
                Problem::invalid(format!("serve.advertise is {given:?}, and not HOST or HOST:PORT"))
            })?,
            None if ip.is_unspecified() => (outward(ip).to_string(), None),
            None => (host.to_owned(), None),
        };
        let (tls, pin) = certificate::load(home, &settings, &name)?;
        let address = |host, port| Address { host, port, token: String::new(), pin: Some(pin) };
        let inward = if ip.is_unspecified() { loopback(ip) } else { ip };
        let page = page.map(|(page, check)| {
            let address = address(inward.to_string(), bound.port());
            page(Mount { address, host: name.clone(), home: home.clone(), check })
        });
        Ok(Self {
            bound,
            caller,
            host: host.to_owned(),
            public: address(name, port.unwrap_or(bound.port())),
            tls: Arc::new(tls),
            page,
        })
    }

    /// What another machine dials, to present this token.
    pub(crate) fn address(&self, token: String) -> Address {
        Address { token, ..self.public.clone() }
    }

    /// Whether it is what was asked for with this host and port.
    pub(super) fn is_at(&self, host: &str, port: u16) -> bool {
        let is_host = host == self.host || host.parse::<IpAddr>() == Ok(self.bound.ip());
        is_host && (port == 0 || port == self.bound.port())
    }

    pub(crate) fn user_home(&self) -> &Path {
        Path::new(self.caller.environment.get("HOME").unwrap_or(&self.caller.directory))
    }

    /// The caller of a remote request, of whose own only the `directory` counts: a path here.
    pub(crate) fn caller_in(&self, directory: &str) -> Caller {
        let start = Path::new(&self.caller.directory);
        let directory = text(&stell_sandbox::absolute(directory, start, self.user_home()));
        Caller { directory, environment: self.caller.environment.clone(), ..Caller::default() }
    }
}

/// For a socket on all addresses: the first at which other machines may reach it.
fn outward(any: IpAddr) -> IpAddr {
    let ip_of = |interface: InterfaceAddress| {
        let is_up = interface.flags.contains(InterfaceFlags::IFF_RUNNING);
        let address = interface.address.filter(|_| is_up)?;
        let v4 = address.as_sockaddr_in().map(|it| it.ip()).filter(|ip| !ip.is_link_local());
        let v6 = address.as_sockaddr_in6().map(|it| it.ip());
        let v6 = v6.filter(|ip| any.is_ipv6() && !ip.is_unicast_link_local());
        v4.map(IpAddr::V4).or(v6.map(IpAddr::V6))
    };
    let ips = getifaddrs().into_iter().flatten().filter_map(ip_of);
    // `::` takes both families, and prefers its own.
    ips.filter(|ip| !ip.is_loopback()).min_by_key(IpAddr::is_ipv4).unwrap_or(loopback(any))
}

fn loopback(any: IpAddr) -> IpAddr {
    if any.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn station(settings: &str, bound: &str) -> Result<Station, Problem> {
        let folder = tempfile::tempdir().unwrap();
        let (home, bound) = (Home::at(folder.path().into()), bound.parse::<SocketAddr>().unwrap());
        fs::write(home.config_file(), settings).unwrap();
        let environment = [("HOME".to_owned(), "/home/me".to_owned())].into();
        let caller = Caller { directory: "/srv/shop".into(), environment, ..Caller::default() };
        Station::new(&home, &bound.ip().to_string(), bound, caller, None)
    }

    #[test]
    fn the_address_is_one_that_can_be_dialled() {
        let shown = |settings, bound| station(settings, bound).map(|it| it.public.to_string());

        assert_eq!(shown("", "[::1]:7").unwrap(), "[::1]:7");
        assert_ne!(shown("", "0.0.0.0:7").unwrap(), "0.0.0.0:7");
        assert_eq!(shown("serve.advertise = 'big.example'", "[::]:7").unwrap(), "big.example:7");
        assert_eq!(shown("serve.advertise = 'big:443'", "[::]:7").unwrap(), "big:443");
        assert!(shown("serve.advertise = 'https://big'", "[::]:7").is_err());
    }

    #[test]
    fn a_remote_callers_directory_is_a_path_on_this_machine() {
        let station = station("", "127.0.0.1:7").unwrap();
        for (given, meant) in
            [("", "/srv/shop"), ("../api", "/srv/api"), ("~/a", "/home/me/a"), ("/b", "/b")]
        {
            assert_eq!(station.caller_in(given).directory, meant);
        }
    }
}
