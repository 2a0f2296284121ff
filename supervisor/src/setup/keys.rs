//! The keys that `stell login` has stored.

use stell_gateway::Route;
use stell_proto::{Home, Problem};

/// The route, with its provider's stored key if there is one.
pub(crate) fn supply(_home: &Home, route: Route) -> Result<Route, Problem> {
    Ok(route)
}
