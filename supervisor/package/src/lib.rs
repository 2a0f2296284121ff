//! An MCP server with its code.
//!
//! A [`Package`] is a set of files in memory, one of which is its [`Manifest`]. It can be made only
//! of paths that are safe to write below any folder, and it travels as an [`archive`]. This crate
//! opens no file and starts no process.

pub mod archive;
mod manifest;
mod package;
mod paths;
#[cfg(test)]
mod tests;

pub use self::manifest::{
    Example, Grants, MANIFEST, Manifest, OAuth, PACKAGE_DIR, PROJECT_DIR, Sandbox, Transport,
    check_name, variables_in,
};
pub use self::package::{File, MAX_BYTES, MAX_FILES, Package};
pub use self::paths::{MADE, is_left_out, is_named_as_secret};
