//! The permission engine: a pure function from a tool call to allow, ask or deny.
//!
//! [`decide`] is the one entry. It does no I/O, so whatever it must know of the file system comes
//! in through [`Target`] and [`Places`].

mod call;
mod decision;
mod judge;
mod mode;
mod rule;
mod scope;

pub use call::{Call, Effect, Source, Target};
pub use decision::{Decision, Reach, Verdict};
pub use judge::decide;
pub use mode::{Mode, UnknownMode};
pub use rule::{Rule, RuleError, Settings};
pub use scope::{Place, Places, Scope};
