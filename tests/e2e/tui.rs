//! The terminal interface, in a real tmux with a socket of its own.

mod agents;
mod input;
mod questions;
pub(crate) mod screen;
mod sessions;
mod setup;
mod terminal;
mod turns;
mod unattended;
