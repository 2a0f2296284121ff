//! The one way out: what the caller decides about every hop.

use std::fmt;
use std::net::SocketAddr;

use reqwest::Url;
use reqwest::header::HeaderValue;

use crate::Error;

/// Stands between a request and the network.
pub trait Network: Send {
    /// Admits a host and says where to dial. It may take as long as a user does.
    fn admit(&mut self, endpoint: &Endpoint) -> impl Future<Output = Result<Route, Error>> + Send;
}

/// Where a URL points: its origin.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoint {
    /// A name in lower-case ASCII, or an address without brackets.
    pub host: String,
    pub port: u16,
    pub uses_tls: bool,
}

/// Where to dial.
#[derive(Clone, Debug)]
pub enum Route {
    /// One of these addresses, whatever the name resolves to by then.
    Direct(Vec<SocketAddr>),
    /// The user's own HTTP proxy.
    Proxy { url: String, credentials: Option<HeaderValue> },
}

impl Endpoint {
    /// `None` unless the URL is an `http` or `https` one.
    pub fn of(url: &Url) -> Option<Self> {
        matches!(url.scheme(), "http" | "https").then_some(Self {
            host: url.host_str()?.trim_matches(['[', ']']).to_owned(),
            port: url.port_or_known_default()?,
            uses_tls: url.scheme() == "https",
        })
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.host.contains(':') {
            true => write!(f, "[{}]:{}", self.host, self.port),
            false => write!(f, "{}:{}", self.host, self.port),
        }
    }
}
