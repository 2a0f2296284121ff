//! The workspace's files, read for checkpoints and written for merges and undo.

mod apply;
mod report;
mod rules;
mod scanner;
mod watcher;

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

pub(crate) use self::apply::apply;
pub(crate) use self::scanner::Scanner;

/// What a file is called while it is being written. A crash may leave it behind.
const UNFINISHED: &str = ".stell-unfinished";

/// Permissions that say more than whether a file is executable, and than what the umask was.
fn unusual(mode: u32) -> Option<u32> {
    Some(mode & 0o777).filter(|mode| ![0o644, 0o755].contains(&(mode & !0o020)))
}

fn is_git_name(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(".git"))
}

pub(crate) fn path_of(bytes: impl Into<Vec<u8>>) -> PathBuf {
    OsString::from_vec(bytes.into()).into()
}

#[cfg(test)]
mod tests;
