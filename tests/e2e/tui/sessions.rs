//! Leaving, coming back, and losing the supervisor.

use nix::sys::signal::Signal;

use super::screen::*;
use crate::harness::*;

#[test]
fn a_run_goes_on_after_leaving_and_resume_returns_to_it() {
    let (world, gate) = (World::new(), Gate::new());
    world.model.script("Slow", [say("At last.").held(&gate), say("And again.")]);
    let screen = Screen::open(&world, "");
    screen.enter("Slow");
    screen.shows(BUSY);

    screen.press("C-d");
    screen.shows("Let it go on");
    screen.press("Enter");
    let session = world.session("Slow");
    assert_contains(screen.shows("status=0"), format!("stell resume {}", session.id));
    screen.stell("resume");
    screen.shows(BUSY);
    gate.open();

    screen.answers("At last.");
    screen.enter("More");
    screen.answers("And again.");
    assert_eq!(session.all("turn.completed").len(), 2);
}

#[test]
fn leaving_can_stop_the_run() {
    let (world, gate) = (World::new(), Gate::new());
    world.model.script("Slow", [say("Never.").held(&gate)]);
    let screen = Screen::open(&world, "");
    screen.enter("Slow");
    screen.shows(BUSY);

    screen.enter("/quit");
    screen.shows("Stop it");
    screen.press("Down Enter");

    screen.shows("status=0");
    assert_eq!(world.session("Slow").only("turn.failed").text("cause"), "cancelled");
}

#[test]
fn the_picker_searches_conversations_and_sessions_without_a_turn_are_skipped() {
    let world = World::new();
    world.model.script("Apples", [say("They are crisp.")]);
    world.model.script("Pears", [say("They are soft.")]);
    world.exec("Apples").success();
    world.exec("Pears").success();
    let fork = world.stell(["fork", &world.session("Apples").id]).run().success().stdout;
    let screen = Screen::open(&world, "resume");
    screen.shows("They are soft.");

    screen.enter("/new");
    screen.enter("/resume");
    assert_lacks(screen.shows("Apples"), fork.trim());
    screen.write("crisp");
    screen.shows("❯ Apples");
    screen.press("Enter");

    screen.answers("They are crisp.");
}

#[test]
fn a_fork_goes_on_from_the_conversation_and_leaves_the_original_alone() {
    let world = World::new();
    world.model.script("Count", [say("One."), say("Two.")]);
    let screen = Screen::open(&world, "");
    screen.enter("Count");
    screen.answers("One.");
    let original = world.session("Count");

    screen.enter("/fork");
    screen.shows("A fork");
    screen.enter("Next");

    screen.answers("Two.");
    original.only("turn.started");
}

#[test]
fn a_killed_supervisor_costs_neither_a_line_nor_the_draft() {
    let (world, gate) = (World::new(), Gate::new());
    let first = say("Before the kill.").and(shell("echo once >> log"));
    world.model.script("Survive", [first, say("After the kill.").held(&gate), say("Still here.")]);
    let screen = Screen::open(&world, "");
    screen.enter("Survive");
    gate.wait_for(1);
    screen.write("half a thought");

    signal(world.supervisor().unwrap(), Signal::SIGKILL);
    gate.wait_for(2);
    gate.open();

    screen.shows("After the kill.");
    screen.loses("esc interrupts");
    screen.press("Enter");
    screen.answers("Still here.");
    for text in ["Before the kill.", "echo once", "After the kill.", "half a thought"] {
        screen.assert_once(text);
    }
    assert_eq!(world.read("log"), "once\n");
}
