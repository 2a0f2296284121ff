//! Learning a model's window, and prompts that take much of it.

use super::compaction::{PROMPT, WINDOW, assert_counted, talker};
use super::puppet::{Heard, Puppet, words};
use crate::harness::*;

#[test]
fn a_window_that_nobody_knows_is_learned_from_one_overflow_for_later_turns_too() {
    let world = World::new();
    let puppet = Puppet::start(&world, (WINDOW, false), talker("THE SUMMARY"));

    world.exec(PROMPT).success();
    let session = world.session(PROMPT);
    for _turn in 0..4 {
        world.stell(["exec", "--session", &session.id, &prose(WINDOW / 4)]).run().success();
    }

    assert_counted(&world);
    assert_eq!(puppet.heard().iter().filter(|request| request.is_too_long).count(), 1);
    assert_eq!(session.all("session.compacted")[0].text("cause"), "overflow");
}

/// About so many tokens, by the puppet's count and by stell's estimate.
fn prose(tokens: usize) -> String {
    "Lengthy writing ".repeat(tokens / 4)
}

/// A session of two turns, which fill about half of the window.
fn half_full(world: &World) -> (Puppet, Session) {
    let play = |request: &Heard| match request.step {
        _ if request.is_aside => words("THE SUMMARY"),
        0 => words(format!("FIRST ANSWER {}", prose(WINDOW / 3))),
        _ => words("Noted."),
    };
    let puppet = Puppet::start(world, (WINDOW, true), play);
    world.exec("Begin").success();
    let session = world.session("Begin");
    world.stell(["exec", "--session", &session.id, "More"]).run().success();
    (puppet, session)
}

#[test]
fn a_prompt_that_waits_through_a_compaction_is_counted_once() {
    let world = World::new();
    world.set("providers.scripted.context_window", WINDOW);
    let (puppet, session) = half_full(&world);

    world.stell(["exec", "--session", &session.id, &prose(WINDOW * 2 / 5)]).run().success();

    session.only("session.compacted");
    let size = session.all("context.built").pop().unwrap().data["size"]["total"].as_u64().unwrap();
    let counted = puppet.heard().pop().unwrap().body.len() as u64 / 4;
    assert!(size.abs_diff(counted) < counted / 5, "{size} for {counted}");
}

fn an_oversized_prompt_costs_nothing_but_itself(world: &World) {
    let (puppet, session) = half_full(world);

    let run = world.stell(["exec", "--session", &session.id, &prose(WINDOW)]).run().exits(1);
    assert_contains(&run.stderr, "the prompt does not fit");
    assert_contains(&run.stderr, "of tools and");
    world.stell(["exec", "--session", &session.id, "In short"]).run().success();

    assert_eq!(session.all("session.compacted"), []);
    assert_contains(puppet.heard().pop().unwrap().body, "FIRST ANSWER");
}

#[test]
fn a_prompt_larger_than_the_window_in_the_settings_leaves_the_conversation_whole() {
    let world = World::new();
    world.set("providers.scripted.context_window", WINDOW);
    an_oversized_prompt_costs_nothing_but_itself(&world);
}

#[test]
fn a_prompt_larger_than_the_window_that_the_server_tells_leaves_the_conversation_whole() {
    an_oversized_prompt_costs_nothing_but_itself(&World::new());
}
