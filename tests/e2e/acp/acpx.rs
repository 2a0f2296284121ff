//! A real client: `acpx`, which is built on the protocol's TypeScript SDK.

use std::process::Command;

use nix::sys::signal::Signal;

use super::editor::parse;
use super::*;

fn acpx(world: &World, flags: &[&str], prompt: &str) -> Command {
    let agent = format!("{} acp --mode ask", world.root().join("stell").display());
    let mut command = world.command(test_tool("node"));
    command.arg(test_tool("acpx")).args(["--agent", &agent]).args(flags).args(["exec", prompt]);
    command
}

#[test]
fn it_sees_a_tool_call_and_allows_or_denies_another() {
    let world = World::new();
    let read = call("read_file", json!({ "path": "README.md" }));
    world.model.script("work", [read, shell("touch made"), say("That is all.")]);

    let denied = acpx(&world, &["--deny-all"], "work").run().printed();
    assert_contains(world.model.told("work", 1), "The user said no.");
    assert!(!world.exists("made"), "{denied:?}");

    let allowed = acpx(&world, &["--approve-all"], "work").run().success();
    assert!(world.exists("made"));
    for shown in ["Read README.md", "# A project", "touch made", "That is all.", "end_turn"] {
        assert_contains(&allowed.stdout, shown);
    }
}

#[test]
fn ctrl_c_in_it_cancels_the_turn() {
    let world = World::new();
    world.model.script("wait", [shell("touch begun; sleep 600")]);
    let client = acpx(&world, &["--approve-all", "--format", "json"], "wait").start();
    wait_until("the command", || world.exists("begun"));

    signal(client.pid(), Signal::SIGINT);

    let messages = parse(&client.wait().printed().stdout);
    assert!(messages.iter().any(|it| it["method"] == "session/cancel"), "{messages:#?}");
    assert_eq!(world.session("wait").wait_for("turn.failed").text("cause"), "cancelled");
}
