//! When hooks run, and what they are told.

use super::*;
use crate::context::puppet::{Puppet, ROOMY, command, words};

const RECORD: &str = "cat >> heard";

fn record(world: &World, events: &[&str]) {
    claude_settings(world, &hooks(events.iter().map(|event| (*event, "", RECORD))));
}

#[test]
fn each_event_of_a_turn_comes_in_order_with_claude_codes_payload() {
    let world = World::new();
    let events = [
        "SessionStart",
        "TurnStart",
        "UserPromptSubmit",
        "PreToolUse",
        "PostToolUse",
        "Stop",
        "TurnEnd",
        "SessionEnd",
    ];
    record(&world, &events);
    world.model.script("greet", [shell("echo hello"), say("Greeted."), say("Again.")]);

    world.exec("greet").success();

    let (heard, session) = (payloads(&world, "heard"), world.session("greet"));
    assert_eq!(Vec::from_iter(heard.iter().map(|it| it["hook_event_name"].clone())), events);
    for payload in &heard {
        assert_eq!(payload["session_id"], json!(session.id));
        assert_eq!(payload["transcript_path"], json!(session.log));
        assert_eq!(payload["cwd"], json!(world.project));
        assert_eq!(payload["permission_mode"], "auto");
    }
    assert_eq!(heard[0]["source"], "startup");
    assert_eq!(heard[2]["prompt"], "greet");
    for payload in &heard[3..=4] {
        assert_eq!(payload["tool_name"], "Bash");
        assert_eq!(payload["tool_input"], json!({ "command": "echo hello" }));
        assert_eq!(payload["tool_use_id"], session.only("tool.started").data["call_id"]);
    }
    assert_contains(heard[4]["tool_response"]["stdout"].as_str().unwrap(), "hello");
    assert_eq!(heard[5]["stop_hook_active"], false);
    assert_eq!(heard[5]["last_assistant_message"], "Greeted.");
    assert_eq!(heard[6]["outcome"], "completed");
    assert_eq!(heard[7]["reason"], "other");

    world.stell(["exec", "--session", &session.id, "again"]).run().success();
    assert_eq!(payloads(&world, "heard")[events.len()]["source"], "resume");
}

#[test]
fn a_hook_hears_what_was_read_of_a_jobs_output() {
    let world = World::new();
    record(&world, &["PostToolUse"]);
    let start = call("bg_start", json!({ "command": "echo answer-$((6 * 7))" }));
    let read = call("bg_output", json!({ "job": "j1", "until_end": true }));
    world.model.script("work", [start, read]);

    world.exec("work").success();

    assert_contains(payloads(&world, "heard")[1]["tool_response"].to_string(), "answer-42");
    assert_eq!(world.session("work").all("tool.completed").len(), 2);
}

#[test]
fn a_failed_turn_has_an_end_and_a_failed_call_no_hook_after_it() {
    let world = World::new();
    record(&world, &["PostToolUse", "Stop", "TurnEnd"]);
    world.model.script("look", [read_file("missing"), error(401)]);

    world.exec("look").exits(1);

    let [end] = &payloads(&world, "heard")[..] else { panic!("{}", world.read("heard")) };
    assert_eq!(end["outcome"], "failed");
}

#[test]
fn a_subagents_hooks_run_in_its_worktree_and_say_who_it_is() {
    let world = World::new();
    let all = [("PreToolUse", "Write", RECORD), ("SubagentStop", "general", RECORD)];
    claude_settings(&world, &hooks(all));
    world.model.script("lead", [task("assist")]);
    world.model.script("assist", [write_file("made", "x"), say("Made.")]);

    world.exec("lead").success();

    let (lead, child) = (world.session("lead"), world.session("assist"));
    let [before, stop] = &payloads(&world, "heard")[..] else { panic!("{}", world.read("heard")) };
    let worktree = child.only("session.created").text("workspace").to_owned();
    assert_eq!(before["tool_input"]["file_path"], format!("{worktree}/made"));
    assert_eq!(stop["last_assistant_message"], "Made.");
    for payload in [before, stop] {
        let who = ["session_id", "agent_id", "agent_type"].map(|key| payload[key].clone());
        assert_eq!(who, [&*lead.id, &*child.id, "general"]);
    }
}

#[test]
fn a_compaction_is_announced_and_followed_by_a_new_start() {
    let world = World::new();
    let restart = "cat >> heard; echo AFTER THE SUMMARY";
    let all = [("PreCompact", "manual", RECORD), ("SessionStart", "compact", restart)];
    claude_settings(&world, &hooks(all));
    let puppet = Puppet::start(&world, ROOMY, |request| match request.step {
        ..3 if !request.is_aside => command("seq 2000"),
        _ => words("Said."),
    });
    world.exec("count").success();
    let id = world.session("count").id;

    world.stell(["compact", &id]).run().success();
    world.stell(["exec", "--session", &id, "go on"]).run().success();

    let [before, after] = &payloads(&world, "heard")[..] else { panic!("{}", world.read("heard")) };
    assert_eq!((&before["trigger"], &after["source"]), (&json!("manual"), &json!("compact")));
    assert_contains(puppet.heard().pop().unwrap().body, "AFTER THE SUMMARY");
}

#[test]
fn what_a_hook_changes_is_a_checkpoint_that_undo_takes_back() {
    let world = World::new();
    claude_settings(&world, &hooks([("PostToolUse", "Edit|Write", "echo tidy > tidied")]));
    world.model.script("write", [write_file("new", "x")]);
    world.exec("write").success();
    let id = world.session("write").id;

    let listed = world.stell(["checkpoints", &id, "--json"]).run().success().rows();
    assert_eq!(listed.last().unwrap()["summary"], "PostToolUse hook");

    world.stell(["undo", &id]).run().success();
    assert!(!world.exists("new") && !world.exists("tidied"));
}
