//! The workspace's files, read for checkpoints and written for merges and undo.

mod apply;
mod report;
mod rules;
mod scanner;
mod watcher;

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

pub(crate) use self::apply::apply;
pub(crate) use self::scanner::Scanner;

/// What a file is called while it is being written. A crash may leave it behind.
const UNFINISHED: &str = ".stell-unfinished";

pub(crate) fn path_of(bytes: impl Into<Vec<u8>>) -> PathBuf {
    OsString::from_vec(bytes.into()).into()
}

#[cfg(test)]
mod tests;
