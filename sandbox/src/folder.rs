//! Listing and removing folders that an agent has filled, through descriptors and following no link.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use nix::dir::Dir;
use nix::errno::Errno;
use nix::fcntl::{AT_FDCWD, AtFlags, OFlag, openat, renameat};
use nix::sys::stat::{FchmodatFlags, FileStat, Mode, SFlag, fchmodat, fstatat};
use nix::unistd::{UnlinkatFlags, unlinkat};

pub(crate) const FOLDER: OFlag =
    OFlag::O_DIRECTORY.union(OFlag::O_NOFOLLOW).union(OFlag::O_CLOEXEC);

/// Removes as much as it can of what is at `path`. Gives the size of the files, if all have gone.
pub fn remove_tree(path: &Path) -> u64 {
    remove(AT_FDCWD, path.as_os_str()).unwrap_or(0)
}

/// Gives the size of the files.
pub(crate) fn remove(parent: impl AsFd, name: &OsStr) -> nix::Result<u64> {
    let Some(status) = status_of(&parent, name)? else { return Ok(0) };
    let (bytes, flags) = match kind_of(&status) {
        SFlag::S_IFDIR => (empty(&unlock(&parent, name)?), UnlinkatFlags::RemoveDir),
        _ => (status.st_size.unsigned_abs(), UnlinkatFlags::NoRemoveDir),
    };
    unlinkat(&parent, name, flags).map(|()| bytes)
}

/// An agent can nest folders deeply enough to overflow the stack in `fs::remove_dir_all`. Here each
/// is moved to the top before it is entered, so depth costs neither stack nor descriptors.
fn empty(top: &OwnedFd) -> u64 {
    let (mut bytes, mut pending) = (0, vec![".".to_owned()]);
    while let Some(name) = pending.pop() {
        bytes += flatten(top, &name, &mut pending).unwrap_or(0);
        let _ = unlinkat(top, &*name, UnlinkatFlags::RemoveDir);
    }
    bytes
}

/// Removes the files of one folder in `top`, and moves its folders to `top` under new names.
fn flatten(top: &OwnedFd, name: &str, moved: &mut Vec<String>) -> nix::Result<u64> {
    let (folder, mut bytes) = (openat(top, name, FOLDER, Mode::empty())?, 0);
    for child in names(&folder)?.iter().map(OsString::as_os_str) {
        let Ok(Some(status)) = status_of(&folder, child) else { continue };
        if kind_of(&status) == SFlag::S_IFDIR {
            let place = format!("{:032x}", rand::random::<u128>());
            let moving =
                unlock(&folder, child).and_then(|_| renameat(&folder, child, top, &*place));
            moved.extend(moving.is_ok().then_some(place));
        } else if unlinkat(&folder, child, UnlinkatFlags::NoRemoveDir).is_ok() {
            bytes += status.st_size.unsigned_abs();
        }
    }
    Ok(bytes)
}

/// Opens a folder for changes, also if its mode prevents them, as that of Go's module cache does.
pub(crate) fn unlock(parent: impl AsFd, name: &OsStr) -> nix::Result<OwnedFd> {
    let status = status_of(&parent, name)?.ok_or(Errno::ENOENT)?;
    let mode = Mode::from_bits_truncate(status.st_mode);
    if kind_of(&status) == SFlag::S_IFDIR && !mode.contains(Mode::S_IRWXU) {
        fchmodat(&parent, name, mode | Mode::S_IRWXU, FchmodatFlags::NoFollowSymlink)?;
    }
    openat(&parent, name, FOLDER, Mode::empty())
}

pub(crate) fn names(folder: &OwnedFd) -> nix::Result<BTreeSet<OsString>> {
    let mut names = BTreeSet::new();
    for entry in Dir::openat(folder, ".", FOLDER, Mode::empty())?.iter() {
        names.insert(OsStr::from_bytes(entry?.file_name().to_bytes()).to_owned());
    }
    names.retain(|name| name != "." && name != "..");
    Ok(names)
}

/// `None` if nothing has that name.
pub(crate) fn kind(parent: &OwnedFd, name: &OsStr) -> nix::Result<Option<SFlag>> {
    Ok(status_of(parent, name)?.as_ref().map(kind_of))
}

fn kind_of(status: &FileStat) -> SFlag {
    SFlag::from_bits_truncate(status.st_mode) & SFlag::S_IFMT
}

fn status_of(parent: impl AsFd, name: &OsStr) -> nix::Result<Option<FileStat>> {
    match fstatat(parent, name, AtFlags::AT_SYMLINK_NOFOLLOW) {
        Err(Errno::ENOENT) => Ok(None),
        status => status.map(Some),
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use nix::sys::stat::mkdirat;

    use super::*;

    #[test]
    fn a_tree_of_any_depth_goes_and_what_its_links_lead_to_stays() {
        let scratch = tempfile::tempdir().unwrap();
        let [root, link, outside] = ["root", "link", "outside"].map(|it| scratch.path().join(it));
        for folder in [root.join("locked"), outside.clone()] {
            fs::create_dir_all(&folder).unwrap();
            fs::write(folder.join("file"), "12345").unwrap();
        }
        symlink("../outside", root.join("link")).unwrap();
        symlink("outside", &link).unwrap();
        let mut folder = unlock(AT_FDCWD, root.as_os_str()).unwrap();
        fchmodat(&folder, "locked", Mode::empty(), FchmodatFlags::FollowSymlink).unwrap();
        for _ in 0..20_000 {
            mkdirat(&folder, "d", Mode::S_IRWXU).unwrap();
            folder = unlock(&folder, OsStr::new("d")).unwrap();
        }
        drop(folder);

        assert_eq!(remove_tree(&root), ("12345".len() + "../outside".len()) as u64);
        remove_tree(&link);

        assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 1);
        assert!(outside.join("file").exists());
    }
}
