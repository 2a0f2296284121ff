//! The supervisor as a service: its life, its list of sessions and its API.

mod api;
mod catalog;
pub(crate) mod client;
mod extensions;
mod files;
mod keeping;
mod lifetime;
mod overview;
mod records;
mod terminals;
mod watching;
