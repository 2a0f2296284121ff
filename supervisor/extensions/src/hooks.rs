//! Hooks, by Claude Code's contract: which to run, what to tell them, and what their answers mean.

mod call;
mod declaration;
mod occasion;
mod outcome;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub use call::Call;
pub(crate) use declaration::Declared;
use declaration::Matcher;
pub use occasion::{Occasion, Session};
pub use outcome::{Exit, Outcome, Permission, Run};

use crate::Origin;

#[derive(Clone, Debug)]
pub struct Hook {
    pub event: Event,
    /// A command line for the shell.
    pub command: String,
    pub timeout: Duration,
    pub origin: Origin,
    pub(crate) matcher: Matcher,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
pub enum Event {
    SessionStart,
    SessionEnd,
    UserPromptSubmit,
    TurnStart,
    TurnEnd,
    PreToolUse,
    PostToolUse,
    PreCompact,
    Stop,
    SubagentStop,
}

impl std::fmt::Display for Event {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Debug::fmt(self, f)
    }
}

impl Hook {
    /// The variables that it expects, on top of the session's.
    pub fn environment(&self, workspace: &Path) -> Vec<(&'static str, PathBuf)> {
        let project = ["CLAUDE_PROJECT_DIR", "STELL_PROJECT_DIR"].map(|name| (name, workspace));
        let plugin = self.origin.level.plugin_root().map(|root| ("CLAUDE_PLUGIN_ROOT", root));
        project.into_iter().chain(plugin).map(|(name, path)| (name, path.to_owned())).collect()
    }

    /// As written. Empty matches everything.
    pub fn matcher(&self) -> &str {
        &self.matcher.text
    }

    pub(crate) fn applies_to(&self, occasion: &Occasion<'_>) -> bool {
        self.event == occasion.event()
            && occasion.subjects().is_none_or(|all| all.iter().any(|it| self.matcher.matches(it)))
    }
}
