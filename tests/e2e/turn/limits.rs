//! `--max-steps` and `--max-tokens`.

use std::iter;

use crate::harness::*;

/// Five steps with a command each, and a sixth with the answer.
fn world_with_six_steps() -> World {
    let world = World::new();
    world.model.script("toil", iter::repeat_n(shell("printf . >>steps"), 5));
    world
}

#[test]
fn max_steps_ends_the_turn_with_status_3_and_resume_goes_on() {
    let world = world_with_six_steps();

    let run = world.stell(["exec", "--max-steps", "2", "toil"]).run().exits(3);

    assert_contains(run.stderr, "steps");
    assert_eq!(world.model.requests("toil").len(), 2);
    assert_eq!(world.session("toil").only("turn.failed").text("cause"), "limit");

    world.stell(["resume"]).run().success();
    assert_eq!(world.read("steps"), ".....");
}

#[test]
fn a_turn_that_just_fits_its_limits_succeeds() {
    let world = world_with_six_steps();
    let tokens = (6 * TOKENS_PER_REPLY).to_string();

    world.stell(["exec", "--max-steps", "6", "--max-tokens", &tokens, "toil"]).run().success();
}

#[test]
fn max_tokens_counts_input_and_output() {
    let world = world_with_six_steps();
    let tokens = (3 * TOKENS_PER_REPLY - 1).to_string();

    let run = world.stell(["exec", "--max-tokens", &tokens, "toil"]).run().exits(3);

    assert_contains(run.stderr, "tokens");
    assert_eq!(world.model.requests("toil").len(), 3);
}

#[test]
fn max_tokens_counts_what_subagents_use() {
    let world = world_with_six_steps();
    world.model.script("lead", [task("toil")]);
    let tokens = (3 * TOKENS_PER_REPLY - 1).to_string();

    world.stell(["exec", "--max-tokens", &tokens, "lead"]).run().exits(3);

    assert_eq!(world.model.requests("lead").len(), 1);
    assert_eq!(world.model.requests("toil").len(), 2);
}

#[test]
fn a_limit_holds_for_one_turn_only() {
    let world = world_with_six_steps();
    world.stell(["exec", "--max-steps", "1", "toil"]).run().exits(3);

    world.stell(["exec", "--session", &world.session("toil").id, "go on"]).run().success();

    assert_eq!(world.read("steps"), ".....");
}
