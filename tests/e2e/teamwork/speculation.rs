//! Starting a task on work that is still being checked.

use stell_proto::v1::RunCommandRequest;
use stell_proto::v1::command_service_client::CommandServiceClient;

use super::*;
use crate::daemon::client::{Client, caller, rpc};

/// `copy` depends on `base`, whose check is held until `copy` has answered.
fn speculate(world: &World, base: &[&str]) {
    world.set("agents.speculate", true);
    let verify = format!("{}; grep -q right base", until_go(world));
    let base = base.iter().flat_map(|text| [write_file("base", text), say("Done.")]);
    let jobs = [
        job(world, "base", json!({ "verify": verify }), base),
        job(world, "copy", json!({ "depends_on": ["base"] }), [shell("cp base copy")]),
    ];
    let run = start(world, jobs);
    wait_until("the speculation's answer", || {
        session_of(world, "copy").all("model.completed").len() == 2
    });
    assert!(!world.exists("base") && !world.exists("copy"));
    go(world);
    run.wait().success();
    assert_eq!(world.sh("ls ~/.stell/worktrees"), "");
}

#[test]
fn a_speculation_is_kept_if_the_work_under_it_passes() {
    let world = World::new();

    speculate(&world, &["right"]);

    assert_ended(&world, "copy", "merged unknown");
    assert_eq!(world.read("copy"), "right");
}

#[test]
fn a_speculation_is_thrown_away_and_restarted_if_the_work_under_it_is_repaired() {
    let world = World::new();

    speculate(&world, &["wrong", "right"]);

    assert_eq!(ends(&world, "copy"), ["discarded", "merged unknown"]);
    assert_eq!(world.sh("cat copy; git branch --list 'stell/*'"), "right");
}

#[test]
fn a_speculation_that_is_thrown_away_counts_in_the_cost() {
    let world = World::new();
    speculate(&world, &["wrong", "right"]);
    let (client, session) = (Client::connect(&world), world.session("parent").id);

    let (caller, line) = (caller(&world), "/cost".into());
    let request = RunCommandRequest { session, caller, line, overrides: None };
    let report = rpc!(client, CommandServiceClient.run_command(request)).unwrap();

    assert_contains(report.output, "- agents: 4\n");
}

#[test]
fn a_speculation_on_work_that_never_passes_is_blocked() {
    let world = World::new();
    world.set("agents.repairs", 0);

    speculate(&world, &["wrong"]);

    assert_eq!(ends(&world, "copy"), ["discarded", "skipped blocked"]);
    assert_eq!(world.sh("git status --short"), "");
}

#[test]
fn a_speculation_that_is_restarted_gets_its_mail_again() {
    let (world, gate) = (World::new(), Gate::new());
    world.set("agents.speculate", true);
    let verify = format!("{}; test -e right", until_go(&world));
    let base = [write_file("wrong", ""), say("Done."), write_file("right", "")];
    let jobs = [
        job(&world, "base", json!({ "verify": verify, "background": true }), base),
        job(&world, "copy", json!({ "depends_on": ["base"], "background": true }), []),
    ];
    let mail = call("send_message", json!({ "to": "copy", "text": "Mind the gap." }));
    lead(&world, [graph(jobs), mail.held(&gate)]);
    world.model.improvise("<copy>", |_| say("Done."));
    let run = world.stell(["exec", "parent"]).start();
    session_of(&world, "copy");
    gate.open();
    world.session("parent").wait_for("mail.delivered");

    go(&world);

    run.wait().success();
    assert_eq!(ends(&world, "copy"), ["discarded", "unchanged unknown"]);
    assert_eq!(heard(&world, "<copy>").matches("Mind the gap.").count(), 1);
}
