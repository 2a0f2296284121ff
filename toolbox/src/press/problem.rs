//! Why a document was not made or rendered.

use std::io;
use std::process::ExitStatus;
use std::time::Duration;

use crate::converter;
use crate::error::Failure;

/// Each reads on from "cannot make report.pdf: " or the like.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Problem {
    #[error("its name must end in .docx, .pdf, .pptx or .xlsx")]
    Format,
    #[error("{0}")]
    Content(String),
    #[error("it refers to {name}, {why}")]
    Reference { name: String, why: String },
    #[error("{what}; ask the user to {hint}")]
    Missing { what: String, hint: &'static str },
    #[error("{program} failed ({status}): {printed}")]
    Failed { program: &'static str, status: ExitStatus, printed: String },
    #[error("{program} took more than {time:?}; split the document into smaller ones")]
    TooSlow { program: &'static str, time: Duration },
    #[error(transparent)]
    Converter(#[from] converter::Problem),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Problem {
    pub(crate) fn content(problem: impl Into<String>) -> Self {
        Self::Content(problem.into())
    }

    /// Says what was being done, and to what.
    pub(crate) fn stops(self, action: &'static str, path: &str) -> Failure {
        Failure::Press { action, path: path.to_owned(), problem: self.to_string() }
    }
}
