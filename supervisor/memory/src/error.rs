//! What can go wrong with memories.

use std::io;
use std::path::{Path, PathBuf};

use stell_proto::Problem;

use crate::MemoryId;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {}: {source}", path.display())]
    Io { action: &'static str, path: PathBuf, source: io::Error },
    #[error("cannot use the index of memories: {0}")]
    Index(#[from] rusqlite::Error),
    #[error("the text holds what looks like a secret, and secrets are never stored")]
    Secret,
    #[error("the text is empty")]
    Empty,
    #[error("the text has {length} bytes, and may have {limit}")]
    TooLong { length: usize, limit: usize },
    #[error("{0} candidates are waiting for review already")]
    Backlog(usize),
    #[error("the user's memories cannot be merged with a project's")]
    MixedScopes,
    #[error("there is no memory {0:?}")]
    NoMemory(String),
    #[error("both user/{0} and project/{0} exist")]
    Ambiguous(String),
    #[error("there is no candidate {0:?}")]
    NoCandidate(String),
    #[error("there is no revision {0:?}")]
    NoRevision(String),
    #[error("there is nothing to roll back")]
    NoHistory,
    #[error("{0} has changed since this was proposed")]
    Outdated(MemoryId),
    #[error("{0} has changed since that revision")]
    Overtaken(MemoryId),
}

impl Error {
    /// For `map_err`.
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action, path: path.to_owned(), source }
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let (failed, invalid) = (Self::failed(&error), Self::invalid(&error));
        let unknown = Self::not_found(&error);
        match error {
            Error::Io { .. } | Error::Index(_) | Error::NoHistory => failed,
            Error::Empty | Error::MixedScopes => invalid,
            Error::Secret => invalid.hint("say where the secret is kept, and not what it is"),
            Error::TooLong { .. } => invalid.hint("keep to one fact"),
            Error::Ambiguous(_) => invalid.hint("give the whole id"),
            Error::Backlog(_) => failed.hint("`stell memory candidates` lists them"),
            Error::NoCandidate(_) => unknown.hint("`stell memory candidates` lists them"),
            Error::NoMemory(_) => unknown.hint("`stell memory list` lists them"),
            Error::NoRevision(_) => unknown.hint("`stell memory history` lists them"),
            Error::Outdated(_) => failed.hint("reject the candidate, and edit the memory yourself"),
            Error::Overtaken(_) => {
                failed.hint("roll back the later revisions first, or edit the memory yourself")
            }
        }
    }
}
