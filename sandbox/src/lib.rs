//! Kernel confinement, and the keeper that applies it.
//!
//! A [`Policy`] says what a process may touch. A [`Pen`] is the supervisor's handle on a
//! [`keeper`], which starts processes under such policies and leaves none of them behind.
//! A [`Job`] is such a process that can outlive the supervisor.
//! docs/sandbox.md lists what each [`Tier`] stops and what it leaves open.

#![allow(unsafe_code, reason = "this crate makes the system calls that nothing wraps safely")]

mod builtin;
mod error;
mod explain;
mod folder;
mod forward;
mod job;
pub mod keeper;
mod layout;
mod level;
mod limits;
mod paths;
mod pen;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod platform;
mod policy;
mod probe;
mod process;
pub mod seatbelt;
mod settings;
mod spool;
mod terminal;
mod transport;
mod tripwire;
mod variables;
mod wire;

pub use builtin::{git_control_files, protected, secrets};
pub use error::Error;
pub use explain::Denial;
pub use folder::remove_tree;
pub use forward::Loopback;
pub use job::{Input, Job, JobLaunch};
pub use level::{Level, Tier, TierChoice};
pub use limits::{Enforcer, Limits};
pub use paths::{Expansion, PathSet, Pattern, absolute};
pub use pen::{Pen, PenOptions};
pub use platform::{has_strays, nest};
pub use policy::Policy;
pub use probe::{Finding, Status, apparmor_profile, probe};
pub use process::{Launch, Process, Program};
pub use settings::Settings;
pub use spool::{Excerpt, Spool};
pub use terminal::{Screen, Terminal, TerminalLaunch};
pub use tripwire::Tripwire;
pub use variables::is_secret_variable;
