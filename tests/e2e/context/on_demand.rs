//! `stell compact`, which changes nothing about a session but the length of its conversation.

use super::compaction::{PROMPT, assert_counted, talker};
use super::puppet::{Puppet, ROOMY, words};
use crate::harness::*;

#[test]
fn compacting_keeps_the_sessions_model_mode_and_sandbox() {
    let world = World::new();
    let puppet = Puppet::start(&world, ROOMY, |_| words("Words."));
    let flags = ["--model", "scripted/other", "--mode", "plan", "--sandbox", "read-only"];
    world.stell(["exec", "Think"]).args(flags).run().success();
    let session = world.session("Think");

    world.stell(["compact", &session.id]).run().success();

    let turns = session.all("turn.started");
    for setting in ["model", "mode", "sandbox"] {
        assert_eq!(turns[1].text(setting), turns[0].text(setting));
    }
    let aside = puppet.heard().pop().unwrap();
    assert!(aside.is_aside && aside.json()["model"] == "other");
    assert_lacks(format!("{:?}", session.all("user.message")), "Plan mode is over");
}

#[test]
fn a_turn_that_has_stopped_can_be_compacted_and_then_resumed() {
    let world = World::new();
    let puppet = Puppet::start(&world, ROOMY, talker("THE SUMMARY"));
    world.stell(["exec", "--max-steps", "20", PROMPT]).run().exits(3);
    let id = world.session(PROMPT).id;

    assert_contains(world.stell(["compact", &id]).run().success().stdout, "Compacted");
    assert_eq!(world.stell(["resume", &id]).run().success().stdout, "Counted.\n");

    assert_counted(&world);
    let last = puppet.heard().pop().unwrap().body;
    assert_contains(&last, PROMPT);
    assert_contains(&last, "THE SUMMARY");
}
