//! Why a request was not served, in words for whoever reads the command's output.

use std::io;
use std::net::SocketAddr;

use hyper::StatusCode;

use crate::address::Restricted;
use crate::destination::Destination;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("this is a proxy: send `CONNECT HOST:PORT`, or a request with a whole http:// URL")]
    NotAProxyRequest,
    #[error("`{0}` is not a host and port: give a name or an address in its usual form")]
    BadDestination(String),
    #[error("{0}")]
    Refused(String),
    #[error("{destination} leads to {kind}: to reach it, add \"{address}\" to sandbox.allow_hosts")]
    Restricted { destination: Destination, address: SocketAddr, kind: Restricted },
    #[error("cannot resolve {0}: {1}")]
    Unresolved(String, io::Error),
    #[error("cannot connect to {0}: {1}")]
    Unreachable(Destination, io::Error),
    #[error("the exchange with {0} broke off: {1}")]
    Broken(Destination, hyper::Error),
    #[error(
        "cannot use the proxy in {0}: set it to an http://HOST:PORT address, or list the host in NO_PROXY"
    )]
    UnusableUpstream(&'static str),
    #[error("the proxy at {proxy} answered {status} for {destination}")]
    UpstreamRefused { proxy: Destination, destination: Destination, status: StatusCode },
}

/// Why a [`Router`](crate::Router) found no way to a host.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct NoRoute(#[from] Failure);

impl NoRoute {
    /// Whether the policy stands in the way, and not the network.
    pub fn is_refusal(&self) -> bool {
        self.0.status() == StatusCode::FORBIDDEN
    }
}

impl Failure {
    pub(crate) fn status(&self) -> StatusCode {
        match self {
            Self::NotAProxyRequest | Self::BadDestination(_) => StatusCode::BAD_REQUEST,
            Self::Refused(_) | Self::Restricted { .. } => StatusCode::FORBIDDEN,
            Self::Unresolved(..)
            | Self::Unreachable(..)
            | Self::Broken(..)
            | Self::UnusableUpstream(_)
            | Self::UpstreamRefused { .. } => StatusCode::BAD_GATEWAY,
        }
    }
}
