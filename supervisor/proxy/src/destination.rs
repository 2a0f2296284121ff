//! Hosts and ports in one normal form, so that no spelling of a host slips past a rule.

use std::fmt;
use std::net::{IpAddr, Ipv6Addr};

use hyper::http::uri::{Authority, Scheme};
use hyper::{Method, Uri};

use crate::failure::Failure;

const MAX_NAME_BYTES: usize = 253;

/// A name in lower case without its final dot, or an address in its shortest form.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Host {
    Name(String),
    Address(IpAddr),
}

impl Host {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        if let Some(inner) = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            return Some(Self::Address(inner.parse::<Ipv6Addr>().ok()?.to_canonical()));
        }
        let name = text.strip_suffix('.').unwrap_or(text).to_ascii_lowercase();
        if let Ok(address) = name.parse::<IpAddr>() {
            return Some(Self::Address(address.to_canonical()));
        }
        let well_formed = name.len() <= MAX_NAME_BYTES && name.split('.').all(is_label);
        (well_formed && !ends_in_a_number(&name)).then_some(Self::Name(name))
    }
}

fn is_label(label: &str) -> bool {
    !label.is_empty() && label.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_".contains(&b))
}

/// Resolvers read `127.1` and `0x7f000001` as addresses, which a rule on the address would miss.
fn ends_in_a_number(name: &str) -> bool {
    let last = name.rsplit('.').next().unwrap_or(name);
    match last.strip_prefix("0x") {
        Some(digits) => digits.bytes().all(|b| b.is_ascii_hexdigit()),
        None => last.bytes().all(|b| b.is_ascii_digit()),
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => name.fmt(f),
            Self::Address(address) => address.fmt(f),
        }
    }
}

/// Where a request wants to go.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Destination {
    pub(crate) host: Host,
    pub(crate) port: u16,
}

impl Destination {
    /// Reads the request line alone: a `Host` header has no say in where a request goes.
    pub(crate) fn of(method: &Method, uri: &Uri) -> Result<Self, Failure> {
        let default_port = match (method == Method::CONNECT, uri.scheme()) {
            (true, None) => None,
            (false, Some(scheme)) if *scheme == Scheme::HTTP => Some(80),
            _ => return Err(Failure::NotAProxyRequest),
        };
        let authority = uri.authority().ok_or(Failure::NotAProxyRequest)?;
        Self::at(authority, default_port)
            .ok_or_else(|| Failure::BadDestination(authority.to_string()))
    }

    pub(crate) fn at(authority: &Authority, default_port: Option<u16>) -> Option<Self> {
        // `Authority::port` cannot tell a missing port from one that is out of range.
        let port = match authority.as_str().ends_with(authority.host()) {
            true => default_port,
            false => authority.port_u16().filter(|port| *port != 0),
        };
        Some(Self { host: Host::parse(authority.host())?, port: port? })
    }

    /// The form for a URL or a `Host` header, which leaves out plain HTTP's own port.
    pub(crate) fn http_authority(&self) -> String {
        let whole = self.to_string();
        whole.strip_suffix(":80").unwrap_or(&whole).to_owned()
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.host {
            Host::Address(IpAddr::V6(address)) => write!(f, "[{address}]:{}", self.port),
            host => write!(f, "{host}:{}", self.port),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn destination(method: Method, target: &str) -> Option<String> {
        Destination::of(&method, &target.parse().unwrap()).ok().map(|found| found.to_string())
    }

    #[test]
    fn spellings_of_one_host_become_one() {
        for (target, normal) in [
            ("http://Example.TEST./a", "example.test:80"),
            ("http://allowed.test@other.test:81/", "other.test:81"),
            ("http://[2001:DB8:0::1]/", "[2001:db8::1]:80"),
            ("http://[::ffff:203.0.113.1]/", "203.0.113.1:80"),
        ] {
            assert_eq!(destination(Method::GET, target).as_deref(), Some(normal));
        }
    }

    #[test]
    fn disguised_addresses_and_bad_ports_are_refused() {
        for authority in ["127.1", "2130706433", "0x7f000001", "0177.0.0.1", "a..b", "a:99999"] {
            assert_eq!(destination(Method::GET, &format!("http://{authority}/")), None);
        }
        assert!(destination(Method::GET, "http://1password.0xcafe.test/").is_some());
    }

    #[test]
    fn a_tunnel_needs_a_port_and_other_requests_an_http_url() {
        assert!(destination(Method::CONNECT, "example.test:443").is_some());
        assert_eq!(destination(Method::CONNECT, "example.test"), None);
        assert_eq!(destination(Method::GET, "/index.html"), None);
        assert_eq!(destination(Method::GET, "https://example.test/"), None);
    }
}
