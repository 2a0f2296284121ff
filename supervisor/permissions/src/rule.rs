//! Rules, and what each one covers.
//!
//! A rule reads differently by the list that it is in. As a restriction (deny or ask) it covers
//! whatever might be meant; as an allowance, only what certainly is.

mod command;
mod host;
mod narrow;
mod parse;
mod path;
mod wildcard;

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::command::CommandPattern;
use self::host::HostPattern;
pub use self::parse::RuleError;
pub(crate) use self::path::PathPattern;
use self::wildcard::Wildcard;
use crate::Scope;
use crate::act::Act;
use crate::shell::Invocation;

/// The `[permissions]` table. The comments on its fields go into docs/reference/settings.md.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Calls that are refused, in every mode.
    #[schemars(with = "Vec<String>")]
    pub deny: Vec<Rule>,
    /// Calls that are asked about, even if an allow rule covers them.
    #[schemars(with = "Vec<String>")]
    pub ask: Vec<Rule>,
    /// Calls that run without a question, unless something earlier in the
    /// [order of judgement](../permissions.md#the-order-of-judgement) stops them.
    #[schemars(with = "Vec<String>")]
    pub allow: Vec<Rule>,
}

/// A set of calls, such as `run_shell(git push *)`. Rules are equal if they are spelled alike.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Rule {
    text: String,
    subject: Subject,
}

/// `None` stands for a bare name, which covers every path or command.
#[derive(Clone, Debug)]
enum Subject {
    Tool(Wildcard),
    Named {
        tool: &'static str,
        name: Wildcard,
    },
    /// An MCP tool, for as long as its definition has this digest.
    Defined {
        tool: String,
        digest: String,
    },
    Read(Option<PathPattern>),
    Write(Option<PathPattern>),
    Command(CommandPattern),
    Escalate(Option<CommandPattern>),
    Host(HostPattern),
}

/// Whether a restriction applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Match {
    No,
    /// It depends on something that is known only at run time.
    Perhaps,
    Yes,
}

impl Rule {
    /// `host(*)`: the grant that goes with a sandbox whose commands reach every host anyway.
    pub fn every_host() -> Self {
        "host(*)".parse().expect("this is a rule")
    }

    pub(crate) fn restricts(&self, act: &Act<'_>, scope: &Scope<'_>) -> Match {
        let applies = match (&self.subject, act) {
            (Subject::Read(Some(paths)), Act::Read(file))
            | (Subject::Write(Some(paths)), Act::Write(file)) => {
                paths.restricts(&file.given, scope) || paths.restricts(&file.real, scope)
            }
            (Subject::Command(commands), Act::Line(line)) => commands.restricts_line(line),
            (Subject::Command(commands), Act::Run(invocation)) => {
                return commands.restricts(invocation, scope.home);
            }
            (Subject::Escalate(Some(commands)), Act::Escalate { line, script, .. }) => {
                let each = script.invocations.iter().map(|run| commands.restricts(run, scope.home));
                return each.fold(commands.restricts_line(line).into(), Match::max);
            }
            // Whoever restricts the shell means every tool that runs a command line.
            (Subject::Tool(names), Act::Line(_)) => names.matches("run_shell"),
            _ => self.allows(act, scope),
        };
        applies.into()
    }

    pub(crate) fn allows(&self, act: &Act<'_>, scope: &Scope<'_>) -> bool {
        match (&self.subject, act) {
            (Subject::Tool(names), Act::Tool(tool) | Act::External { tool, .. }) => {
                names.matches(tool)
            }
            (Subject::Defined { tool: own, digest }, Act::External { tool, definition }) => {
                own == tool && digest == definition
            }
            (Subject::Named { tool: own, name: names }, Act::Named { tool, name }) => {
                own == tool && names.matches(name)
            }
            (Subject::Read(paths), Act::Read(file)) | (Subject::Write(paths), Act::Write(file)) => {
                paths.as_ref().is_none_or(|paths| paths.allows(&file.real, scope))
            }
            (Subject::Command(commands), Act::Line(line)) => commands.is_exactly(line),
            (Subject::Command(commands), Act::Run(run)) => commands.allows(run, scope.home),
            (Subject::Escalate(commands), Act::Escalate { line, .. }) => {
                commands.as_ref().is_none_or(|commands| commands.is_exactly(line))
            }
            (Subject::Host(hosts), Act::Connect { host, port }) => hosts.matches(host, *port),
            _ => false,
        }
    }

    /// Whether this is an `escalate` rule that covers one command of a line.
    pub(crate) fn allows_unconfined(&self, run: &Invocation, scope: &Scope<'_>) -> bool {
        let Subject::Escalate(Some(commands)) = &self.subject else { return false };
        commands.allows(run, scope.home)
    }

    /// The files that this rule names for reading, as a glob that starts at `/`, `~` or the workspace.
    pub fn read_glob(&self) -> Option<&str> {
        match &self.subject {
            Subject::Read(paths) => Some(paths.as_ref().map_or("/", |paths| &paths.glob)),
            _ => None,
        }
    }

    /// The paths that this rule names for writing. A bare tool name names none.
    pub(crate) fn written_paths(&self) -> Option<&PathPattern> {
        match &self.subject {
            Subject::Write(paths) => paths.as_ref(),
            _ => None,
        }
    }
}

impl From<bool> for Match {
    fn from(applies: bool) -> Self {
        if applies { Self::Yes } else { Self::No }
    }
}

impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for Rule {}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl fmt::Debug for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Rule").field(&self.text).finish()
    }
}

impl From<Rule> for String {
    fn from(rule: Rule) -> Self {
        rule.text
    }
}
