//! Workspaces as the supervisor sees them: where they are, and their states as git trees.
//!
//! Nothing here touches an agent's files. Workers report them and write them, inside the sandbox.

mod borrow;
mod browse;
mod conflict;
mod error;
mod location;
mod merge;
mod patch;
mod sweep;
mod transfer;
mod trees;
mod unpack;
mod wire;

pub use error::Error;
pub use location::{GitDirs, Location};
pub use merge::Replay;
pub use trees::{Delta, Edit, Entry, TreeId, Trees};
