//! `kill -9` of each of stell's processes, during a command and during a request to the model.

use nix::sys::signal::Signal;

use super::trial::assert_log_is_whole;
use super::victim::{Victim, assert_no_process_is_left};
use super::*;

in_every_sandbox!(
    a_command_is_interrupted_when_its_worker_is_killed,
    a_command_is_interrupted_when_its_warden_is_killed,
    a_command_is_interrupted_when_its_keeper_is_killed,
    a_command_is_interrupted_when_the_supervisor_is_killed,
    nothing_is_left_when_a_keeper_and_its_warden_are_killed_together,
    a_command_runs_on_when_the_client_is_killed,
    a_request_is_sent_again_whoever_is_killed,
    a_request_is_answered_when_the_client_is_killed,
    nothing_outlives_a_supervisor_that_no_other_follows,
);

#[track_caller]
fn kill_the(victim: Victim, world: &World) {
    let pids = victim.pids(world);
    assert_eq!(pids.len(), 1, "expected one {victim:?} in {:#?}", world.processes());
    kill(pids[0]);
}

/// Starts a turn, and waits until its second command is running and has a child in another session.
fn start_until_the_command(world: &World, gate: &Gate) -> Running {
    let long = shell(format!("echo ran >>during; setsid {SLEEPER} & {UNTIL_GO}; echo reached"));
    world.model.script("work", [count("before"), long, count("after").held(gate)]);
    let client = world.stell(["exec", "work"]).start();
    wait_for_sleepers(world, 1);
    client
}

#[track_caller]
fn assert_ends_soundly(world: &World, client: Running) {
    assert_finishes(world, client);
    assert_log_is_whole(&world.session("work"));
    assert_no_process_is_left(world);
}

fn interrupt_a_command(world: &World, victim: Victim) {
    let gate = Gate::new();
    let client = start_until_the_command(world, &gate);

    kill_the(victim, world);

    gate.wait_for(1);
    wait_for_sleepers(world, 0);
    gate.open();
    assert_ends_soundly(world, client);
    assert_ran_once(world, &["during"]);
    assert_lacks(world.model.told("work", 0), "interrupted");
    assert_contains(world.model.told("work", 1), "interrupted");

    let session = world.session("work");
    world.stell(["undo", &session.id]).run().success();
    assert_eq!(world.sh("git status --short"), "", "the interrupted command is in no checkpoint");
}

fn a_command_is_interrupted_when_its_worker_is_killed(world: World) {
    interrupt_a_command(&world, Victim::Worker);
}

fn a_command_is_interrupted_when_its_warden_is_killed(world: World) {
    interrupt_a_command(&world, Victim::Warden);
}

fn a_command_is_interrupted_when_its_keeper_is_killed(world: World) {
    interrupt_a_command(&world, Victim::Keeper);
}

fn a_command_is_interrupted_when_the_supervisor_is_killed(world: World) {
    interrupt_a_command(&world, Victim::Supervisor);
}

fn nothing_is_left_when_a_keeper_and_its_warden_are_killed_together(world: World) {
    let gate = Gate::new();
    let client = start_until_the_command(&world, &gate);
    let pair = [Victim::Keeper, Victim::Warden].map(|victim| victim.pids(&world)[0]);

    // Stopped first, so that neither can clear up after the other.
    pair.iter().for_each(|&pid| assert!(signal(pid, Signal::SIGSTOP)));
    pair.iter().for_each(|&pid| _ = signal(pid, Signal::SIGKILL));

    gate.wait_for(1);
    wait_for_sleepers(&world, 0);
    gate.open();
    assert_ends_soundly(&world, client);
}

fn a_command_runs_on_when_the_client_is_killed(world: World) {
    let gate = Gate::new();
    let _client = start_until_the_command(&world, &gate);

    kill_the(Victim::Client, &world);

    world.write("go", "");
    gate.open();
    let session = world.session("work");
    session.wait_for("turn.completed");
    assert_ends_soundly(&world, world.stell(["attach", &session.id]).start());
    assert_ran_once(&world, &["during"]);
    assert_contains(world.model.told("work", 1), "reached");
}

fn a_request_is_sent_again_whoever_is_killed(world: World) {
    let (client, gate) = start_until_the_pause(&world);

    let victims = [Victim::Worker, Victim::Warden, Victim::Keeper, Victim::Supervisor];
    for (victim, requests) in victims.into_iter().zip(2..) {
        kill_the(victim, &world);
        gate.wait_for(requests);
    }

    gate.open();
    assert_ends_soundly(&world, client);
    let mut requests = world.model.requests("work");
    requests.retain(|request| request.step() == 1);
    assert_eq!(requests.len(), 1 + victims.len());
    assert!(requests.iter().all(|again| again.body == requests[0].body), "{requests:#?}");
}

fn a_request_is_answered_when_the_client_is_killed(world: World) {
    let (_client, gate) = start_until_the_pause(&world);

    kill_the(Victim::Client, &world);

    gate.open();
    let session = world.session("work");
    session.wait_for("turn.completed");
    assert_ends_soundly(&world, world.stell(["attach", &session.id]).start());
    assert_eq!(world.model.requests("work").len(), 3);
}

fn nothing_outlives_a_supervisor_that_no_other_follows(world: World) {
    let _client = start_until_the_command(&world, &Gate::new());

    kill_the(Victim::Client, &world);
    kill_the(Victim::Supervisor, &world);

    wait_until("every process to end", || world.processes().is_empty());
}
