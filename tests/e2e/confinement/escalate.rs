//! One approved command outside the sandbox.

use super::*;
use crate::permissions::{Detached, escalate};

in_every_sandbox!(an_approved_command_leaves_the_sandbox_and_the_next_does_not);

fn an_approved_command_leaves_the_sandbox_and_the_next_does_not(world: World) {
    let server = Server::start();
    let line = format!("touch ~/approved .envrc && {} && env", server.fetch_directly());
    world.model.script("install", [escalate(&line), shell("touch ~/next")]);
    let run = Detached::start(&world, "install");

    let question = run.question();
    assert_eq!(question.text("subject"), line);
    assert_contains(question.text("reason"), "it needs more");
    assert!(!world.exists("../approved"));
    run.answer(["approve"]);
    run.finish();

    assert!(world.exists("../approved") && world.exists(".envrc") && !world.exists("../next"));
    assert_contains(world.model.told("install", 0), Server::PAGE);
    assert_lacks(world.model.told("install", 0), KEY);
}

#[test]
fn a_denied_command_does_not_run_in_the_sandbox_either() {
    let world = World::new();
    world.model.script("install", [escalate("touch inside ~/outside")]);
    let run = Detached::start(&world, "install");

    run.answer(["deny"]);
    run.finish();

    assert!(!world.exists("inside") && !world.exists("../outside"));
    assert_contains(world.model.told("install", 0), "The user said no");
}

#[test]
fn bypass_refuses_without_asking() {
    let world = World::new();
    world.set("mode", "bypass");
    world.model.script("install", [escalate("touch ~/outside")]);

    Detached::start(&world, "install").finish();

    assert!(!world.exists("../outside"));
    assert_contains(world.model.told("install", 0), "bypass mode refuses");
}

#[test]
fn a_rule_lets_out_the_command_that_it_names_and_no_companion() {
    let world = World::new();
    world.set("permissions.allow", ["escalate(mkdir *)"]);

    told(&world, [escalate("mkdir ../alone"), escalate("mkdir ../joined && touch ../companion")]);

    assert!(world.exists("../alone"));
    assert!(!world.exists("../joined") && !world.exists("../companion"));
}
