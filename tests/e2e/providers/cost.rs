//! What a run costs, and the limit on it.

use crate::harness::*;

/// Each scripted reply, of 90 tokens in and 10 out, then costs 0.25.
fn priced() -> World {
    let world = World::new();
    world.set("providers.scripted.prices.model.input", 2500);
    world.set("providers.scripted.prices.model.output", 2500);
    world
}

#[test]
fn the_closing_line_has_the_cost_of_all_agents_and_the_list_that_of_each() {
    let world = priced();
    world.model.script("lead", [task("help")]);
    world.model.script("help", []);

    assert_contains(world.exec("lead").success().stderr, "cost 0.7500");

    let sessions = world.stell(["sessions", "--json"]).run().success().rows();
    assert_eq!(Vec::from_iter(sessions.iter().map(|session| &session["cost"])), [0.25, 0.5]);
    assert_contains(world.stell(["sessions"]).run().success().stdout, "0.5000");
}

#[test]
fn without_a_price_the_cost_is_unknown_and_cannot_be_limited() {
    let world = World::new();
    world.model.script("greet", []);

    assert_contains(world.exec("greet").success().stderr, "cost unknown");

    assert_contains(world.stell(["sessions"]).run().success().stdout, "unknown");
    assert_eq!(world.stell(["sessions", "--json"]).run().success().rows()[0]["cost"], Value::Null);
    let limited = world.stell(["exec", "--max-cost", "1", "greet"]).run().exits(2);
    assert_contains(limited.stderr, "providers.scripted.prices");
    assert_eq!(world.model.requests("greet").len(), 1);
}

#[test]
fn a_turn_stops_at_its_limit_on_cost_and_can_be_resumed() {
    let world = priced();
    world.model.script("work", [1, 2, 3].map(|step| shell(format!("echo {step} >>steps"))));

    let run = world.stell(["exec", "--max-cost", "0.4", "work"]).run().exits(3);

    assert_contains(run.stderr, "cost 0.5000");
    assert_eq!(world.read("steps"), "1\n2\n");
    world.stell(["resume", "--max-cost", "5"]).run().success();
    assert_eq!(world.read("steps"), "1\n2\n3\n");
}
