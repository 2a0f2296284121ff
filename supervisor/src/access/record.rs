//! What `stell serve --listen` has asked for, kept so that the supervisor after a kill listens too.

use std::fs;

use serde::{Deserialize, Serialize};
use stell_proto::{Home, Problem};
use stell_store::Environment;

use super::versioned;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) host: String,
    pub(super) port: u16,
    pub(super) directory: String,
    pub(super) environment: Environment,
}

impl Record {
    pub(super) fn read(home: &Home) -> Result<Option<Self>, Problem> {
        versioned::read(&home.listener_file())
    }

    pub(super) fn write(&self, home: &Home) -> Result<(), Problem> {
        versioned::write(&home.listener_file(), self)
    }

    /// One of a newer stell's is left as it is.
    pub(super) fn remove(home: &Home) {
        if matches!(Self::read(home), Ok(Some(_))) {
            let _ = fs::remove_file(home.listener_file());
        }
    }
}
