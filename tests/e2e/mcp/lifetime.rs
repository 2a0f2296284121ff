//! Servers that are noisy, slow, hung or dead, and when their processes end.

use super::*;

fn logs(world: &World, name: &str) -> String {
    world.stell(["mcp", "logs", name]).run().success().stdout
}

#[test]
fn noise_and_a_flood_of_stderr_stop_nothing_and_are_kept_in_bounds() {
    let world = World::new();
    puppet(&world, "noisy", &["noisy"], json!({}));
    puppet(&world, "flood", &["flood"], json!({}));

    let [noisy, flood] = told(&world, "go", [echo("noisy", "one"), echo("flood", "two")]);

    assert_contains(noisy, "has run: one");
    assert_contains(flood, "has run: two");
    assert_contains(logs(&world, "noisy"), "Working hard");
    wait_until("a full log", || !logs(&world, "flood").contains("[stell] starting"));
    assert!(logs(&world, "flood").len() < 200_000);
}

#[test]
fn a_slow_start_holds_up_only_what_needs_that_server() {
    let world = World::new();
    puppet(&world, "slow", &["awaits=signal"], json!({}));
    puppet(&world, "quick", &[], json!({}));
    let search = call("tool_search", json!({ "query": "mcp__slow__act" }));
    world
        .model
        .script("go", [shell("echo mine"), echo("quick", "one"), search, echo("slow", "two")]);

    let session = world.detach("go");
    wait_until("the search", || session.all("tool.started").len() == 3);
    let servers = world.stell(["mcp", "list", "--json", "--no-start"]).run().success().rows();
    let slow = servers.iter().find(|server| server["name"] == "slow").unwrap();
    assert_eq!(slow["state"], "starting");
    world.write("signal", "");
    session.wait_for("turn.completed");

    assert_contains(world.model.told("go", 2), "## mcp__slow__act");
    assert_contains(world.model.told("go", 3), "has run: two");
}

#[test]
fn a_server_that_does_not_start_is_reported_with_its_last_words() {
    let world = World::new();
    puppet(&world, "crashes", &["crash"], json!({}));
    puppet(&world, "stuck", &["awaits=never"], json!({ "start_timeout_s": 1 }));
    puppet(&world, "unset", &["${NO_SUCH_THING}"], json!({}));
    declare(&world, "absent", json!({ "command": "no-such-program" }));

    let steps = ["crashes", "stuck", "unset", "absent"].map(|server| echo(server, "hello"));
    let [crashes, stuck, unset, absent] = told(&world, "go", steps);

    assert_contains(crashes, "the database is missing");
    assert_contains(stuck, "has not answered in 1s");
    assert_contains(unset, "NO_SUCH_THING, which is not set");
    assert_contains(absent, "no-such-program");
    let warnings = world.session("go").all("session.warning");
    assert_contains(format!("{warnings:?}"), "the database is missing");
    assert_eq!(puppets(&world), []);
    world.stell(["stop"]).run().success();
    assert_contains(logs(&world, "crashes"), "the database is missing");
}

#[test]
fn a_server_that_dies_of_the_new_greeting_gets_the_old_one() {
    let world = World::new();
    puppet(&world, "p", &["strict"], json!({}));
    assert_eq!(start_all(&world)[0]["protocol"], "2025-06-18");

    world.stell(["mcp", "restart", "p"]).run().success();

    assert_eq!(logs(&world, "p").matches("heard server/discover").count(), 1);
}

#[test]
fn after_a_death_or_a_timeout_the_next_call_works() {
    let world = World::new();
    puppet(&world, "p", &[], json!({ "call_timeout_s": 2 }));
    let [die, hang] = ["mcp__p__die", "mcp__p__hang"].map(|tool| call(tool, json!({})));

    let [died, second, hung, last] =
        told(&world, "go", [die, echo("p", "one"), hang, echo("p", "two")]);

    assert_contains(&died, "exit status: 3");
    assert_contains(&died, "out of cheese");
    assert_contains(second, "has run: one");
    assert_contains(hung, "call_timeout_s");
    assert_contains(last, "has run: two");
    assert_eq!(logs(&world, "p").matches("heard tools/call die").count(), 1);
}

#[test]
fn cancelling_a_turn_cancels_its_call_and_leaves_the_server() {
    let world = World::new();
    puppet(&world, "p", &[], json!({}));
    world.model.script("go", [call("mcp__p__hang", json!({}))]);
    let session = world.detach("go");
    wait_until("the call", || logs(&world, "p").contains("heard tools/call hang"));

    world.stell(["cancel", &session.id]).run().success();

    wait_until("the cancellation", || logs(&world, "p").contains("heard notifications/cancelled"));
    assert_eq!(puppets(&world).len(), 1);
}

#[test]
fn twenty_subagents_share_one_process_which_ends_with_the_supervisor() {
    let world = World::new();
    puppet(&world, "p", &[], json!({}));
    start_all(&world);
    let (server, count) = (puppets(&world), world.processes().len());
    world.model.script("child", [echo("p", "hello")]);

    told(&world, "parent", [tasks((0..20).map(|number| format!("child {number}")))]);

    assert_eq!(logs(&world, "p").matches("heard tools/call echo").count(), 20);
    wait_until("the old count of processes", || world.processes().len() == count);
    assert_eq!((puppets(&world), server.len()), (server, 1));
    world.stell(["stop"]).run().success();
    wait_until("the end of all processes", || world.processes().is_empty());
    assert_contains(logs(&world, "p"), "goodbye");
}

#[test]
fn an_idle_server_ends_and_comes_back_when_it_is_needed() {
    let world = World::new();
    puppet(&world, "p", &[], json!({ "idle_timeout_s": 1 }));
    assert_eq!(start_all(&world)[0]["state"], "ready");

    wait_until("the end of the server", || puppets(&world).is_empty());

    let [echoed] = told(&world, "go", [echo("p", "hello")]);
    assert_contains(echoed, "has run: hello");
}
