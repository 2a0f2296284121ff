//! Any process may be killed and any write may fail, and still no work is lost or done twice.
//!
//! The prompt is `work` throughout, but for the trials, which have casts of their own.

mod commands;
mod every_event;
mod graph_trial;
mod kills;
mod logs;
mod restarts;
mod storage;
mod team_trial;
mod trial;
mod victim;
mod workers;

use nix::sys::signal::Signal;

use crate::harness::*;

/// Runs until the file `go` exists.
const UNTIL_GO: &str = "until [ -e go ]; do sleep 0.02; done";
/// A command that outlives any test.
const SLEEPER: &str = "sleep 600";

/// A command that adds a line to a file each time that it runs.
fn count(file: &str) -> Reply {
    shell(format!("echo ran >>{file}"))
}

#[track_caller]
fn assert_ran_once(world: &World, files: &[&str]) {
    for file in files {
        assert_eq!(world.read(file), "ran\n", "in {file}");
    }
}

/// Scripts a turn that counts `before`, waits for the model at the gate, and counts `after`.
fn script_with_a_pause(world: &World) -> Gate {
    let gate = Gate::new();
    world.model.script("work", [count("before"), count("after").held(&gate)]);
    gate
}

/// Starts the turn of [`script_with_a_pause`], and waits until it has come to the gate.
fn start_until_the_pause(world: &World) -> (Running, Gate) {
    let gate = script_with_a_pause(world);
    let client = world.stell(["exec", "work"]).start();
    gate.wait_for(1);
    (client, gate)
}

/// The client of a turn with a pause gets its answer, and each command has run once.
#[track_caller]
fn assert_finishes(world: &World, client: Running) -> Printed {
    let printed = client.wait().success();
    assert_eq!(printed.stdout, "Done.\n");
    assert_ran_once(world, &["before", "after"]);
    printed
}

#[track_caller]
fn wait_for_sleepers(world: &World, number: usize) {
    wait_until(&format!("there to be {number} of `{SLEEPER}`"), || {
        world.processes().iter().filter(|process| process.command == SLEEPER).count() == number
    });
}

/// Kills a process, and waits until it has died.
#[track_caller]
fn kill(pid: u32) {
    assert!(signal(pid, Signal::SIGKILL), "{pid} had ended already");
    wait_until("a killed process to die", || Process::find(pid).is_none());
}

/// The pid of a session's newest worker.
#[track_caller]
fn worker_of(session: &Session) -> u32 {
    let started = session.all("worker.started").pop().unwrap();
    started.data["pid"].as_u64().unwrap().try_into().unwrap()
}
