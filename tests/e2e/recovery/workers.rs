//! Workers that hang, that keep dying, or that die in a tree of agents.

use super::victim::assert_no_process_is_left;
use super::*;

/// Kills the worker that waits at the gate, and each that takes its place.
fn lose_workers(world: &World, gate: &Gate, number: usize) {
    for request in 1..=number {
        gate.wait_for(request);
        kill(worker_of(&world.session("work")));
    }
}

#[test]
fn a_hung_worker_is_replaced() {
    let world = World::new();
    let (client, gate) = start_until_the_pause(&world);
    let session = world.session("work");

    signal(worker_of(&session), Signal::SIGSTOP);
    gate.open();

    assert_finishes(&world, client);
    assert_contains(session.only("worker.lost").text("cause"), "stopped answering");
    assert_no_process_is_left(&world);
}

#[test]
fn five_lost_workers_in_a_row_fail_the_turn_with_the_cause() {
    let world = World::new();
    let (client, gate) = start_until_the_pause(&world);

    lose_workers(&world, &gate, 5);

    let failure = client.wait().exits(1).stderr;
    let cause = world.session("work").all("worker.lost").pop().unwrap();
    assert_contains(cause.text("cause"), "SIGKILL");
    assert_contains(failure, format!("5 workers in a row were lost; {}", cause.text("cause")));
    assert_no_process_is_left(&world);

    gate.open();
    assert_finishes(&world, world.stell(["resume"]).start());
}

#[test]
fn a_finished_step_starts_the_count_of_lost_workers_afresh() {
    let world = World::new();
    let gates = [Gate::new(), Gate::new()];
    world.model.script("work", [count("before").held(&gates[0]), count("after").held(&gates[1])]);
    let client = world.stell(["exec", "work"]).start();

    for gate in &gates {
        lose_workers(&world, gate, 4);
        gate.wait_for(5);
        gate.open();
    }

    assert_finishes(&world, client);
    assert_eq!(world.session("work").all("worker.lost").len(), 8);
}

#[test]
fn a_subagent_whose_worker_is_killed_goes_on_in_the_same_worktree() {
    let world = World::new();
    world.model.script("work", [task("child")]);
    let long = shell(format!("echo ran >>during; setsid {SLEEPER} & {SLEEPER}"));
    world.model.script("child", [count("before"), long, count("after")]);
    let client = world.stell(["exec", "work"]).start();
    wait_for_sleepers(&world, 2);

    kill(worker_of(&world.session("child")));

    assert_finishes(&world, client);
    assert_ran_once(&world, &["during"]);
    assert_contains(world.model.told("child", 1), "interrupted");
    assert_lacks(world.model.told("work", 0), "interrupted");
    assert_eq!(world.session("work").all("worker.lost"), []);
    assert_no_process_is_left(&world);
}

#[test]
fn subagents_work_on_while_their_parents_worker_is_replaced() {
    let (world, gate) = (World::new(), Gate::new());
    let children = ["before", "after"];
    world.model.script("work", [tasks(children)]);
    for child in children {
        world.model.script(child, [count(child), say("Counted.").held(&gate)]);
    }
    let client = world.stell(["exec", "work"]).start();
    gate.wait_for(children.len());
    let parent = world.session("work");

    kill(worker_of(&parent));

    wait_until("another worker", || parent.all("worker.started").len() == 2);
    gate.open();
    assert_finishes(&world, client);
    assert_eq!(world.sessions().len(), 1 + children.len());
    for child in children {
        world.session(child).only("worker.started");
    }
    assert_eq!(world.model.told("work", 0).matches("is merged").count(), children.len());
    assert_no_process_is_left(&world);
}

#[test]
fn a_task_call_that_waited_for_the_first_scan_of_a_lost_worker_is_made_again() {
    let world = World::new();
    // A worker's first scan begins with `git ls-files`, which hangs for as long as `hang` exists.
    let hang = format!("case $* in *ls-files*) [ ! -e hang ] || exec {SLEEPER} ;; esac");
    world.write("../bin/git", format!("#!/bin/sh\n{hang}\nPATH=${{PATH#*:}} exec git \"$@\"\n"));
    let path = world.sh("chmod +x ~/bin/git; touch hang; printf %s ~/bin:\"$PATH\"");
    world.model.script("work", [task("child")]);
    world.model.script("child", [count("before"), count("after")]);
    let client = world.stell(["exec", "work"]).env("PATH", path).start();
    let session = world.session("work");
    wait_for_sleepers(&world, 1);
    session.wait_for("tool.started");

    world.sh("rm hang");
    kill(worker_of(&session));

    assert_finishes(&world, client);
    session.only("worker.lost");
    assert_eq!(session.all("tool.failed"), []);
}

/// Only that cause can tell the call to wait for another worker, in the race above.
#[test]
fn a_call_learns_why_an_earlier_scan_failed() {
    let (world, gate) = (World::new(), Gate::new());
    world.stell(["trust", "--revoke"]).run().success();
    world.sh("cd ~/.stell/projects/*; touch trees.v1");
    world.model.script("work", [task("child").held(&gate)]);
    let session = world.detach("work");
    wait_until("the first scan to fail", || {
        session.all("session.warning").iter().any(|it| it.text("message").contains("trees.v1"))
    });

    gate.open();

    assert_contains(session.wait_for("tool.failed").text("output"), "trees.v1: Not a directory");
}
