//! The circumstances in which a call is judged.

use std::fmt;
use std::path::Path;

use crate::{Mode, Rule, Settings};

/// Everything but the call that a decision depends on. Its paths are absolute and hold no links.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub mode: Mode,
    pub rules: &'a Settings,
    /// What the user has allowed for this session. Grants count as allow rules.
    pub grants: &'a [Rule],
    pub workspace: &'a Path,
    /// Where commands start.
    pub directory: &'a Path,
    pub home: &'a Path,
    pub places: &'a dyn Places,
    /// Whether the sandbox keeps `.git` read-only, as it does in the user's own checkout.
    pub git_is_read_only: bool,
    /// Whether even the workspace is beyond what the sandbox may write.
    pub read_only_sandbox: bool,
}

/// The sandbox's view of the file system.
pub trait Places {
    /// Where an absolute path, free of `.` and `..`, lies. The path need not exist.
    fn place(&self, path: &Path) -> Place;
}

/// What the sandbox makes of a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// Neither read nor written.
    Hidden,
    /// Changed only with approval.
    Protected,
    Workspace,
    /// The temp folder, and the paths that the sandbox's settings make writable.
    Scratch,
    Outside,
}

impl fmt::Debug for Scope<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scope")
            .field("mode", &self.mode)
            .field("rules", self.rules)
            .field("grants", &self.grants)
            .field("workspace", &self.workspace)
            .field("directory", &self.directory)
            .finish_non_exhaustive()
    }
}
