//! What one process may touch.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::layout::Layout;
use crate::{Level, Tier};

/// What one process, and all that it starts, may touch.
///
/// Everything that is not hidden is readable, and the most specific path wins. Where two lists
/// name the same path, `writable` beats the others and `readable` beats `hidden`. Paths are
/// absolute, and those that do not exist are skipped.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Policy {
    pub level: Level,
    pub home: PathBuf,
    /// Writable from [`Level::Workspace`] up. It must exist.
    pub workspace: PathBuf,
    /// Writable at every level. It is made if it is missing.
    pub temp: PathBuf,
    pub writable: Vec<PathBuf>,
    /// Readable although they lie in a hidden folder or under `/tmp`.
    pub readable: Vec<PathBuf>,
    /// Carved out of writable folders, which the Landlock tier cannot do. Reveals nothing hidden.
    pub read_only: Vec<PathBuf>,
    pub hidden: Vec<PathBuf>,
    /// TCP ports that may be connected to and listened on.
    pub ports: Vec<u16>,
}

impl Policy {
    /// The hidden paths that commands can read in `tier` all the same, to warn the user about.
    pub fn exposed(&self, tier: Tier) -> Vec<PathBuf> {
        match tier {
            Tier::Full | Tier::Seatbelt => Vec::new(),
            Tier::Landlock => Layout::of(self).beyond_landlock().map(Path::to_owned).collect(),
            Tier::None => self.hidden.clone(),
        }
    }

    /// Whether this allows nothing that `other` does not. In doubt, it does.
    pub fn is_within(&self, other: &Self) -> bool {
        fn among<T: PartialEq>(some: &[T], all: &[T]) -> bool {
            some.iter().all(|item| all.contains(item))
        }
        let Self { level, home, workspace, temp, writable, readable, read_only, hidden, ports } =
            self;
        *level <= other.level
            && (home, workspace, temp) == (&other.home, &other.workspace, &other.temp)
            && among(writable, &other.writable)
            && among(readable, &other.readable)
            && among(ports, &other.ports)
            && among(&other.read_only, read_only)
            && among(&other.hidden, hidden)
    }

    /// Whether `temp` takes the place of `/tmp`, as it does unless `/tmp` itself is granted.
    pub(crate) fn covers_tmp(&self, tier: Tier) -> bool {
        let mut granted =
            [&self.workspace, &self.home].into_iter().chain(&self.writable).chain(&self.readable);
        tier == Tier::Full && granted.all(|path| path != Path::new("/tmp"))
    }
}
