//! The permission engine: a pure function from a tool call to allow, ask or deny.
//!
//! [`decide`] is the one entry. It does no I/O, so whatever it must know of the file system comes
//! in through [`Target`] and [`Places`].
//!
//! A call is first taken apart into *acts*: each file read or written, each program run. For a
//! command line, `shell` finds them and `programs` knows what they do. A `rule` matches acts, and
//! `judge` weighs them in a fixed order. A call is allowed only if all of its acts are.

mod act;
mod call;
mod decision;
mod excerpt;
mod judge;
mod mode;
mod paths;
mod programs;
mod rule;
mod scope;
mod shell;

pub use call::{Call, Effect, Source, Target};
pub use decision::{Decision, Reach, Verdict};
pub use judge::decide;
pub use mode::{Mode, UnknownMode};
pub use rule::{Rule, RuleError, Settings};
pub use scope::{Place, Places, Scope};
pub use shell::{MAX_LINE_BYTES, MAX_NESTING};
