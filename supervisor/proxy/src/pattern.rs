//! The entries of a host allow-list.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::destination::{Destination, Host};

/// `example.com`, `*.example.com` or a literal address, each with an optional `:PORT`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct HostPattern {
    hosts: Hosts,
    port: Option<u16>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Hosts {
    One(Host),
    /// Every name under this one, at any depth, but not the name itself.
    Under(String),
}

/// Text that is not a [`HostPattern`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "`{text}` is not a host pattern: {problem}; \
     write it like `example.com`, `*.example.com:443` or `192.0.2.7:8080`"
)]
pub struct HostPatternError {
    text: String,
    problem: &'static str,
}

impl HostPattern {
    /// Whether the pattern covers `host`, however that is spelled. No port means every port.
    pub fn matches(&self, host: &str, port: u16) -> bool {
        self.covers_port(port)
            && match (&self.hosts, Host::parse(host)) {
                (Hosts::One(own), Some(host)) => *own == host,
                (Hosts::Under(parent), Some(Host::Name(name))) => {
                    name.strip_suffix(parent).is_some_and(|rest| rest.ends_with('.'))
                }
                _ => false,
            }
    }

    /// Whether the pattern is this very address. `localhost` stands for 127.0.0.1 and ::1.
    pub fn names_address(&self, address: SocketAddr) -> bool {
        let ip = address.ip().to_canonical();
        self.covers_port(address.port())
            && match &self.hosts {
                Hosts::One(Host::Address(own)) => *own == ip,
                Hosts::One(Host::Name(name)) if name == "localhost" => {
                    ip == Ipv4Addr::LOCALHOST || ip == Ipv6Addr::LOCALHOST
                }
                _ => false,
            }
    }

    fn covers_port(&self, port: u16) -> bool {
        self.port.is_none_or(|own| own == port)
    }

    fn parse(text: &str) -> Result<Self, &'static str> {
        if text.contains('/') {
            return Err("it takes no scheme, path or network mask");
        }
        let (host, port) = match text.rsplit_once(':') {
            Some((host, port)) if !host.contains(':') || host.ends_with(']') => {
                let port = port.parse().ok().filter(|port| *port != 0);
                (host, Some(port.ok_or("a port is a number from 1 to 65535")?))
            }
            _ => (text, None),
        };
        let parent = host.strip_prefix("*.");
        let hosts = match (parent, Host::parse(parent.unwrap_or(host))) {
            (None, Some(host)) => Hosts::One(host),
            (Some(_), Some(Host::Name(name))) => Hosts::Under(name),
            _ if !host.is_ascii() => return Err("an international name needs its xn-- form"),
            _ if host.contains('*') => return Err("`*.` may only stand before a name"),
            _ => return Err("it holds neither a name nor an address"),
        };
        Ok(Self { hosts, port })
    }
}

impl FromStr for HostPattern {
    type Err = HostPatternError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::parse(text.trim()).map_err(|problem| HostPatternError { text: text.into(), problem })
    }
}

impl fmt::Display for HostPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.hosts, self.port) {
            (Hosts::One(Host::Address(IpAddr::V6(address))), None) => write!(f, "[{address}]"),
            (Hosts::One(host), None) => host.fmt(f),
            (Hosts::One(host), Some(port)) => Destination { host: host.clone(), port }.fmt(f),
            (Hosts::Under(parent), None) => write!(f, "*.{parent}"),
            (Hosts::Under(parent), Some(port)) => write!(f, "*.{parent}:{port}"),
        }
    }
}

impl TryFrom<String> for HostPattern {
    type Error = HostPatternError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<HostPattern> for String {
    fn from(pattern: HostPattern) -> Self {
        pattern.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pattern(text: &str) -> HostPattern {
        text.parse().unwrap()
    }

    #[test]
    fn a_wildcard_covers_whole_labels_below_its_name() {
        let under = pattern("*.Example.com");
        assert!(under.matches("a.example.com", 443) && under.matches("A.b.example.com.", 1));
        for other in ["example.com", "badexample.com", "a.example.com.evil.test"] {
            assert!(!under.matches(other, 443), "{other}");
        }
    }

    #[test]
    fn a_port_narrows_the_pattern() {
        assert!(pattern("example.com:443").matches("example.com", 443));
        assert!(!pattern("example.com:443").matches("example.com", 22));
        assert!(pattern("[::1]:80").matches("0::1", 80));
    }

    #[test]
    fn only_a_literal_address_or_localhost_names_an_address() {
        let names = |text, address: &str| pattern(text).names_address(address.parse().unwrap());
        assert!(names("10.0.0.1", "10.0.0.1:80") && names("10.0.0.1:80", "[::ffff:10.0.0.1]:80"));
        assert!(names("localhost:80", "127.0.0.1:80") && names("localhost", "[::1]:80"));
        assert!(!names("10.0.0.1:81", "10.0.0.1:80") && !names("localhost", "10.0.0.1:80"));
        assert!(!names("example.com", "10.0.0.1:80"));
    }

    #[test]
    fn a_pattern_reads_back_as_itself() {
        for text in ["a.test", "*.a.test", "*.a.test:80", "10.0.0.1:80", "[::1]", "[::1]:80"] {
            assert_eq!(pattern(text).to_string(), text);
        }
        assert_eq!(pattern("::1"), pattern("[::1]"));
    }

    #[test]
    fn a_bad_pattern_is_named_with_its_fault_and_an_example() {
        for (text, fault) in [
            ("https://a.test", "scheme"),
            ("a.test:http", "port"),
            ("a.*.test", "`*.`"),
            ("*", "`*.`"),
            ("bücher.test", "xn--"),
            ("", "neither"),
        ] {
            let error = text.parse::<HostPattern>().unwrap_err().to_string();
            assert!(error.starts_with(&format!("`{text}`")), "{error}");
            assert!(error.contains(fault) && error.contains("*.example.com"), "{error}");
        }
    }
}
