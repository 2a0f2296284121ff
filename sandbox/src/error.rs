//! What can go wrong, worded for the person who has to mend it.

use std::{fmt, io};

use crate::{Level, Tier};

/// A failure to describe or to apply a confinement.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "{pattern:?} is not a path pattern: {reason}; write one like \"**/.env\" or \"~/notes\""
    )]
    Pattern { pattern: String, reason: String },

    #[error(
        "cannot apply the sandbox tier \"{tier}\": {reason}; `stell doctor` shows what works here"
    )]
    Tier { tier: Tier, reason: String },

    #[error("a pen opened at level {pen} cannot run a process at level {policy}; open another pen")]
    Level { pen: Level, policy: Level },

    #[error("cannot start a process in the sandbox: {0}")]
    Launch(String),

    #[error("cannot forward port {port}: {reason}")]
    Forward { port: u16, reason: String },

    #[error("cannot reach the keeper: {0}; check that stell-worker was installed with this stell")]
    Keeper(#[from] io::Error),
}

/// Puts the step that failed in front of a system error, which alone says too little.
pub(crate) trait Doing<T> {
    fn doing(self, step: impl fmt::Display) -> io::Result<T>;
}

impl<T, E: Into<io::Error>> Doing<T> for Result<T, E> {
    fn doing(self, step: impl fmt::Display) -> io::Result<T> {
        self.map_err(|error| {
            let error = error.into();
            io::Error::new(error.kind(), format!("cannot {step}: {error}"))
        })
    }
}
