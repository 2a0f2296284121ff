//! The policy that the proxy consults.

use std::net::SocketAddr;

use futures::future::BoxFuture;

/// Decides where a confined command may connect.
pub trait Gate: Send + Sync {
    /// Admits a request, or refuses it with the text that the client gets in a 403.
    ///
    /// `host` is in lower case, without a final dot or brackets. The answer may take as long as a
    /// user does; the future is dropped if the client hangs up first.
    fn admit<'a>(&'a self, host: &'a str, port: u16) -> BoxFuture<'a, Result<(), String>>;

    /// Whether an address that is not on the public internet may be dialled all the same.
    fn grants_address(&self, address: SocketAddr) -> bool;
}
