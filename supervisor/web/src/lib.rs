//! Fetching and searching the web for a model.
//!
//! This code runs unconfined, so it has no way out of its own: before every hop it asks a
//! [`Network`] to admit the host and to say where to dial. Time, size and nesting are bounded, and
//! whatever a server says comes back marked as data, in at most [`RESULT_BYTES`].

mod body;
mod client;
mod error;
mod fetch;
mod markdown;
mod network;
mod page;
mod request;
mod search;
#[cfg(test)]
mod tests;

pub use client::{Client, client_builder};
pub use error::Error;
pub use network::{Endpoint, Network, Route};
pub use page::{RESULT_BYTES, mark_from};
pub use request::Request;
pub use search::{Query, Settings};

/// The variables of the user's client.
type Environment = std::collections::BTreeMap<String, String>;
