//! Naming paths, and removing folders.

use std::fs::{self, Permissions};
use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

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
    if fs::remove_dir_all(root).is_err_and(|error| error.kind() != ErrorKind::NotFound) {
        reclaim(root);
    }
}

/// As `remove_tree`, but looks at each file first, and returns their size.
pub(crate) fn reclaim(root: &Path) -> u64 {
    let (mut bytes, mut pending) = (0, vec![root.to_owned()]);
    while let Some(path) = pending.pop() {
        match path.symlink_metadata() {
            Ok(folder) if folder.is_dir() => {
                // Go makes its module cache read-only.
                if folder.permissions().mode() & 0o700 != 0o700 {
                    let _ = fs::set_permissions(&path, Permissions::from_mode(0o700));
                }
                pending.extend(
                    fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path()),
                );
            }
            file => bytes += file.map_or(0, |file| file.len()),
        }
    }
    if fs::remove_dir_all(root).or_else(|_| fs::remove_file(root)).is_ok() { bytes } else { 0 }
}
