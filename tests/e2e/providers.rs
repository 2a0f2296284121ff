//! Providers: keys, lists of models, tests of a model, fallbacks, images and cost.
//!
//! No request goes through a well-known provider whose address has not been replaced.

mod cost;
mod images;
mod listing;
mod login;
mod probing;
mod routing;
mod server;
mod terminal;
