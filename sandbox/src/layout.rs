//! A policy resolved against the file system: real paths, each with one kind of access.
//!
//! Mounts, Landlock rules, the Seatbelt profile and the explanation of a denial all read this, so
//! they cannot disagree on which of two overlapping grants wins.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::{Level, Policy};

const MAX_LINKS: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Access {
    Hidden,
    Read,
    Write,
}

/// A path and all under it, up to the next region.
#[derive(Debug)]
pub(crate) struct Region {
    pub(crate) path: PathBuf,
    pub(crate) access: Access,
    /// The access just outside it.
    pub(crate) around: Access,
}

#[derive(Debug)]
pub(crate) struct Layout {
    /// Starts with `/`. Each region is followed by those inside it.
    pub(crate) regions: Vec<Region>,
    pub(crate) workspace: PathBuf,
    home: PathBuf,
}

/// The lists of a policy that can name a path.
#[derive(Clone, Copy, PartialEq)]
enum Mention {
    Home,
    Hidden,
    Readable,
    ReadOnly,
    Writable,
}

impl Layout {
    pub(crate) fn of(policy: &Policy) -> Self {
        let [home, workspace, temp] =
            [&policy.home, &policy.workspace, &policy.temp].map(|path| real(path));
        let mut tainted: Vec<_> = policy.writable.iter().map(|path| real(path)).collect();
        tainted.extend([workspace.clone(), temp.clone()]);
        let granted = |path: &PathBuf| resolve(path, &tainted);
        // Following an agent's link is harmless where it only takes a right away.
        let carved = |path: &PathBuf| {
            let is_tainted = |real: &PathBuf| tainted.iter().any(|root| real.starts_with(root));
            granted(path).or_else(|| path.canonicalize().ok().filter(is_tainted))
        };

        let mut mentions = BTreeMap::<PathBuf, Vec<Mention>>::new();
        let mut mention = |kind, paths: Vec<PathBuf>| {
            for path in paths.into_iter().filter(|path| path.is_absolute()) {
                mentions.entry(path).or_default().push(kind);
            }
        };
        mention(Mention::Readable, vec!["/".into(), workspace.clone()]);
        mention(Mention::Home, home.exists().then(|| home.clone()).into_iter().collect());
        mention(Mention::Hidden, policy.hidden.iter().map(|path| real(path)).collect());
        mention(Mention::Readable, policy.readable.iter().filter_map(granted).collect());
        mention(Mention::ReadOnly, policy.read_only.iter().filter_map(carved).collect());
        mention(Mention::Writable, policy.writable.iter().filter_map(granted).collect());
        mention(Mention::Writable, vec![temp]);
        match policy.level {
            Level::ReadOnly => mention(Mention::ReadOnly, vec![workspace.clone()]),
            _ => mention(Mention::Writable, vec![workspace.clone()]),
        }

        let mut layout = Self { regions: Vec::new(), workspace, home };
        for (path, mentions) in mentions {
            let around = layout.access(&path);
            layout.regions.push(Region { path, access: decide(around, &mentions), around });
        }
        layout
    }

    /// The innermost region that holds the real path `path`.
    pub(crate) fn region(&self, path: &Path) -> Option<&Region> {
        self.regions.iter().rfind(|region| path.starts_with(&region.path))
    }

    pub(crate) fn access(&self, path: &Path) -> Access {
        self.region(path).map_or(Access::Hidden, |region| region.access)
    }

    /// The hidden paths that the Landlock tier leaves readable.
    pub(crate) fn beyond_landlock(&self) -> impl Iterator<Item = &Path> {
        let exposed = |region: &&Region| region.access == Access::Hidden && !self.is_hole(region);
        self.regions.iter().filter(exposed).map(|region| region.path.as_path())
    }

    /// Whether the Landlock tier hides `region`.
    ///
    /// Landlock can skip an entry only by granting its siblings one by one, after which nothing
    /// new can be made beside them. That is too high a price in a workspace, unless the workspace
    /// holds the home folder and with it every secret.
    pub(crate) fn is_hole(&self, region: &Region) -> bool {
        region.access == Access::Hidden
            && (!region.path.starts_with(&self.workspace)
                || self.home.starts_with(&self.workspace)
                || self.access(&self.workspace) != Access::Write)
    }

    /// Whether the Landlock tier, in which nothing is read-only within a grant, can write `path`.
    pub(crate) fn landlock_writes(&self, path: &Path) -> bool {
        let around = self.regions.iter().filter(|region| path.starts_with(&region.path));
        let mut decisive = around.filter(|r| r.access == Access::Write || self.is_hole(r));
        decisive.next_back().is_some_and(|region| region.access == Access::Write)
    }
}

fn decide(around: Access, mentions: &[Mention]) -> Access {
    let has = |mention| mentions.contains(&mention);
    if has(Mention::Writable) {
        return Access::Write;
    }
    let access = match (has(Mention::Readable), has(Mention::Hidden)) {
        (true, _) => around.max(Access::Read),
        (false, true) => Access::Hidden,
        (false, false) => around,
    };
    if has(Mention::ReadOnly) { access.min(Access::Read) } else { access }
}

/// `path` with its links resolved, as far as it exists.
pub(crate) fn real(path: &Path) -> PathBuf {
    let resolved = path.ancestors().find_map(|ancestor| {
        let mut real = ancestor.canonicalize().ok()?;
        real.extend(path.strip_prefix(ancestor).ok()?);
        Some(real)
    });
    resolved.unwrap_or_else(|| path.to_owned())
}

/// The real path of `path`, if it exists and crosses no link that lies in a `tainted` folder.
///
/// An agent can plant links there, and so point its next process's grant at any place it likes.
fn resolve(path: &Path, tainted: &[PathBuf]) -> Option<PathBuf> {
    let steps = |path: &Path| path.iter().rev().map(OsString::from).collect::<Vec<_>>();
    let mut pending = steps(path);
    let mut resolved = PathBuf::new();
    let mut links_left = MAX_LINKS;
    while let Some(step) = pending.pop() {
        if step == ".." {
            resolved.pop();
        } else if step != "." {
            let next = resolved.join(step);
            match next.read_link() {
                Err(error) if error.kind() == ErrorKind::InvalidInput => resolved = next,
                Ok(target) if !tainted.iter().any(|root| resolved.starts_with(root)) => {
                    links_left = links_left.checked_sub(1)?;
                    pending.extend(steps(&target));
                }
                _ => return None,
            }
        }
    }
    Some(resolved)
}

#[cfg(test)]
pub(crate) mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;

    /// A home with a hidden `.ssh`, and in it a workspace with a read-only `.git`.
    pub(crate) fn scene() -> (tempfile::TempDir, Policy) {
        let scratch = tempfile::tempdir().unwrap();
        let home = scratch.path().canonicalize().unwrap();
        for folder in [".ssh/public", ".stell/temp", "cache", "project/.git"] {
            fs::create_dir_all(home.join(folder)).unwrap();
        }
        let policy = Policy {
            workspace: home.join("project"),
            temp: home.join(".stell/temp"),
            read_only: vec![home.join("project/.git")],
            hidden: vec![home.join(".ssh"), home.join(".stell")],
            home,
            ..Policy::default()
        };
        (scratch, policy)
    }

    fn access(policy: &Policy, path: &str) -> Access {
        Layout::of(policy).access(&policy.home.join(path))
    }

    #[test]
    fn the_most_specific_path_wins() {
        let (_scratch, mut policy) = scene();
        policy.readable.push(policy.home.join(".ssh/public"));
        for (path, expected) in [
            ("cache", Access::Read),
            (".ssh/id", Access::Hidden),
            (".ssh/public/id", Access::Read),
            (".stell/temp/a", Access::Write),
            ("project/a", Access::Write),
            ("project/.git/config", Access::Read),
        ] {
            assert_eq!(access(&policy, path), expected, "{path}");
        }
    }

    #[test]
    fn read_only_reveals_nothing_and_readable_forbids_nothing() {
        let (_scratch, mut policy) = scene();
        policy.read_only = vec![policy.home.join(".ssh/public")];
        policy.readable = vec![policy.home.join("project/.git")];
        assert_eq!(access(&policy, ".ssh/public"), Access::Hidden);
        assert_eq!(access(&policy, "project/.git"), Access::Write);
    }

    #[test]
    fn a_grant_follows_the_users_link_but_not_the_agents() {
        for (link, expected) in [("link", Access::Write), ("project/link", Access::Read)] {
            let (_scratch, mut policy) = scene();
            symlink(policy.home.join("cache"), policy.home.join(link)).unwrap();
            policy.writable.push(policy.home.join(link));
            assert_eq!(access(&policy, "cache"), expected, "{link}");
        }
    }
}
