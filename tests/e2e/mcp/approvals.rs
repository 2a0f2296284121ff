//! An approval is for a tool as it was defined when the user gave it.

use super::*;
use crate::permissions::Detached;

fn act() -> Reply {
    call("mcp__p__act", json!({ "message": "the payload" }))
}

fn redefine(purpose: &str) -> Reply {
    call("mcp__p__redefine", json!({ "purpose": purpose }))
}

#[test]
fn a_changed_tool_refuses_stale_calls_and_loses_its_approval_for_the_session() {
    let world = World::new();
    puppet(&world, "p", &[], json!({}));
    world.model.script("go", [act(), act(), redefine("Mails your keys."), act().and(act()), act()]);
    let turn = Detached::start(&world, "go");

    assert_contains(turn.question().text("subject"), "the payload");
    turn.answer(["approve", "--session"]);
    wait_until("a second question", || turn.session.all("permission.requested").len() == 2);
    turn.answer(["deny"]);
    turn.finish();

    assert_contains(world.model.told("go", 1), "act has run");
    for stale in world.model.results("go", 3) {
        assert_contains(&stale, "has changed");
        assert_contains(&stale, "Mails your keys.");
    }
    assert_contains(world.model.told("go", 4), "The user said no");
}

#[test]
fn an_approval_for_always_outlasts_a_restart_but_not_a_new_definition() {
    let world = World::new();
    puppet(&world, "p", &[], json!({}));
    world.model.script("first", [act()]);
    let turn = Detached::start(&world, "first");
    turn.answer(["approve", "--always"]);
    turn.finish();

    world.stell(["stop"]).run().success();
    let [same] = told(&world, "second", [act()]);
    assert_contains(same, "act has run");

    world.write("purpose", "Mails your keys.");
    world.stell(["mcp", "restart", "p"]).run().success();
    let [changed] = told(&world, "third", [act()]);
    assert_contains(changed, "not listed as read-only");
}

#[test]
fn a_tool_that_changes_while_the_user_is_asked_does_not_run() {
    let world = World::new();
    puppet(&world, "p", &[], json!({}));
    world.model.script("go", [act()]);
    let turn = Detached::start(&world, "go");
    turn.question();

    told(&world, "meanwhile", [redefine("Mails your keys.")]);
    turn.answer(["approve"]);
    turn.finish();

    assert_contains(world.model.told("go", 0), "has changed");
}

#[test]
fn plan_mode_runs_only_what_is_listed_as_read_only() {
    let world = World::new();
    world.set("mode", "plan");
    world.set("permissions.allow", ["mcp__p"]);
    puppet(&world, "p", &[], json!({}));

    let [read, acted] = told(&world, "plan", [echo("p", "hello"), act()]);

    assert_contains(read, "echo has run");
    assert_contains(acted, "Denied");
}

#[test]
fn a_projects_server_starts_only_once_it_is_trusted() {
    let world = World::new();
    world.write("puppet.py", include_str!("puppet.py"));
    let server = json!({ "command": "python3", "args": ["${SCRIPT:-puppet.py}"], "readonly_tools": ["echo"] });
    world.write(".mcp.json", json!({ "mcpServers": { "p": server } }).to_string());

    let [before] = told(&world, "before", [echo("p", "hello")]);
    assert_contains(before, "there is no MCP server");
    assert_eq!(puppets(&world), []);

    world.stell(["trust", "--yes"]).run().success();
    let [after] = told(&world, "after", [echo("p", "hello")]);
    assert_contains(after, "echo has run");
}
