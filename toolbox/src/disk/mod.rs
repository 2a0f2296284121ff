//! Careful file I/O on real paths. Nothing here knows about tools.

mod ledger;
pub(crate) mod nofollow;
mod resolve;
mod save;

pub(crate) use ledger::{Ledger, Version};
pub(crate) use resolve::resolve;
pub(crate) use save::{Access, Staged, save};
