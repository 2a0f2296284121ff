//! A wrong setting, told so that it can be found and mended.

use std::io;
use std::path::PathBuf;

use stell_proto::Problem;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {}: {source}", path.display())]
    Read { path: PathBuf, source: io::Error },
    #[error("{origin}:{line}: {cause}\n{line:>5} | {text}")]
    Line { origin: String, line: usize, text: String, cause: String },
    #[error("{origin}: {cause}")]
    Value { origin: String, cause: String },
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        Self::invalid(error)
    }
}
