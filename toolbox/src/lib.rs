//! The tools that run in a workspace: reading, searching and editing files, and running commands.
//!
//! A call takes three steps, so that what runs is what was judged:
//!
//! 1. [`inspect`] says, without I/O, what the arguments put at risk.
//! 2. [`Workbench::targets`] says where their paths really lead. The caller judges both.
//! 3. [`Workbench::run`] acts on those targets and no others, following no symlink.
//!
//! Every result is valid UTF-8 under 48,000 bytes, and says what it leaves out. This crate knows
//! nothing of models, sessions or gRPC, and meets the sandbox only as [`Walls`].

mod arguments;
mod binary;
mod converter;
mod disk;
mod document;
mod edit;
mod error;
mod files;
mod git;
mod notebook;
mod patch;
mod press;
mod schema;
mod shell;
#[cfg(test)]
mod tests;
mod text;
mod tool;
mod tools;
mod walk;
mod workbench;

pub use arguments::parse_arguments;
pub use binary::image_type;
pub use error::Error;
pub use schema::schema_of;
pub use shell::{Execution, UNATTENDED};
pub use tool::{Image, Inspection, Output, Risk, Spec, Work};
pub use tools::{inspect, specs, tells_of_failure};
pub use workbench::{Targets, Walls, Workbench};
