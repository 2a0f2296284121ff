//! Recording sessions, and playing them again with no model.
//!
//! The top agent's prompt is `work` throughout, and so is the scenario's name.

mod agents;
mod guards;
mod playing;

use std::fs;

use crate::harness::*;

/// Records the session, and leaves no model that could be asked.
#[track_caller]
fn record(world: &World) -> Printed {
    world.set("providers.scripted.api_key_env", "NO_SUCH_KEY");
    world.stell(["scenario", "record", &world.session("work").id, "--name", "work"]).run().success()
}

fn run(world: &World) -> Finished {
    world.stell(["scenario", "run", "work"]).run()
}

fn runs(world: &World) -> Vec<Value> {
    world.stell(["scenario", "history", "work", "--json"]).run().success().rows()
}

/// The session of the last run.
fn played(world: &World) -> Session {
    world.session_by_id(runs(world)[0]["session"].as_str().unwrap())
}

/// Edits one of the scenario's files.
#[track_caller]
fn tamper(world: &World, file: &str, old: &str, new: &str) {
    let path = format!(".stell/scenarios/work/{file}");
    assert_contains(world.read(&path), old);
    world.write(&path, world.read(&path).replace(old, new));
}

#[test]
fn the_scenarios_of_this_repository_play_as_they_were_recorded() {
    let (world, folder) = (World::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/.stell/scenarios"));
    world.command("sh").args(["-c", "mkdir .stell && cp -R \"$0\" .stell", folder]).run().success();
    fs::remove_file(world.settings_file()).unwrap();

    let printed = world.stell(["scenario", "run"]).run().success().stdout;

    assert_eq!(printed.matches(": passed").count(), fs::read_dir(folder).unwrap().count());
}
