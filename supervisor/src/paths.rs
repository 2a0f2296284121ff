//! Naming paths, and removing folders.

use std::fs;
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;

use nix::NixPath;
use nix::dir::Dir;
use nix::fcntl::{AT_FDCWD, AtFlags, OFlag, openat, renameat};
use nix::sys::stat::{FchmodatFlags, Mode, SFlag, fchmodat, fstatat};
use nix::unistd::{UnlinkatFlags, unlinkat};

const FOLDER: OFlag = OFlag::O_DIRECTORY.union(OFlag::O_NOFOLLOW).union(OFlag::O_CLOEXEC);

/// Workspaces and `STELL_HOME` come from clients, whose paths are UTF-8.
pub(crate) fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

/// The user's own files, for a top session. It has a `checkout` only if it works in a worktree.
pub(crate) fn project_root<'a>(checkout: &'a str, workspace: &'a str) -> &'a str {
    if checkout.is_empty() { workspace } else { checkout }
}

/// Removes a folder that an agent has filled, following no link.
pub(crate) fn remove_tree(root: &Path) {
    reclaim(root);
}

/// As `remove_tree`, and returns the size of the files.
///
/// An agent can nest folders deeply enough to overflow the stack in `fs::remove_dir_all`. Here each
/// is moved to the top before it is entered, so depth costs neither stack nor descriptors.
pub(crate) fn reclaim(root: &Path) -> u64 {
    let Ok(top) = unlock(AT_FDCWD, root) else {
        let bytes = root.symlink_metadata().map_or(0, |file| file.len());
        return fs::remove_file(root).map_or(0, |()| bytes);
    };
    let (mut bytes, mut pending) = (0, vec![".".to_owned()]);
    while let Some(name) = pending.pop() {
        bytes += clear(&top, &name, &mut pending).unwrap_or(0);
        let _ = unlinkat(&top, &*name, UnlinkatFlags::RemoveDir);
    }
    let _ = fs::remove_dir(root);
    bytes
}

/// Removes the files of one folder in `top`, and moves its folders to `top` under new names.
fn clear(top: &OwnedFd, name: &str, moved: &mut Vec<String>) -> nix::Result<u64> {
    let (mut folder, mut bytes) = (Dir::openat(top, name, FOLDER, Mode::empty())?, 0);
    let children = Vec::from_iter(folder.iter().flatten().map(|it| it.file_name().to_owned()));
    for child in children.iter().map(|it| it.as_c_str()).filter(|it| ![c".", c".."].contains(it)) {
        let Ok(status) = fstatat(&folder, child, AtFlags::AT_SYMLINK_NOFOLLOW) else { continue };
        if SFlag::from_bits_truncate(status.st_mode) & SFlag::S_IFMT == SFlag::S_IFDIR {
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

/// Opens a folder for changes. Go, for one, makes its module cache read-only.
fn unlock(parent: impl AsFd, name: &(impl NixPath + ?Sized)) -> nix::Result<OwnedFd> {
    let mode = fstatat(&parent, name, AtFlags::AT_SYMLINK_NOFOLLOW)?.st_mode;
    let is_folder = SFlag::from_bits_truncate(mode) & SFlag::S_IFMT == SFlag::S_IFDIR;
    if is_folder && !Mode::from_bits_truncate(mode).contains(Mode::S_IRWXU) {
        fchmodat(&parent, name, Mode::S_IRWXU, FchmodatFlags::NoFollowSymlink)?;
    }
    openat(&parent, name, FOLDER, Mode::empty())
}

#[cfg(test)]
mod tests {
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
        let mut folder = unlock(AT_FDCWD, &root).unwrap();
        fchmodat(&folder, "locked", Mode::empty(), FchmodatFlags::FollowSymlink).unwrap();
        for _ in 0..20_000 {
            mkdirat(&folder, "d", Mode::S_IRWXU).unwrap();
            folder = unlock(&folder, "d").unwrap();
        }
        drop(folder);

        assert_eq!(reclaim(&root), ("12345".len() + "../outside".len()) as u64);
        remove_tree(&link);

        assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 1);
        assert!(outside.join("file").exists());
    }
}
