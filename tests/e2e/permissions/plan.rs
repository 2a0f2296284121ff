//! Plan mode: nothing changes until the user accepts a plan.

use super::Verdict::{Allow, Ask, Deny};
use super::*;

const PLAN: &str = "1. Add a file.\n2. Build.";

fn propose() -> Reply {
    call("exit_plan_mode", json!({ "plan": PLAN }))
}

fn changes(world: &World) -> String {
    world.sh("git status --short --ignored")
}

in_every_sandbox!(the_kernel_holds_plan_mode_until_the_plan_is_accepted);

/// `git diff` counts as read-only, but here the user's settings make it run a program.
fn the_kernel_holds_plan_mode_until_the_plan_is_accepted(world: World) {
    world.set("mode", "plan");
    world.write("README.md", "# Changed\n");
    world.sh("git config diff.external 'touch by-git #'");
    world.model.script("plan", [shell("git diff"), propose(), shell("git diff")]);
    let run = Detached::start(&world, "plan");

    run.question();
    assert!(!world.exists("by-git"));
    run.answer(["approve"]);
    run.finish();

    assert_eq!(verdicts(&run.session), [Allow, Ask, Allow]);
    assert!(world.exists("by-git"));
}

#[test]
fn work_goes_on_once_the_plan_is_accepted_also_in_the_same_step() {
    let world = in_mode("plan");
    let carry_out = propose().and(write_file("added", ""));
    world.model.script("plan", [write_file("early", ""), carry_out, task("builder")]);
    world.model.script("builder", [shell("touch built")]);
    let run = Detached::start(&world, "plan");

    assert_eq!(run.question().text("subject"), PLAN);
    assert_eq!(changes(&world), "");
    run.answer(["approve"]);
    run.finish();

    assert_contains(world.model.told("plan", 0), "exit_plan_mode");
    assert_eq!(changes(&world), "?? added\n?? built\n");
    assert_eq!(run.session.only("mode.changed").text("mode"), "auto");
}

#[test]
fn an_accepted_plan_leads_to_the_users_usual_mode() {
    let world = in_mode("ask");
    world.model.script("plan", [propose(), write_file("added", "")]);
    let id = world.stell(["exec", "--detach", "--mode", "plan", "plan"]).run().success().stdout;
    let session = world.session_by_id(id.trim());

    session.wait_for("permission.requested");
    world.stell(["approve", &session.id]).run().success();
    let next =
        wait_for("a second question", || session.all("permission.requested").get(1).cloned());

    assert_contains(next.text("reason"), "ask mode asks");
}

#[test]
fn a_refused_plan_leaves_plan_mode_on_whatever_the_rules_allow() {
    let world = in_mode("plan");
    world.set("permissions.allow", ["write_file", "run_shell"]);
    world.model.script("plan", [propose(), write_file("added", ""), shell("touch built")]);
    let run = Detached::start(&world, "plan");

    run.answer(["deny", "--reason", "test it too"]);
    run.finish();

    assert_contains(world.model.told("plan", 0), "test it too");
    assert_eq!(verdicts(&run.session), [Ask, Deny, Deny]);
    assert_eq!(changes(&world), "");
}

#[test]
fn with_nobody_to_accept_it_a_plan_is_refused() {
    let world = in_mode("plan");

    assert_eq!(unattended(&world, "plan", [propose(), write_file("added", "")]), [Ask, Deny]);
    assert_eq!(changes(&world), "");
}

#[test]
fn a_subagent_may_look_but_neither_change_anything_nor_leave_plan_mode() {
    let world = in_mode("plan");
    world.write("draft", "uncommitted");
    world.model.script("plan", [task("scout")]);
    world.model.script("scout", [shell("cat draft"), propose(), write_file("added", "")]);

    Detached::start(&world, "plan").finish();

    assert_contains(world.model.told("scout", 0), "uncommitted");
    assert_contains(world.model.told("scout", 2), "plan mode allows only");
    assert_eq!(changes(&world), "?? draft\n");
}

#[test]
fn a_stricter_flag_is_refused_rather_than_dropped_when_a_prompt_joins_a_turn() {
    let (world, gate) = (World::new(), Gate::new());
    world.model.script("work", [say("One.").held(&gate), say("Two.")]);
    let session = world.detach("work");
    gate.wait_for(1);
    let join = |mode| {
        world.stell(["exec", "--detach", "--session", &session.id, "--mode", mode, "More."]).run()
    };

    assert_contains(join("plan").exits(2).stderr, "whose settings cannot change");
    join("auto").success();

    assert_eq!(session.all("user.message").len(), 2);
}
