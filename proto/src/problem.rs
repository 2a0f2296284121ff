//! An error as people read it, and its trip through a gRPC status.

use std::fmt;

use tonic::{Code, Status};

use crate::v1::{TurnFailed, TurnFailure};

const HINT: &str = "\nhint: ";

/// What failed and, where that is known, what to do about it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub code: Code,
    pub message: String,
    pub hint: Option<String>,
}

impl Problem {
    pub fn new(code: Code, message: impl fmt::Display) -> Self {
        Self { code, message: message.to_string(), hint: None }
    }

    /// Something went wrong that is not the caller's doing.
    pub fn failed(message: impl fmt::Display) -> Self {
        Self::new(Code::FailedPrecondition, message)
    }

    /// The request or the settings are wrong.
    pub fn invalid(message: impl fmt::Display) -> Self {
        Self::new(Code::InvalidArgument, message)
    }

    /// A limit that the user set was reached.
    pub fn limit(message: impl fmt::Display) -> Self {
        Self::new(Code::ResourceExhausted, message)
    }

    /// What the request names is not there.
    pub fn not_found(message: impl fmt::Display) -> Self {
        Self::new(Code::NotFound, message)
    }

    pub fn unknown_session(id: &str) -> Self {
        Self::new(Code::NotFound, format!("there is no session {id:?}"))
            .hint("`stell sessions` lists them")
    }

    #[must_use]
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.hint.iter().try_for_each(|hint| write!(f, "{HINT}{hint}"))
    }
}

impl std::error::Error for Problem {}

impl From<Problem> for Status {
    fn from(problem: Problem) -> Self {
        Self::new(problem.code, problem.to_string())
    }
}

impl From<Status> for Problem {
    fn from(status: Status) -> Self {
        // Only an error of the connection has a source. One sent by the peer has none.
        let broken = std::error::Error::source(&status).is_some();
        let code = if broken { Code::Unavailable } else { status.code() };
        match status.message().split_once(HINT) {
            Some((message, hint)) => Self::new(code, message).hint(hint),
            None => Self::new(code, status.message()),
        }
    }
}

impl From<Problem> for TurnFailed {
    fn from(problem: Problem) -> Self {
        let cause = match problem.code {
            Code::Cancelled => TurnFailure::Cancelled,
            Code::ResourceExhausted => TurnFailure::Limit,
            _ => TurnFailure::Error,
        };
        let hint = problem.hint.unwrap_or_default();
        Self { cause: cause.into(), message: problem.message, hint }
    }
}

impl From<TurnFailed> for Problem {
    fn from(failed: TurnFailed) -> Self {
        let code = match failed.cause() {
            TurnFailure::Cancelled => Code::Cancelled,
            TurnFailure::Limit => Code::ResourceExhausted,
            TurnFailure::Error | TurnFailure::Unspecified => Code::FailedPrecondition,
        };
        let hint = Some(failed.hint).filter(|hint| !hint.is_empty());
        Self { code, message: failed.message, hint }
    }
}
