//! What can go wrong with trees.

use std::io;
use std::path::PathBuf;

use stell_proto::Problem;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot use the store of checkpoints: {}", .0.message())]
    Trees(#[from] git2::Error),
    #[error("cannot use {}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        Self::failed(error)
    }
}
