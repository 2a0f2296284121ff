//! How a command ends when it does not succeed, and the exit status of each way.

use std::io;
use std::process::ExitCode;

use stell_proto::Problem;
use tonic::{Code, Status};

use crate::target;
use crate::terminal::output;

pub(crate) const FAILED: u8 = 1;
const WRONG_USAGE: u8 = 2;
const LIMIT_REACHED: u8 = 3;
pub(crate) const CANCELLED: u8 = 130;

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Failure {
    /// The user has yet to be told.
    Problem(Problem),
    /// All is said, and this is the exit status.
    Exit(u8),
}

impl Failure {
    /// For a failed write to stdout. A reader that has left, as `head` does, has what it wanted.
    pub(crate) fn writing(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::Exit(0),
            _ => Problem::failed(format!("cannot write to stdout: {error}")).into(),
        }
    }

    pub(crate) fn report(self) -> ExitCode {
        if let Self::Problem(problem) = &self {
            output::error(problem);
        }
        self.status().into()
    }

    fn status(&self) -> u8 {
        match self {
            Self::Exit(status) => *status,
            Self::Problem(problem) => match problem.code {
                Code::InvalidArgument => WRONG_USAGE,
                Code::ResourceExhausted => LIMIT_REACHED,
                Code::Cancelled => CANCELLED,
                _ => FAILED,
            },
        }
    }
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self::Problem(problem)
    }
}

impl From<Status> for Failure {
    fn from(status: Status) -> Self {
        let problem = Problem::from(status);
        Self::Problem(match problem.code {
            Code::Unavailable if problem.hint.is_none() => {
                let then = if target::is_remote() { "" } else { ", which starts another" };
                Problem::new(problem.code, format!("lost the supervisor: {}", problem.message))
                    .hint(format!("run the command again{then}"))
            }
            _ => problem,
        })
    }
}
