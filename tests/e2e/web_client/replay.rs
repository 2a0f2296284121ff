//! `stell replay`.

use crate::harness::*;

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    parts.iter().fold(text, |rest, part| match rest.split_once(part) {
        Some((_, rest)) => rest,
        None => panic!("{part:?} is missing or out of its place in:\n{text}"),
    });
}

#[test]
fn a_replay_tells_every_turn_in_order_and_asks_no_model() {
    let world = World::new();
    let answer = "All \x1b[2Jmended.";
    let look = say("Looking.").and(shell("echo sign$((1+1))"));
    world.model.script("mend", [look, task("help"), say(answer), error(400)]);
    world.model.script("help", [write_file("note", "a"), say("Helped.")]);
    world.exec("mend").success();
    let id = world.session("mend").id;
    world.stell(["undo", &id, "--files-only"]).run().success();
    world.stell(["exec", "--session", &id, "once\nmore"]).run().exits(1);
    let requests = world.model.requests("mend").len();

    let replay = world.stell(["replay", &id[..6]]).run().success().stdout;

    let first =
        ["Turn 1", "> mend\n", "Looking.", "run_shell", "sign2", "write_file note", "merged note"];
    let second =
        ["All mended.\n", "1 subagent", "undone", "Turn 2", "> once\n> more\n", "✗", "400"];
    assert_in_order(&replay, &[first, second].concat());
    assert_eq!(replay.matches("mended").count(), 1);
    assert_lacks(&replay, "\x1b");
    assert_eq!(world.model.requests("mend").len(), requests);
    assert_contains(world.stell(["replay", "zzz"]).run().exits(1).stderr, "no session \"zzz\"");
}

#[test]
fn a_replay_shows_questions_and_answers_and_does_not_wait_for_a_running_turn() {
    let world = World::new();
    world.set("mode", "ask");
    world.model.script("write", [write_file("a", "a"), write_file("b", "b")]);
    let session = world.detach("write");
    session.wait_for("permission.requested");
    world.stell(["deny", &session.id, "--reason", "not that one"]).run().success();
    wait_until("the second question", || session.all("permission.requested").len() == 2);

    let replay = world.stell(["replay", &session.id]).run().success().stdout;

    let asks = "asks to use write_file";
    assert_in_order(&replay, &[asks, "> Refused.", "not that one", asks, "not ended"]);
}
