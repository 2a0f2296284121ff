//! A tool call, reduced to what it would do.

use std::path::PathBuf;

/// The call to be judged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call<'a> {
    pub tool: &'a str,
    pub effect: Effect,
    pub source: Source,
}

/// Who wants the call made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Model,
    /// The user typed it, and so is asked only about what would leave the sandbox.
    User,
    Skill,
    McpPrompt,
}

/// What a call does, as computed from its final arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    Read(Vec<Target>),
    Write(Vec<Target>),
    /// Reads one file to write another.
    Convert {
        source: Target,
        product: Target,
    },
    /// Runs a command line; outside the sandbox if `escalate` gives a reason to.
    Command {
        line: String,
        escalate: Option<String>,
    },
    Connect {
        host: String,
        port: u16,
    },
    /// Connects, to make a request that may change something there, such as a `POST`.
    Submit {
        method: String,
        host: String,
        port: u16,
    },
    /// Acts on a page in the agent's browser, whose hosts and files are judged as it uses them.
    Interact {
        /// For the user to see. It is not judged.
        action: String,
    },
    /// Starts subagents, whose own calls are judged in their turn.
    Delegate,
    /// Like `Delegate` or `Internal`, with the names of the agents or skills that the call uses,
    /// for rules such as `task(NAME)` and `load_skill(NAME)`.
    Named(Vec<String>),
    /// Puts a plan to the user, to end plan mode.
    LeavePlan {
        plan: String,
    },
    /// Does what only another program knows: an MCP tool that is not listed as read-only.
    External {
        /// A digest of the tool as it is now defined, to which an offered rule is tied.
        definition: String,
        /// For the user to see. They are not judged.
        arguments: String,
    },
    /// Touches nothing.
    Internal,
}

/// A path that a call uses. Denials look at both forms, allowances at the real one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    /// Absolute, but otherwise as written.
    pub given: PathBuf,
    /// With every link followed.
    pub real: PathBuf,
}

impl Target {
    /// A path with no link in it.
    pub fn plain(path: impl Into<PathBuf>) -> Self {
        let real = path.into();
        Self { given: real.clone(), real }
    }
}
