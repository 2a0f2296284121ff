//! Naming paths.

use std::path::Path;

/// Workspaces and `STELL_HOME` come from clients, whose paths are UTF-8.
pub(crate) fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

/// The user's own files, for a top session. It has a `checkout` only if it works in a worktree.
pub(crate) fn project_root<'a>(checkout: &'a str, workspace: &'a str) -> &'a str {
    if checkout.is_empty() { workspace } else { checkout }
}
