//! Hooks, by Claude Code's contract: which to run, what to tell them, and what their answers mean.

mod call;
mod declaration;
mod occasion;
mod outcome;

use std::os::unix::fs::MetadataExt;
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
    /// A permission rule: it runs only for the calls that this names.
    pub condition: Option<String>,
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

impl Event {
    /// Whether its hooks stand between an agent and what it is about to do or to hear.
    pub(crate) fn guards(self) -> bool {
        matches!(self, Self::PreToolUse | Self::UserPromptSubmit)
    }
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

    /// The scripts in the workspace that its command names, from the workspace's root.
    pub(crate) fn scripts(&self, workspace: &Path) -> Vec<PathBuf> {
        const KINDS: [&str; 9] = ["sh", "bash", "py", "js", "mjs", "cjs", "ts", "rb", "pl"];
        let is_script = |path: &PathBuf| {
            let is_of_a_kind =
                path.extension().is_some_and(|it| KINDS.iter().any(|kind| it == *kind));
            let file = workspace.join(path).metadata();
            file.is_ok_and(|it| it.is_file() && (is_of_a_kind || it.mode() & 0o111 != 0))
        };
        let inside = |word: &str| {
            let word = word.trim_end_matches(';');
            let path = Path::new(
                word.split_once("_PROJECT_DIR")
                    .map_or(word, |(_, rest)| rest.trim_start_matches(['}', '/'])),
            );
            let path = path.strip_prefix(workspace).or(path.strip_prefix(".")).unwrap_or(path);
            path.is_relative().then(|| path.to_owned())
        };
        let words = shlex::split(&self.command).unwrap_or_default();
        words.iter().filter_map(|word| inside(word)).filter(is_script).collect()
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
