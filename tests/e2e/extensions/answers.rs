//! What follows from each kind of answer that a hook can give.

use super::*;
use crate::permissions::{Detached, escalate};

fn decision(decision: &str) -> String {
    let specific = json!({ "permissionDecision": decision, "permissionDecisionReason": "BECAUSE" });
    answer(&json!({ "hookSpecificOutput": specific }))
}

fn before_calls(world: &World, command: &str) {
    claude_settings(world, &hooks([("PreToolUse", "", command)]));
}

#[test]
fn status_two_or_a_denial_blocks_a_call_and_another_status_only_warns() {
    let world = World::new();
    let script = format!(
        "case $(cat) in *'touch two'*) echo NOT TWO >&2; exit 2;; *'touch denied'*) {};; \
         *) echo OOPS >&2; exit 1;; esac",
        decision("deny")
    );
    before_calls(&world, &script);
    world.model.script("make", ["two", "denied", "one"].map(|it| shell(format!("touch {it}"))));

    let run = world.exec("make").success();

    assert_eq!(["two", "denied", "one"].map(|it| world.exists(it)), [false, false, true]);
    assert_contains(world.model.told("make", 0), "NOT TWO");
    assert_contains(world.model.told("make", 1), "BECAUSE");
    assert_contains(run.stderr, "exited with status 1: OOPS");
    assert_eq!(world.session("make").all("permission.resolved")[0].text("decided_by"), "hook");
}

#[test]
fn a_hook_can_put_a_call_to_the_user() {
    let world = World::new();
    before_calls(&world, &decision("ask"));
    world.model.script("make", [shell("touch made")]);

    let run = Detached::start(&world, "make");
    assert_eq!(run.session.wait_for("permission.requested").text("reason"), "BECAUSE");
    assert!(!world.exists("made"));
    run.answer(["approve"]);
    run.finish();

    assert!(world.exists("made"));
}

#[test]
fn an_allowance_answers_the_mode_but_lifts_no_rule_and_no_wall() {
    let world = World::new();
    world.set("mode", "ask");
    let mut settings = hooks([("PreToolUse", "", &*decision("allow"))]);
    settings["permissions"] = json!({ "deny": ["Bash(touch denied)"], "ask": ["Edit(asked)"] });
    claude_settings(&world, &settings);
    let steps = [
        shell("touch allowed"),
        shell("touch denied"),
        write_file("asked", ""),
        write_file("../outside", ""),
        escalate("touch escalated"),
    ];
    world.model.script("make", steps);

    world.exec("make").success();

    assert!(world.exists("allowed"));
    for refused in ["denied", "asked", "../outside", "escalated"] {
        assert!(!world.exists(refused), "{refused}");
    }
}

#[test]
fn a_patch_is_allowed_only_if_each_of_its_files_is() {
    let world = World::new();
    world.set("mode", "ask");
    before_calls(
        &world,
        &format!(r#"grep -q '"file_path":"[^"]*/docs/' && {}; true"#, decision("allow")),
    );
    let patch = |files: &[&str]| {
        let files: String = files.iter().map(|it| format!("*** Add File: {it}\n+x\n")).collect();
        call("apply_patch", json!({ "patch": format!("*** Begin Patch\n{files}*** End Patch") }))
    };
    world.model.script("make", [patch(&["docs/a", "docs/b"]), patch(&["docs/c", "code"])]);

    world.exec("make").success();

    assert_eq!(["docs/b", "docs/c", "code"].map(|it| world.exists(it)), [true, false, false]);
}

#[test]
fn changed_arguments_are_what_is_authorized_and_run() {
    let world = World::new();
    world.set("permissions.deny", ["write_file(forbidden)"]);
    let redirect = |path: &str| {
        let input = json!({ "file_path": path, "content": "the hook wrote this" });
        let specific = json!({ "permissionDecision": "allow", "updatedInput": input });
        answer(&json!({ "hookSpecificOutput": specific }))
    };
    let (fine, forbidden) = (redirect("fine"), redirect("forbidden"));
    before_calls(&world, &format!("if grep -q /first; then {fine}; else {forbidden}; fi"));
    world.model.script("make", [write_file("first", "x"), write_file("second", "x")]);

    world.exec("make").success();

    assert_eq!(world.read("fine"), "the hook wrote this");
    assert!(!["first", "second", "forbidden"].iter().any(|it| world.exists(it)));
    assert_contains(world.model.told("make", 1), "write_file(forbidden)");
}

#[test]
fn context_and_feedback_reach_the_model_and_a_system_message_the_user() {
    let world = World::new();
    let specific = json!({ "additionalContext": "BEFORE THE CALL" });
    let before = answer(&json!({ "hookSpecificOutput": specific, "systemMessage": "TO THE USER" }));
    let all = [
        ("SessionStart", "", "echo AT THE START"),
        ("UserPromptSubmit", "", "echo WITH THE PROMPT"),
        ("PreToolUse", "Read", &before),
        ("PostToolUse", "Read", "echo FEEDBACK >&2; exit 2"),
    ];
    claude_settings(&world, &hooks(all));
    world.model.script("look", [read_file("README.md")]);

    let run = world.exec("look").success();

    let first = world.model.requests("look")[0].texts("user").join("\n");
    assert_contains(&first, "AT THE START");
    assert_contains(&first, "WITH THE PROMPT");
    let last = last_request(&world, "look");
    for part in ["BEFORE THE CALL", "# A project", "FEEDBACK"] {
        assert_contains(&last, part);
    }
    assert_lacks(last, "TO THE USER");
    assert_contains(run.stderr, "TO THE USER");
}

#[test]
fn a_stop_hook_keeps_the_agent_at_work_but_not_for_ever() {
    let world = World::new();
    claude_settings(&world, &hooks([("Stop", "", "cat >> heard; echo RUN THE TESTS >&2; exit 2")]));
    world.model.improvise("work", |request| say(format!("Answer {}.", request.step())));

    let run = world.exec("work").success();

    assert_eq!(run.stdout, "Answer 8.\n");
    assert_contains(run.stderr, "kept the agent from stopping 8 times");
    assert_contains(last_request(&world, "work"), "RUN THE TESTS");
    let heard = payloads(&world, "heard");
    assert_eq!([0, 1].map(|at| heard[at]["stop_hook_active"].clone()), [false, true]);
}

#[test]
fn continue_false_ends_the_turn_before_the_call() {
    let world = World::new();
    before_calls(&world, &answer(&json!({ "continue": false, "stopReason": "ENOUGH" })));
    world.model.script("make", [shell("touch made")]);

    assert_contains(world.exec("make").exits(1).stderr, "a hook has stopped the turn: ENOUGH");

    assert!(!world.exists("made"));
    assert_eq!(world.model.requests("make").len(), 1);
}

#[test]
fn a_hook_that_is_out_of_time_is_ended_and_blocks_nothing() {
    let world = World::new();
    let mut settings = hooks([("PreToolUse", "", "sleep 600; exit 2")]);
    settings["hooks"]["PreToolUse"][0]["hooks"][0]["timeout"] = json!(0.2);
    claude_settings(&world, &settings);
    world.model.script("make", [shell("touch made")]);

    assert_contains(world.exec("make").success().stderr, "did not end within 0.2 s");

    assert!(world.exists("made"));
    assert!(!world.processes().iter().any(|it| it.command.contains("sleep 600")));
}
