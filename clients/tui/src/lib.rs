//! The terminal interface.
//!
//! `state` is a pure fold over keys, events and replies, which asks for effects. `view` turns a
//! state into lines. `driver` owns the terminal and the connection, and holds no logic of its own.

mod driver;
mod state;
#[cfg(test)]
mod tests;
mod view;
mod wrap;

use stell_connection::Connector;
use stell_proto::v1::{Caller, Overrides};
use stell_wording::{text, units, words};

pub use crate::driver::{Ending, run};

/// What the interface starts with.
#[derive(Debug)]
pub struct Launch {
    pub connector: Connector,
    /// Has each command that a text suggests reach the supervisor of `connector`.
    pub aim: fn(&str) -> String,
    pub caller: Caller,
    /// They hold for every turn, until the user picks another model or mode.
    pub overrides: Overrides,
    pub opening: Opening,
}

/// The session that is shown first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Opening {
    /// One that the first prompt makes, in the user's own files.
    New,
    /// The same, in a worktree. So are all that `/new` starts.
    NewInWorktree,
    /// The one with this whole id.
    Existing(String),
}
