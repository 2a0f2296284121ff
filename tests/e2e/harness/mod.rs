//! A scratch user with a project and a scripted model, and the means to run stell as that user.
//!
//! ```ignore
//! use crate::harness::*;
//!
//! #[test]
//! fn a_command_can_write_in_the_project() {
//!     let world = World::new();
//!     world.model.script("greet", [shell("echo hello | tee greeting"), say("Greeted.")]);
//!
//!     let run = world.exec("greet").success();
//!
//!     assert_eq!(run.stdout, "Greeted.\n");
//!     assert_eq!(world.read("greeting"), "hello\n");
//!     assert_contains(world.model.told("greet", 0), "hello");
//! }
//! ```
//!
//! A test that should hold in each tier, as root and as an ordinary user, takes its [`World`] as
//! an argument and is listed in [`in_every_sandbox!`].

mod checks;
mod events;
mod files;
mod history;
mod launch;
mod loopback;
mod matrix;
mod model;
mod processes;
mod reply;
mod terminal;
mod tools;
mod world;

pub(crate) use serde_json::{Value, json};

pub(crate) use self::checks::{PATIENCE, assert_contains, assert_lacks, wait_for, wait_until};
pub(crate) use self::events::{Event, Session};
pub(crate) use self::files::files_under;
pub(crate) use self::history::Request;
pub(crate) use self::launch::{Finished, Launch, Printed, Running};
pub(crate) use self::loopback::Loopback;
pub(crate) use self::matrix::{Tier, User, can_run, cannot_run, in_every_sandbox};
pub(crate) use self::model::{Model, TOKENS_PER_REPLY};
pub(crate) use self::processes::{Process, signal};
pub(crate) use self::reply::{
    Gate, Reply, call, error, graph, say, shell, task, tasks, write_file,
};
pub(crate) use self::terminal::Terminal;
pub(crate) use self::tools::{test_python, test_tool};
pub(crate) use self::world::{KEY, KEY_VARIABLE, World};
