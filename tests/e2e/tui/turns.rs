//! A turn, and what the user can do to it.

use super::screen::*;
use crate::harness::*;

#[test]
fn a_turn_shows_its_calls_and_leaves_a_long_answer_in_the_scrollback_once() {
    let world = World::new();
    let answer: String = (1..=60).map(|number| format!("Paragraph **{number}**.\n\n")).collect();
    let waits = shell("echo running-$((1+1)); until [ -e go ]; do sleep 0.05; done");
    world.model.script("Greet", [write_file("greeting", "hello\n"), waits, say(answer)]);
    let screen = Screen::open(&world, "");

    screen.enter("Greet");
    assert_contains(screen.shows("running-2"), "+ hello");
    world.write("go", "");

    let visible = screen.answers("Paragraph 60.");
    assert_lacks(&visible, "Paragraph 1.");
    for part in ["auto", "model", "workspace", "main", "300 tokens"] {
        assert_contains(visible.trim_end().lines().last().unwrap(), part);
    }
    (1..=60).for_each(|number| screen.assert_once(&format!("Paragraph {number}.")));
    screen.assert_once("› Greet");
    assert_eq!(world.read("greeting"), "hello\n");
}

#[test]
fn words_typed_during_a_turn_reach_its_next_step() {
    let (world, gate) = (World::new(), Gate::new());
    world.model.script("Paint", [shell("true").held(&gate), say("Painted.")]);
    let screen = Screen::open(&world, "");
    screen.enter("Paint");
    gate.wait_for(1);
    screen.shows(BUSY);

    screen.enter("Make it blue");
    screen.shows("read at the next step");
    gate.open();

    screen.answers("Painted.");
    assert_contains(world.model.requests("Paint")[1].texts("user").concat(), "Make it blue");
    world.session("Paint").only("turn.started");
    screen.assert_once("Make it blue");
}

#[test]
fn escape_interrupts_a_command_and_the_session_goes_on() {
    let world = World::new();
    world.model.script("Wait", [shell("echo began-$((1+1)); sleep 600"), say("Back again.")]);
    let screen = Screen::open(&world, "");
    screen.enter("Wait");
    screen.shows("began-2");

    screen.press("Escape");

    screen.answers("Interrupted.");
    assert_eq!(world.session("Wait").only("turn.failed").text("cause"), "cancelled");
    wait_until("the command's end", || {
        world.processes().iter().all(|it| it.command != "sleep 600")
    });
    screen.enter("Go on");
    screen.answers("Back again.");
}

#[test]
fn undo_asks_first_and_redo_brings_the_file_back() {
    let world = World::new();
    world.model.script("Write", [write_file("note", "kept\n"), say("Written.")]);
    let screen = Screen::open(&world, "");
    screen.enter("Write");
    screen.answers("Written.");

    screen.enter("/diff");
    assert_contains(screen.shows("Changes by"), "+ kept");
    screen.press("q");
    screen.enter("/undo");
    screen.shows("Restores 1 file: note");
    assert!(world.exists("note"));
    screen.press("Enter");
    screen.shows("Undone");
    wait_until("the undo", || !world.exists("note"));

    screen.enter("/redo");
    screen.shows("Take back the last undo?");
    screen.press("Enter");
    screen.shows("Redone");
    wait_until("the redo", || world.exists("note"));
}

#[test]
fn a_failed_turn_says_why_and_can_be_tried_again() {
    let world = World::new();
    world.model.script("Try", [say("It works.").after_errors(400, 1)]);
    let screen = Screen::open(&world, "");
    screen.enter("Try");
    assert_contains(screen.answers("a scripted failure"), "/retry");

    screen.enter("/retry");

    screen.answers("It works.");
}

#[test]
fn flags_and_the_mode_key_set_the_turn() {
    let world = World::new();
    world.write("inner/file", "");
    world.sh("git add . && git commit -qm Inner");
    world.model.script("Look", [say("Looked.")]);
    let flags = "-C inner --model scripted/other --mode plan --sandbox read-only";
    let screen = Screen::open(&world, flags);
    screen.shows("plan · scripted/other · read-only");

    screen.press("BTab");
    screen.enter("Look");

    screen.answers("Looked.");
    let session = world.session("Look");
    let turn = session.only("turn.started");
    let settings = ["model", "mode", "sandbox"].map(|name| turn.text(name));
    assert_eq!(settings, ["scripted/other", "ask", "read_only"]);
    assert!(session.only("session.created").text("directory").ends_with("/inner"));
}

#[test]
fn in_a_worktree_the_users_files_stay_as_they_are() {
    let world = World::new();
    world.model.script("Write", [write_file("note", "apart\n"), say("Written.")]);
    let screen = Screen::open(&world, "--worktree");

    screen.enter("Write");

    screen.answers("The work is committed");
    let id = world.session("Write").id;
    assert_eq!(world.sh(format!("git show stell/{id}:note")), "apart\n");
    assert!(!world.exists("note"));
    screen.press("C-d");
    screen.shows("status=0");
    screen.enter("clear");
    screen.loses("Written.");
    screen.stell("resume");
    screen.answers("Written.");
}
