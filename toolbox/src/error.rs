//! Why a call gave no result, in words that tell the model what to try next.

use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

/// A call that failed. Its `Display` is what the model reads.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// No tool of this crate has that name.
    #[error("unknown tool `{0}`; call one of the tools that you were given")]
    UnknownTool(String),
    /// The arguments do not fit the tool, so nothing ran.
    #[error("invalid arguments for {tool}: {problem}")]
    Arguments { tool: String, problem: String },
    /// The tool ran and could not do what was asked.
    #[error("{0}")]
    Failed(String),
}

/// What stops a running tool. The workbench explains it, bounds it and hands it on as an [`Error`].
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("cannot {action} {path}: {source}{}", advice(.source))]
    Io { action: &'static str, path: PathBuf, source: io::Error },
    #[error("{0} is hidden from this agent; go on without it, or ask the user")]
    Hidden(String),
    #[error("{0} was not among the paths that were authorized for this call")]
    Unauthorized(String),
    #[error("{0} has changed since you last read it; read it again, then redo your change")]
    Stale(PathBuf),
    #[error("cannot read {path}: {problem}")]
    Document { path: PathBuf, problem: String },
    #[error("cannot {action} {path}: {problem}")]
    Press { action: &'static str, path: String, problem: String },
    #[error("cannot edit {path}: {problem}")]
    Edit { path: String, problem: String },
    #[error("no file was changed: {0}")]
    NotPatched(Box<Self>),
    #[error("{cause}\nThese files were already patched and could not be restored: {changed}")]
    PartlyPatched { cause: Box<Self>, changed: String },
    #[error("git failed ({status}):\n{printed}")]
    Git { status: ExitStatus, printed: String },
    #[error("the call was cancelled")]
    Cancelled,
}

impl Failure {
    /// For `map_err`: says what was being done, and to what.
    pub(crate) fn io(action: &'static str, path: &Path) -> impl Fn(io::Error) -> Self {
        move |source| Self::Io { action, path: path.to_owned(), source }
    }

    /// Whether the sandbox may be the cause. Other failures may quote a file, and its words must
    /// not be taken for the kernel's.
    pub(crate) fn is_io(&self) -> bool {
        match self {
            Self::NotPatched(cause) | Self::PartlyPatched { cause, .. } => cause.is_io(),
            other => matches!(other, Self::Io { .. } | Self::Git { .. }),
        }
    }

    pub(crate) fn edit(path: &str, problem: impl ToString) -> Self {
        Self::Edit { path: path.to_owned(), problem: problem.to_string() }
    }
}

fn advice(error: &io::Error) -> &'static str {
    match error.kind() {
        io::ErrorKind::NotFound => "; check the path with list_dir or glob",
        io::ErrorKind::IsADirectory => "; list_dir shows what a folder holds",
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => "; free some space and retry",
        _ => "",
    }
}
