//! Going back over what sessions have done, from their logs and checkpoints.
//!
//! `records` gives requests and long results, `browse` the files as they were, `pull` their changes
//! for another machine, and `insight` the figures. Only `restore` changes a session: it undoes and
//! redoes.

pub(crate) mod browse;
pub(crate) mod insight;
pub(crate) mod pull;
pub(crate) mod records;
pub(crate) mod restore;
