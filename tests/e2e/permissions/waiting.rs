//! An open question outlives any process, but not its turn.

use nix::sys::signal::Signal;

use super::*;

const APPEND: &str = "echo ran | tee -a runs";

fn asking(world: &World) -> Detached<'_> {
    world.set("mode", "ask");
    world.model.script("try", [shell(APPEND)]);
    let run = Detached::start(world, "try");
    run.question();
    run
}

#[track_caller]
fn kill(pid: u32) {
    assert!(signal(pid, Signal::SIGKILL));
    wait_until("the end of a killed process", || Process::find(pid).is_none());
}

#[track_caller]
fn assert_one_yes_runs_it_once(world: &World, run: &Detached) {
    run.answer(["approve"]);
    run.finish();
    assert_eq!(world.read("runs"), "ran\n");
}

#[test]
fn a_question_survives_its_worker() {
    let world = World::new();
    let run = asking(&world);

    kill(run.session.only("worker.started").data["pid"].as_u64().unwrap().try_into().unwrap());
    wait_until("a second worker", || run.session.all("worker.started").len() == 2);

    assert_one_yes_runs_it_once(&world, &run);
    run.session.only("permission.requested");
}

#[test]
fn a_question_survives_the_supervisor() {
    let world = World::new();
    let run = asking(&world);

    kill(world.supervisor().unwrap());

    assert_one_yes_runs_it_once(&world, &run);
    run.session.only("permission.requested");
}

#[test]
fn a_subagents_question_survives_the_supervisor() {
    let world = in_mode("ask");
    world.model.script("lead", [task("helper")]);
    world.model.script("helper", [shell(APPEND)]);
    let run = Detached::start(&world, "lead");
    run.question();

    kill(world.supervisor().unwrap());

    assert_one_yes_runs_it_once(&world, &run);
    world.session("helper").only("permission.requested");
}

#[test]
fn cancelling_withdraws_the_question() {
    let world = World::new();
    let run = asking(&world);
    let id = run.session.id.as_str();

    world.stell(["cancel", id]).run().success();
    world.stell(["attach", id]).run().exits(130);

    assert_contains(world.stell(["approve", id]).run().exits(1).stderr, id);
    world.stell(["exec", "--session", id, "never mind"]).run().success();
    assert!(!world.exists("runs"));
}
