//! Memory: review, recall, what models propose, and finding past sessions.

mod embedder;
mod proposals;
mod recall;
mod review;
mod sessions;

use crate::harness::*;

/// Runs `stell memory …`.
#[track_caller]
fn memory(world: &World, arguments: &[&str]) -> Finished {
    world.stell(["memory"].iter().chain(arguments).copied()).run()
}

/// One field of each row that `stell memory … --json` lists.
#[track_caller]
fn column(world: &World, arguments: &[&str], field: &str) -> Vec<String> {
    let rows = memory(world, &[arguments, &["--json"]].concat()).success().rows();
    rows.iter().map(|row| row[field].as_str().unwrap().to_owned()).collect()
}

/// Runs a session of one step, and gives all that the model was told as the user's.
#[track_caller]
fn told(world: &World, prompt: &str) -> String {
    world.model.script(prompt, []);
    world.exec(prompt).success();
    world.model.requests(prompt).pop().unwrap().texts("user").concat()
}

fn remember(text: &str) -> Reply {
    call("remember", json!({ "text": text }))
}
