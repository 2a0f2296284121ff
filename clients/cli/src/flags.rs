//! Flags that several commands share.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum, ValueHint, value_parser};
use stell_proto::Problem;
use stell_proto::v1::{self, Caller, Overrides};

use crate::target;
use crate::turn::Panes;

#[derive(Debug, Args)]
pub(crate) struct Place {
    /// Act as if started in this directory, which is one of the supervisor's machine
    #[arg(short = 'C', value_name = "DIR", value_hint = ValueHint::DirPath)]
    directory: Option<PathBuf>,
}

impl Place {
    pub(crate) fn directory(&self) -> &Path {
        self.directory.as_deref().unwrap_or(".".as_ref())
    }

    pub(crate) fn caller(&self) -> Result<Caller, Problem> {
        target::caller(self.directory())
    }
}

#[derive(Debug, Args)]
pub(crate) struct Layout {
    /// Inside tmux or iTerm2, open a pane for each subagent, six at a time
    #[arg(long)]
    panes: bool,
}

impl Layout {
    pub(crate) fn panes(&self) -> Result<Option<Panes>, Problem> {
        self.panes.then(Panes::find).transpose()
    }
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Settings for this turn")]
pub(crate) struct Settings {
    /// The model to use
    #[arg(long, value_name = "PROVIDER/MODEL")]
    model: Option<String>,
    /// What the agent asks about before doing it
    #[arg(long)]
    mode: Option<Mode>,
    /// What the kernel lets the agent do
    #[arg(long, value_name = "LEVEL")]
    sandbox: Option<Level>,
    /// Stop after this many requests to the model, by the agent and its subagents
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    max_steps: Option<u32>,
    /// Stop after this many tokens, in and out, over the agent and its subagents
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    max_tokens: Option<u64>,
    /// Stop once they have spent this much, at the prices in the settings
    #[arg(long, value_name = "AMOUNT", value_parser = amount)]
    max_cost: Option<f64>,
    /// Count the turn as done only once this command succeeds on its files
    ///
    /// The agent may repair its work `agents.repairs` times, once by default. If the command still
    /// fails, so does the turn.
    #[arg(long, value_name = "COMMAND")]
    verify: Option<String>,
    /// Let the agent only delegate: it changes no file and runs no command
    #[arg(long)]
    coordinator: bool,
    /// Make N attempts apart, merge the best and keep the others on branches
    ///
    /// N is from 2 to `agents.max_count`. It goes with neither images nor a workflow.
    #[arg(long, value_name = "N", value_parser = attempts)]
    best_of: Option<u32>,
    /// The models of those attempts, taken in turn
    ///
    /// It needs --best-of, and names at most N models.
    #[arg(long, value_name = "MODEL,...", value_delimiter = ',', requires = "best_of")]
    across: Vec<String>,
}

pub(crate) fn amount(text: &str) -> Result<f64, &'static str> {
    let amount = text.parse().ok().filter(|&amount: &f64| amount.is_finite() && amount > 0.0);
    amount.ok_or("expected a number above zero and without a currency, such as 2.50")
}

impl From<Settings> for Overrides {
    fn from(flags: Settings) -> Self {
        Self {
            model: flags.model.unwrap_or_default(),
            mode: flags.mode.map(v1::Mode::from).unwrap_or_default().into(),
            sandbox: flags.sandbox.map(v1::SandboxLevel::from).unwrap_or_default().into(),
            max_steps: flags.max_steps.unwrap_or_default(),
            max_cost: flags.max_cost.unwrap_or_default(),
            max_tokens: flags.max_tokens.unwrap_or_default(),
            verify: flags.verify.unwrap_or_default(),
            coordinator: flags.coordinator,
            best_of: flags.best_of.unwrap_or_default(),
            across: flags.across,
        }
    }
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Mode {
    /// Change nothing until you accept a plan
    Plan,
    /// Ask before each edit, and each command not known to be read-only
    Ask,
    /// Ask before such commands only
    AcceptEdits,
    /// Ask before whatever leaves the sandbox (the default)
    Auto,
    /// Never ask; deny rules and the sandbox still hold
    Bypass,
}

impl From<Mode> for v1::Mode {
    fn from(mode: Mode) -> Self {
        match mode {
            Mode::Plan => Self::Plan,
            Mode::Ask => Self::Ask,
            Mode::AcceptEdits => Self::AcceptEdits,
            Mode::Auto => Self::Auto,
            Mode::Bypass => Self::Bypass,
        }
    }
}

fn attempts(text: &str) -> Result<u32, &'static str> {
    text.parse().ok().filter(|count| *count >= 2).ok_or("it takes a number, of 2 or more")
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub(crate) enum Level {
    /// Read all but secrets, and write a private temp folder
    ReadOnly,
    /// Also write the workspace, and reach allowed hosts (the default)
    Workspace,
    /// Also use the whole network
    FullAccess,
    /// Anything
    Unrestricted,
}

impl From<Level> for v1::SandboxLevel {
    fn from(level: Level) -> Self {
        match level {
            Level::ReadOnly => Self::ReadOnly,
            Level::Workspace => Self::Workspace,
            Level::FullAccess => Self::FullAccess,
            Level::Unrestricted => Self::Unrestricted,
        }
    }
}
