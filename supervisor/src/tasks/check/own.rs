//! Checks that stell runs itself, where others are shell commands.
//!
//! In the log such a check is a line like any other, `stell:KIND SUBJECT`, so it has the same
//! verdicts, repairs and recovery. In a flag, a setting or a task's text it is refused, and so no
//! user, model or workflow's file can ask for it.

use std::fmt;

use stell_proto::Problem;
use stell_proto::v1::Verdict;
use stell_workspace::TreeId;

use crate::shift::Shift;
use crate::words::shorten;

const PREFIX: &str = "stell:";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum OwnCheck {
    /// The trial of the MCP server of this name.
    Trial(String),
    /// That of the wiki's plan or page at this path.
    Wiki(String),
}

impl OwnCheck {
    /// `None` for a shell command.
    pub(crate) fn parse(line: &str) -> Option<Self> {
        let (kind, subject) = line.strip_prefix(PREFIX)?.split_once(' ')?;
        match kind {
            "trial" => Some(Self::Trial(subject.to_owned())),
            "wiki" => Some(Self::Wiki(subject.to_owned())),
            _ => None,
        }
    }

    /// What the agent is told that it does.
    pub(super) fn description(&self) -> &'static str {
        match self {
            Self::Trial(_) => "It starts your server, and calls each tool with your examples.",
            Self::Wiki(_) => {
                "It sees that you have changed only your file, that all paths, lines and pages \
                 which it names exist, and that people's text is kept."
            }
        }
    }

    /// Adds what stell has to add to the agent's work, before that is looked at.
    pub(crate) async fn prepare(&self, shift: &Shift) -> Result<(), Problem> {
        match self {
            Self::Trial(_) => Ok(()),
            Self::Wiki(path) => Box::pin(crate::wiki::check::record(shift, path)).await,
        }
    }

    /// The verdict on the agent's files, which are `tree`, and what was seen.
    pub(super) async fn run(
        &self,
        shift: &Shift,
        tree: TreeId,
    ) -> Result<(Verdict, String), Problem> {
        match self {
            Self::Trial(_) => crate::forge::try_out(shift, tree).await,
            Self::Wiki(path) => crate::wiki::check::run(shift, path).await,
        }
    }
}

impl fmt::Display for OwnCheck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Trial(name) => write!(f, "{PREFIX}trial {name}"),
            Self::Wiki(path) => write!(f, "{PREFIX}wiki {path}"),
        }
    }
}

/// A check that came as a flag, a setting or a task's text, unless that poses as one of stell's own.
pub(crate) fn command(text: &str) -> Result<String, Problem> {
    if text.starts_with(PREFIX) {
        let text = shorten(text, 80);
        return Err(Problem::invalid(format!(
            "{text:?} is a check that only stell can give. `verify` takes a shell command."
        )));
    }
    Ok(text.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_of_a_tasks_is_read_as_one_of_stells_own_checks() {
        let trial = OwnCheck::Trial("weather".to_owned());
        assert_eq!(OwnCheck::parse(&trial.to_string()), Some(trial.clone()));
        assert!(command(&trial.to_string()).unwrap_err().message.contains("only stell"));
        for line in ["stell trial weather", "true && stell:trial weather"] {
            assert_eq!(OwnCheck::parse(&command(line).unwrap()), None);
        }
    }
}
