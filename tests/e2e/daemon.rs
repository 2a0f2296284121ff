//! The supervisor as a service: its life, its list of sessions and its API.

mod api;
mod catalog;
pub(crate) mod client;
mod lifetime;
mod watching;
