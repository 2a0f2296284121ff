//! What can go wrong with stored sessions.

use std::io;
use std::path::{Path, PathBuf};

use stell_proto::Problem;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {}: {source}", path.display())]
    Io { action: &'static str, path: PathBuf, source: io::Error },
    #[error("{} has format version {version}, from a newer stell", path.display())]
    Newer { path: PathBuf, version: u32 },
    #[error("cannot use the index of sessions: {0}")]
    Index(#[from] rusqlite::Error),
    #[error("cannot use the index of sessions: {0}")]
    UnusableIndex(String),
}

impl Error {
    /// For `map_err`.
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action, path: path.to_owned(), source }
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
        let problem = Self::failed(&error);
        match error {
            Error::Io { source, .. }
                if matches!(source.kind(), StorageFull | QuotaExceeded | FileTooLarge) =>
            {
                problem.hint("free some space (`stell gc` may help), then run `stell resume`")
            }
            Error::Io { .. } | Error::UnusableIndex(_) => problem,
            Error::Newer { .. } => problem.hint("upgrade stell; the file has not been changed"),
            Error::Index(_) => problem.hint("end whatever else has index.db open, and try again"),
        }
    }
}
