//! Puts back files that the kernel could not protect.
//!
//! Landlock cannot carve git's hooks out of a writable workspace, so they are recorded before a
//! command and restored after it. This runs unconfined on files that an agent controls, so every
//! step goes through a descriptor of the parent folder and none follows a symlink.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs::{File, Permissions};
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::fcntl::{OFlag, open, openat, readlinkat};
use nix::sys::stat::{Mode, SFlag, mkdirat};
use nix::unistd::symlinkat;
use serde::{Deserialize, Serialize};

use crate::error::Doing;
use crate::folder::{FOLDER, kind, names, remove, unlock};

const MAX_BYTES: u64 = 16 << 20;
/// What an entry counts for apart from its content, which bounds their number too.
const ENTRY_BYTES: u64 = 1024;
/// An agent can nest folders deeply enough to overflow the stack of whoever walks them.
const MAX_DEPTH: usize = 128;
const FILE: OFlag = OFlag::O_NONBLOCK.union(OFlag::O_NOFOLLOW).union(OFlag::O_CLOEXEC);

/// A record of some files and folders, absent ones included.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tripwire {
    wires: Vec<(PathBuf, Node)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Node {
    Absent,
    File {
        mode: u32,
        #[serde(with = "hex")]
        content: Vec<u8>,
    },
    Link(OsString),
    Folder(Vec<(OsString, Node)>),
    /// A socket, a pipe or a device, which cannot be made again.
    Special,
}

impl Tripwire {
    /// Records `paths`. Fails if they hold more than 16 MiB.
    pub fn arm(paths: &[PathBuf]) -> io::Result<Self> {
        let (mut folders, mut allowance) = (RealFolders::default(), MAX_BYTES);
        let wires = paths.iter().map(|path| wire(folders.above(path), &mut allowance));
        Ok(Self { wires: wires.collect::<io::Result<_>>()? })
    }

    /// One for each of `paths`, so that one which cannot be recorded leaves the others guarded.
    pub fn arm_each(paths: &[PathBuf]) -> impl Iterator<Item = io::Result<Self>> {
        let mut folders = RealFolders::default();
        let wires = paths.iter().map(move |path| wire(folders.above(path), &mut { MAX_BYTES }));
        wires.map(|wire| Ok(Self { wires: vec![wire?] }))
    }

    /// Whether all its paths are as absent as they were, which takes no reading to see.
    pub fn is_still_bare(&self) -> bool {
        self.suspects().next().is_none()
    }

    /// Undoes every change since [`Tripwire::arm`], and names the paths that had changed.
    ///
    /// A path that cannot be restored is an error, but does not stop the others.
    pub fn restore(&self) -> io::Result<Vec<PathBuf>> {
        let mut changed = Vec::new();
        let mut outcome = Ok(());
        for (path, node) in self.suspects() {
            let restored = restore_path(path, node, &mut changed);
            outcome = outcome.and(restored.doing(format_args!("restore {}", path.display())));
        }
        outcome.map(|()| changed)
    }

    /// As [`Tripwire::restore`], and copies what it displaces to the same path under `quarantine`:
    /// the change may have been the user's own.
    pub fn restore_keeping(&self, quarantine: &Path) -> io::Result<Vec<PathBuf>> {
        for (path, node) in self.suspects() {
            let now = open_parent(path, Missing::Fails).map_err(io::Error::from);
            let now = now.and_then(|(parent, name)| record(&parent, name, &mut { MAX_BYTES }, 0));
            if let Some(now) = now.ok().filter(|now| now != node) {
                let copy = quarantine.join(path.strip_prefix("/").unwrap_or(path));
                // Whatever keeps a copy from being made must not keep the change in place.
                let _ = open_parent(&copy, Missing::IsMade)
                    .map_err(io::Error::from)
                    .and_then(|(parent, name)| create(&parent, name, &now));
            }
        }
        self.restore()
    }

    /// All but the paths that are as absent as they were, which is what most of them are.
    fn suspects(&self) -> impl Iterator<Item = &(PathBuf, Node)> {
        self.wires.iter().filter(|(path, node)| !(*node == Node::Absent && is_absent(path)))
    }
}

/// Whether nothing is there, not even through a link that took a parent's place.
fn is_absent(path: &Path) -> bool {
    path.symlink_metadata().is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
}

/// Where folders really are. Most protected paths lie in the same few.
#[derive(Default)]
struct RealFolders<'a>(HashMap<&'a Path, Option<PathBuf>>);

impl<'a> RealFolders<'a> {
    /// Resolves the links above `path` while they are still the user's own.
    fn above(&mut self, path: &'a Path) -> PathBuf {
        let real = path.ancestors().skip(1).find_map(|ancestor| {
            let real = self.0.entry(ancestor).or_insert_with(|| ancestor.canonicalize().ok());
            Some(real.as_ref()?.join(path.strip_prefix(ancestor).ok()?))
        });
        real.unwrap_or_else(|| path.to_owned())
    }
}

fn wire(path: PathBuf, allowance: &mut u64) -> io::Result<(PathBuf, Node)> {
    if is_absent(&path) {
        return Ok((path, Node::Absent));
    }
    let node = match open_parent(&path, Missing::Fails) {
        Ok((parent, name)) => record(&parent, name, allowance, 0),
        Err(Errno::ENOENT | Errno::ENOTDIR) => Ok(Node::Absent),
        Err(errno) => Err(errno.into()),
    };
    let node = node.doing(format_args!("record {}", path.display()))?;
    Ok((path, node))
}

#[derive(Clone, Copy, PartialEq)]
enum Missing {
    Fails,
    IsMade,
}

fn open_parent(path: &Path, missing: Missing) -> nix::Result<(OwnedFd, &OsStr)> {
    #[cfg(target_os = "linux")]
    const PASSAGE: OFlag = FOLDER.union(OFlag::O_PATH);
    #[cfg(not(target_os = "linux"))]
    const PASSAGE: OFlag = FOLDER;

    let (parent, name) = path.parent().zip(path.file_name()).ok_or(Errno::EINVAL)?;
    let mut folder = open("/", PASSAGE, Mode::empty())?;
    for step in parent.strip_prefix("/").map_err(|_| Errno::EINVAL)? {
        if missing == Missing::IsMade && kind(&folder, step)? != Some(SFlag::S_IFDIR) {
            remove(&folder, step)?;
            mkdirat(&folder, step, Mode::from_bits_truncate(0o777))?;
        }
        folder = openat(&folder, step, PASSAGE, Mode::empty())?;
    }
    Ok((folder, name))
}

fn record(parent: &OwnedFd, name: &OsStr, allowance: &mut u64, depth: usize) -> io::Result<Node> {
    let too_large = || io::Error::other(format!("more than {} MiB to record", MAX_BYTES >> 20));
    *allowance = allowance.checked_sub(ENTRY_BYTES).ok_or_else(too_large)?;
    Ok(match kind(parent, name)? {
        None => Node::Absent,
        Some(SFlag::S_IFLNK) => Node::Link(readlinkat(parent, name)?),
        Some(SFlag::S_IFREG) => {
            let file = File::from(openat(parent, name, FILE, Mode::empty())?);
            let mode = file.metadata()?.permissions().mode() & 0o7777;
            let mut content = Vec::new();
            let length = file.take(*allowance + 1).read_to_end(&mut content)?;
            *allowance = allowance.checked_sub(length as u64).ok_or_else(too_large)?;
            Node::File { mode, content }
        }
        Some(SFlag::S_IFDIR) => {
            let folder = openat(parent, name, FOLDER, Mode::empty())?;
            let children = names(&folder)?.into_iter().map(|name| {
                let node = record(&folder, &name, allowance, deeper(depth)?)?;
                Ok((name, node))
            });
            Node::Folder(children.collect::<io::Result<_>>()?)
        }
        Some(_) => Node::Special,
    })
}

fn restore_path(path: &Path, node: &Node, changed: &mut Vec<PathBuf>) -> io::Result<()> {
    if let Some(Ok((grandparent, parent))) = path.parent().map(|p| open_parent(p, Missing::Fails))
        && kind(&grandparent, parent) == Ok(Some(SFlag::S_IFDIR))
    {
        // If it stays locked, that matters only if there is something to put back, which fails.
        let _ = unlock(&grandparent, parent);
    }
    let (parent, name) = match open_parent(path, Missing::Fails) {
        // Nothing is there, not even through a link that took a parent's place.
        Err(_) if *node == Node::Absent && path.symlink_metadata().is_err() => return Ok(()),
        Err(_) => {
            if *node == Node::Absent {
                changed.push(path.to_owned());
            }
            open_parent(path, Missing::IsMade)?
        }
        Ok(found) => found,
    };
    restore(&parent, name, node, path, changed)
}

fn restore(
    parent: &OwnedFd,
    name: &OsStr,
    node: &Node,
    path: &Path,
    changed: &mut Vec<PathBuf>,
) -> io::Result<()> {
    if record(parent, name, &mut { MAX_BYTES }, 0).is_ok_and(|now| now == *node) {
        return Ok(());
    }
    let (Node::Folder(children), Some(SFlag::S_IFDIR)) = (node, kind(parent, name)?) else {
        changed.push(path.to_owned());
        remove(parent, name)?;
        return create(parent, name, node);
    };
    let folder = unlock(parent, name)?;
    let mut strangers = names(&folder)?;
    // One entry that resists must not shield a hook that sorts after it.
    let mut outcome = Ok(());
    for (name, child) in children {
        strangers.remove(name);
        outcome = outcome.and(restore(&folder, name, child, &path.join(name), changed));
    }
    for name in strangers {
        outcome = outcome.and(remove(&folder, &name).map(drop).map_err(io::Error::from));
        changed.push(path.join(name));
    }
    outcome
}

fn deeper(depth: usize) -> nix::Result<usize> {
    if depth < MAX_DEPTH { Ok(depth + 1) } else { Err(Errno::ELOOP) }
}

fn create(parent: &OwnedFd, name: &OsStr, node: &Node) -> io::Result<()> {
    match node {
        Node::Absent | Node::Special => Ok(()),
        Node::Link(target) => Ok(symlinkat(target.as_os_str(), parent, name)?),
        Node::File { mode, content } => {
            let flags = FILE | OFlag::O_WRONLY | OFlag::O_CREAT | OFlag::O_EXCL;
            let mut file = File::from(openat(parent, name, flags, Mode::S_IRUSR)?);
            file.write_all(content)?;
            file.set_permissions(Permissions::from_mode(*mode))
        }
        Node::Folder(children) => {
            mkdirat(parent, name, Mode::from_bits_truncate(0o777))?;
            let folder = openat(parent, name, FOLDER, Mode::empty())?;
            children.iter().try_for_each(|(name, child)| create(&folder, name, child))
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;
    use crate::git_control_files;

    fn armed() -> (tempfile::TempDir, PathBuf, Tripwire) {
        let scratch = tempfile::tempdir().unwrap();
        let git = scratch.path().canonicalize().unwrap().join(".git");
        fs::create_dir_all(git.join("hooks")).unwrap();
        fs::write(git.join("config"), "original").unwrap();
        fs::write(git.join("hooks/kept"), b"\xff").unwrap();
        let tripwire = Tripwire::arm(&git_control_files(&git)).unwrap();
        let stored = serde_json::to_string(&tripwire).unwrap();
        (scratch, git, serde_json::from_str(&stored).unwrap())
    }

    #[test]
    fn changes_are_undone_and_named() {
        let (_scratch, git, tripwire) = armed();
        for name in ["config", "commondir", "hooks/planted", "index"] {
            fs::write(git.join(name), "changed").unwrap();
        }
        fs::set_permissions(git.join("hooks/kept"), Permissions::from_mode(0o755)).unwrap();
        fs::set_permissions(git.join("hooks"), Permissions::from_mode(0o100)).unwrap();
        fs::set_permissions(&git, Permissions::from_mode(0o500)).unwrap();
        let changed = ["hooks/kept", "hooks/planted", "config", "commondir"].map(|n| git.join(n));
        assert_eq!(tripwire.restore().unwrap(), changed);
        assert_eq!(fs::read(git.join("config")).unwrap(), b"original");
        assert!(git.join("index").exists() && !git.join("hooks/planted").exists());
        assert!(tripwire.restore().unwrap().is_empty());
    }

    #[test]
    fn a_swapped_in_link_is_replaced_and_never_followed() {
        for swapped in ["hooks", ""] {
            let (scratch, git, tripwire) = armed();
            let (link, victim) = (
                git.join(swapped).components().collect::<PathBuf>(),
                scratch.path().join("victim"),
            );
            fs::create_dir(&victim).unwrap();
            fs::write(victim.join("config"), "the user's").unwrap();
            fs::remove_dir_all(&link).unwrap();
            symlink(&victim, &link).unwrap();
            assert!(!tripwire.restore().unwrap().is_empty());
            assert!(!link.is_symlink() && git.join("hooks/kept").exists());
            assert_eq!(fs::read_dir(&victim).unwrap().count(), 1);
            assert_eq!(fs::read(victim.join("config")).unwrap(), b"the user's");
        }
    }

    #[test]
    fn a_folder_that_is_too_deep_to_record_goes_and_shields_no_hook() {
        let (_scratch, git, tripwire) = armed();
        fs::create_dir_all(git.join("hooks").join("a/".repeat(2 * MAX_DEPTH))).unwrap();
        fs::write(git.join("hooks/pre-commit"), "").unwrap();
        assert!(Tripwire::arm(&[git.join("hooks")]).is_err());
        assert_eq!(tripwire.restore().unwrap().len(), 2);
        assert_eq!(fs::read_dir(git.join("hooks")).unwrap().count(), 1);
    }

    #[test]
    fn too_much_to_record_is_an_error() {
        let file = tempfile::NamedTempFile::new().unwrap();
        file.as_file().set_len(MAX_BYTES + 1).unwrap();
        let error = Tripwire::arm(&[file.path().to_owned()]).unwrap_err();
        assert!(error.to_string().contains("16 MiB"), "{error}");
    }
}
