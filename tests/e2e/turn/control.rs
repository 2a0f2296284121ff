//! Going on with a session, leaving it, coming back to it, and stopping it.

use nix::sys::signal::Signal;

use crate::harness::*;

fn is_sleeping(world: &World) -> bool {
    world.processes().iter().any(|process| process.command == "sleep 600")
}

#[test]
fn a_second_turn_has_the_conversation_and_the_directory_of_the_first() {
    let world = World::new();
    world.model.script("first", [say("One."), shell("touch second"), say("Two.")]);
    world.exec("first").success();
    let session = world.session("first");

    let mut exec = world.stell(["exec", "--session", &session.id, "second"]);
    let run = exec.current_dir(&world.home).run().success();

    assert_eq!(run.stdout, "Two.\n");
    let request = &world.model.requests("first")[1];
    assert_eq!(request.texts("user"), ["first", "second"]);
    assert_eq!(request.texts("assistant"), ["One."]);
    assert!(world.exists("second"));
    assert_eq!(world.sessions().len(), 1);
}

#[test]
fn a_message_to_a_running_turn_joins_it_at_the_next_step() {
    let (world, gate) = (World::new(), Gate::new());
    world.model.script("paint", [shell("echo red").held(&gate), say("Blue, then.")]);
    let session = world.detach("paint");
    gate.wait_for(1);

    world.stell(["exec", "--detach", "--session", &session.id, "make it blue"]).run().success();
    gate.open();

    session.wait_for("turn.completed");
    let request = &world.model.requests("paint")[1];
    assert_eq!(request.messages().last().unwrap()["content"], "make it blue");
    assert_contains(world.model.told("paint", 0), "red");
    session.only("turn.started");
}

#[test]
fn a_message_that_comes_during_the_last_reply_is_still_answered() {
    let (world, gate) = (World::new(), Gate::new());
    world.model.script("paint", [say("It is red.").held(&gate), say("It is blue.")]);
    let first = world.stell(["exec", "paint"]).start();
    gate.wait_for(1);
    let session = world.session("paint");

    let second = world.stell(["exec", "--session", &session.id, "make it blue"]).start();
    wait_until("the second message", || session.all("user.message").len() == 2);
    gate.open();

    assert_eq!(first.wait().success().stdout, "It is blue.\n");
    assert_eq!(second.wait().success().stdout, "It is blue.\n");
}

#[test]
fn a_detached_turn_is_listed_while_it_runs_and_attach_follows_it_to_its_end() {
    let (world, gate) = (World::new(), Gate::new());
    world.model.script("work", [shell("echo early"), say("Finished.").held(&gate)]);
    let list = |command| world.stell([command, "--json"]).run().success().rows();

    let session = world.detach("work");
    gate.wait_for(1);

    assert_eq!(list("sessions")[0]["state"], "running");
    let worker = &list("ps")[0];
    assert_eq!(worker["session"], *session.id);
    assert!(world.processes().iter().any(|process| worker["pid"] == process.pid));

    let attached = world.stell(["attach", &session.id]).start();
    wait_until("the steps so far", || attached.stderr().contains("echo early"));
    gate.open();

    assert_eq!(attached.wait().success().stdout, "Finished.\n");
    assert_eq!(list("sessions")[0]["state"], "completed");
    wait_until("the worker's end", || list("ps").is_empty());
}

#[test]
fn attach_to_a_finished_turn_prints_and_exits_as_exec_did() {
    let world = World::new();
    world.model.script("work", [say("Finished."), error(400)]);
    world.exec("work").success();
    let id = world.session("work").id;

    assert_eq!(world.stell(["attach", &id]).run().success().stdout, "Finished.\n");
    world.stell(["exec", "--session", &id, "more"]).run().exits(1);
    assert_contains(world.stell(["attach", &id]).run().exits(1).stderr, "a scripted failure");
}

#[test]
fn cancel_ends_the_command_and_leaves_a_history_that_can_go_on() {
    let world = World::new();
    world.model.script("nap", [shell("sleep 600").and(shell("touch late")), say("Awake.")]);
    let client = world.stell(["exec", "nap"]).start();
    wait_until("the command", || is_sleeping(&world));
    let session = world.session("nap");

    world.stell(["cancel", &session.id]).run().success();

    assert!(!is_sleeping(&world));
    assert_eq!(session.only("turn.failed").text("cause"), "cancelled");
    assert_eq!(client.wait().exits(130).stdout, "");

    let run = world.stell(["exec", "--session", &session.id, "wake up"]).run().success();
    assert_eq!(run.stdout, "Awake.\n");
    assert!(!world.exists("late"));
}

#[test]
fn cancel_does_not_wait_for_the_model_and_is_harmless_afterwards() {
    let (world, gate) = (World::new(), Gate::new());
    world.model.script("think", [say("Never sent.").held(&gate)]);
    let session = world.detach("think");
    gate.wait_for(1);
    let cancel = || world.stell(["cancel", &session.id]).run().success().stdout;

    assert_eq!(cancel(), "Cancelled.\n");
    assert_eq!(cancel(), "No turn was running.\n");
    session.only("turn.failed");
}

#[test]
fn an_interrupt_cancels_the_turn_in_exec_and_not_in_attach() {
    let world = World::new();
    world.model.script("nap", [shell("sleep 600")]);
    let exec = world.stell(["exec", "nap"]).start();
    wait_until("the command", || is_sleeping(&world));
    let session = world.session("nap");
    let attach = world.stell(["attach", &session.id]).start();
    wait_until("attach to catch up", || attach.stderr().contains("sleep 600"));

    signal(attach.pid(), Signal::SIGINT);
    attach.wait().exits(130);
    assert!(is_sleeping(&world));

    signal(exec.pid(), Signal::SIGINT);
    exec.wait().exits(130);
    assert!(!is_sleeping(&world));
    assert_eq!(session.only("turn.failed").text("cause"), "cancelled");
}
