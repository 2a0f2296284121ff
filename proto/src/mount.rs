//! What a supervisor lends to the web page that it serves over TLS. Neither knows the other's code.

use std::fmt;
use std::sync::Arc;

use crate::{Address, Home, Problem};

/// Says whether a token is in force, and if not, why.
pub type TokenCheck = Arc<dyn Fn(&str) -> Result<(), Problem> + Send + Sync>;

/// The page is a client like any other: it dials `address` with the token that a browser brings.
pub struct Mount {
    /// Where this machine reaches the TLS port. It has no token.
    pub address: Address,
    /// The name or the IP address by which other machines do.
    pub host: String,
    pub home: Home,
    pub check: TokenCheck,
}

impl fmt::Debug for Mount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Mount({})", self.address)
    }
}
