//! Bringing a session's work into a checkout that shares nothing with it but files.
//!
//! `receive` takes each changed file as it was and as it is, `plan` merges those with the user's own,
//! and `checkout` alone touches the disk. What the supervisor sends is not taken on trust.

mod checkout;
mod merge;
mod plan;
mod receive;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub(crate) use self::checkout::Checkout;
pub(crate) use self::plan::Plan;
pub(crate) use self::receive::{Work, receive};
use crate::stored::Stored;

/// How far each session has been pulled, so that the next pull brings only what is new.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Pulls {
    /// A `seq`, by checkout and then by session.
    pub(crate) checkouts: BTreeMap<String, BTreeMap<String, u64>>,
}

impl Stored for Pulls {
    const FILE: &'static str = "pulls.json";
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    File,
    Executable,
    Link,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Content {
    kind: Kind,
    /// For a link, its target's name.
    bytes: Vec<u8>,
}

/// What the agent has done to one path.
#[derive(Debug)]
struct Change {
    old: Option<Content>,
    new: Option<Content>,
    is_protected: bool,
}

/// Each path has passed [`receive::inner_path`].
type Changes = BTreeMap<PathBuf, Change>;
