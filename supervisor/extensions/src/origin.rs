//! Where files are looked for, where one was found, and why one was left out.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::Relocations;

/// The folders to look in. All are absolute.
#[derive(Clone, Copy)]
pub struct Sources<'a> {
    pub stell_home: &'a Path,
    pub user_home: &'a Path,
    pub relocations: &'a Relocations,
    pub workspace: &'a Path,
    /// Where the session starts: the workspace, or a folder in it.
    pub directory: &'a Path,
    /// Judges the real path of each of the project's files. The user's own are not put to it.
    pub may_read: &'a dyn Fn(&Path) -> bool,
    /// Judges what instructions import or link to, by its given and its real path.
    pub is_ruled_out: &'a dyn Fn(&Path, &Path) -> bool,
}

impl Sources<'_> {
    /// The user's file that is usually at this path in the home folder.
    pub(crate) fn users(&self, usual: &str) -> PathBuf {
        self.relocations.locate(self.user_home.join(usual))
    }
}

impl fmt::Debug for Sources<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sources").field("directory", &self.directory).finish_non_exhaustive()
    }
}

/// Whose a file is. On equal names the greater level wins.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    BuiltIn,
    Plugin { name: String, root: PathBuf },
    User,
    Project,
}

impl Level {
    pub(crate) fn at(&self, path: impl Into<PathBuf>) -> Origin {
        Origin { level: self.clone(), path: path.into() }
    }

    pub fn plugin_root(&self) -> Option<&Path> {
        match self {
            Self::Plugin { root, .. } => Some(root),
            _ => None,
        }
    }

    /// A plugin's items are listed as `plugin:name`.
    pub(crate) fn qualify(&self, item: &str) -> String {
        match self {
            Self::Plugin { name, .. } => format!("{name}:{item}"),
            _ => item.to_owned(),
        }
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BuiltIn => f.write_str("built-in"),
            Self::Plugin { name, .. } => write!(f, "plugin {name}"),
            Self::User => f.write_str("user"),
            Self::Project => f.write_str("project"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Origin {
    pub level: Level,
    /// As it was found, with links unresolved. Empty for what is built in.
    pub path: PathBuf,
}

/// A file, or a part of one, that does not count.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skipped {
    pub origin: Origin,
    pub reason: String,
    pub severity: Severity,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// A restriction may be lost with it, so no agent is to run.
    Error,
    /// The user should hear of it in every run.
    Warning,
    /// Worth listing on request: say, a hook for an event that only another program has.
    Note,
}

impl Origin {
    pub(crate) fn warning(&self, reason: impl Into<String>) -> Skipped {
        Skipped { origin: self.clone(), reason: reason.into(), severity: Severity::Warning }
    }

    pub(crate) fn note(&self, reason: impl Into<String>) -> Skipped {
        Skipped { severity: Severity::Note, ..self.warning(reason) }
    }
}

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.origin.path.display(), self.reason)
    }
}
