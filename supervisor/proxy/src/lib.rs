//! The HTTP proxy through which confined commands reach allowed hosts.
//!
//! Every request takes the same steps: its host is normalised, the [`Gate`] is asked about it,
//! the name is resolved once, the addresses are checked, and one of those same ones is dialled.
//! No name server hears of a refused host, and no second answer can replace the checked one.
//! [`Router`] offers the middle steps to code that makes its own connections.

mod address;
mod destination;
mod dial;
mod failure;
mod gate;
mod pattern;
mod relay;
mod resolver;
mod route;
mod server;
mod upstream;

pub use failure::NoRoute;
pub use futures::future::BoxFuture;
pub use gate::Gate;
pub use pattern::{HostPattern, HostPatternError};
pub use resolver::{Resolver, SystemResolver};
pub use route::{Route, Router};
pub use server::{MAX_CONNECTIONS, MAX_HEAD_BYTES, serve};
pub use upstream::{Hop, Transport, Upstream};
