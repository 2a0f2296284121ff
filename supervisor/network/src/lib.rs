//! The way to a server: through which proxy, and trusting whom. Both follow the client's
//! environment, and not that of whichever shell started the supervisor.

mod proxies;
mod tls;

pub use proxies::{Proxies, Proxy};
pub use tls::{TlsError, Trust, crypto, forget_system_roots, tls_config};

/// A client's variables.
type Environment = std::collections::BTreeMap<String, String>;

/// A blank variable counts as unset.
fn value_of<'a>(name: &str, environment: &'a Environment) -> Option<&'a str> {
    environment.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
}
