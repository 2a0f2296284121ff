//! What the kernel lets an agent do, from the settings through to a command's result.
//!
//! The sandbox crate tries each wall on its own. These tests show that the product puts the walls
//! in the right places, and that real work still gets done between them.

mod by_hand;
mod escalate;
mod everyday;
mod files;
mod git;
mod grants;
mod hosts;
mod levels;
mod limits;
mod planted;
mod protected;
mod secrets;
mod server;
mod subagents;
mod tiers;
mod trial;

use std::path::Path;

use self::server::Server;
use self::trial::Trial;
use crate::harness::*;

/// The content of files that no agent may see.
const SECRET: &str = "hunter2";

/// Runs a turn of these steps, and gives what the model was told of each.
#[track_caller]
fn told<const N: usize>(world: &World, steps: [Reply; N]) -> [String; N] {
    world.model.script("work", steps);
    world.exec("work").success();
    std::array::from_fn(|step| world.model.told("work", step))
}

fn read_file(path: impl AsRef<Path>) -> Reply {
    call("read_file", json!({ "path": path.as_ref() }))
}

/// A command that succeeds if it sees any content. A masked file can be opened, but is empty.
fn reads(path: impl AsRef<Path>) -> String {
    format!("grep -q . {:?}", path.as_ref())
}

/// A command that succeeds if it reaches a Unix socket.
fn connects_to(socket: &Path) -> String {
    format!("python3 -Sc 'from socket import *; socket(AF_UNIX).connect({socket:?})'")
}
