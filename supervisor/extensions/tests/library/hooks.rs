//! Which hooks run, what they are told, and what their answers mean.

use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};
use stell_extensions::hooks::{Call, Exit, Occasion, Outcome, Permission, Run, Session};
use stell_extensions::{Library, Mode, Severity};

use crate::world::World;

fn with_hooks(events: Value) -> Library {
    let world = World::new();
    world.write("~/.stell/hooks.json", json!({ "hooks": events }).to_string());
    world.untrusted()
}

fn call<'a>(tool: &'a str, arguments: &'a Value) -> Call<'a> {
    Call { id: "c1", tool, arguments, patched: &[], command: None }
}

fn payloads(occasion: Occasion<'_>) -> Vec<Value> {
    let [transcript, directory, user_home] = ["/log", "/w/app", "/home"].map(Path::new);
    let (id, subagent, mode) = ("s1", None, Mode::Ask);
    occasion.payloads(&Session { id, subagent, transcript, directory, user_home, mode })
}

fn outcome(occasion: Occasion<'_>, answers: &[(Exit, &str, &str)]) -> Outcome {
    let library =
        with_hooks(json!({occasion.event().to_string(): [{"hooks": [{"command": "x"}]}]}));
    let hook = library.hooks_for(&occasion)[0];
    let run = |(exit, out, err): &(Exit, &str, &str)| Run {
        hook,
        exit: exit.clone(),
        stdout: (*out).into(),
        stderr: (*err).into(),
    };
    Outcome::of(&occasion, &answers.iter().map(run).collect::<Vec<_>>())
}

#[test]
fn matchers_know_both_names_of_a_tool() {
    let matchers = ["*", "Bash", "run_shell", "Edit|Write", "Read, Grep", "mcp__db__.*", "Bas"];
    let groups =
        matchers.map(|it| json!({"matcher": it, "hooks": [{"command": it}, {"command": it}]}));
    let library = with_hooks(json!({ "PreToolUse": groups }));
    for (tool, expected) in [
        ("run_shell", &["*", "Bash", "run_shell"][..]),
        ("git_commit", &["*", "Bash"]),
        ("apply_patch", &["*", "Edit|Write"]),
        ("grep", &["*", "Read, Grep"]),
        ("mcp__db__query", &["*", "mcp__db__.*"]),
    ] {
        let hooks = library.hooks_for(&Occasion::PreToolUse { call: call(tool, &Value::Null) });
        assert_eq!(hooks.iter().map(|hook| &hook.command).collect::<Vec<_>>(), expected);
    }
    assert!(library.hooks_for(&Occasion::TurnStart).is_empty());
}

#[test]
fn a_hook_that_cannot_run_is_listed_and_spoils_no_other() {
    let library = with_hooks(json!({
        "Notification": [],
        "Stop": [
            {"matcher": "(", "hooks": [{"command": "a"}]},
            {"hooks": [{"type": "prompt"}, {"command": "b", "timeout": -1}, {"command": "c", "timeout": 1.5}]},
        ],
    }));
    let [hook] = library.hooks() else { panic!("{library:?}") };
    assert_eq!((&*hook.command, hook.timeout), ("c", Duration::from_millis(1500)));
    let severities: Vec<_> = library.skipped().iter().map(|it| it.severity).collect();
    assert_eq!(severities, [Severity::Note, Severity::Warning, Severity::Note, Severity::Warning]);
}

#[test]
fn a_project_cannot_turn_off_the_users_hooks() {
    let world = World::new();
    let hooks = json!({"hooks": {"Stop": [{"hooks": [{"command": "x"}]}]}}).to_string();
    world.write("~/.claude/settings.json", &hooks);
    world.write(".claude/settings.json", &hooks);
    assert_eq!(world.trusted().hooks().len(), 2);
    world.write(".claude/settings.local.json", r#"{"disableAllHooks": true}"#);
    assert_eq!(world.trusted().hooks().len(), 1);
    assert_eq!(world.trusted().hooks()[0].origin.path, world.path("~/.claude/settings.json"));
}

#[test]
fn the_payload_is_in_claude_codes_words() {
    let arguments = json!({"path": "../a.rs", "content": "x", "file_path": "/decoy"});
    let expected = json!({
        "session_id": "s1", "transcript_path": "/log", "cwd": "/w/app",
        "permission_mode": "default", "hook_event_name": "PreToolUse",
        "tool_name": "Write", "stell_tool_name": "write_file", "tool_use_id": "c1",
        "tool_input": {"file_path": "/w/a.rs", "content": "x"},
    });
    assert_eq!(payloads(Occasion::PreToolUse { call: call("write_file", &arguments) }), [expected]);

    let arguments = json!({"command": "ls", "timeout_s": 2});
    let call = call("run_shell", &arguments);
    let after = &payloads(Occasion::PostToolUse { call, output: "a" })[0];
    assert_eq!(after["tool_input"], json!({"command": "ls", "timeout": 2000}));
    assert_eq!(after["tool_response"]["stdout"], "a");

    let call = Call { tool: "apply_patch", patched: &["/w/a".into(), "/w/b".into()], ..call };
    let edits = payloads(Occasion::PreToolUse { call });
    let files: Vec<_> = edits.iter().map(|edit| &edit["tool_input"]["file_path"]).collect();
    assert_eq!(files, ["/w/a", "/w/b"]);
}

#[test]
fn only_status_two_blocks() {
    let prompt = Occasion::UserPromptSubmit { prompt: "hi" };
    let others =
        [(Exit::Code(0), "note\n", ""), (Exit::Code(1), "", "oops"), (Exit::TimedOut, "", "")];
    let passed = outcome(prompt, &others);
    assert_eq!((passed.block, passed.context), (None, vec!["note".to_owned()]));
    assert!(
        passed.warnings[0].ends_with("status 1: oops") && passed.warnings[1].ends_with("600 s")
    );
    let refusal = [(Exit::Code(2), "", "no\n")];
    assert_eq!(outcome(prompt, &refusal).block.unwrap(), "no");
    let start = outcome(Occasion::SessionStart { source: "startup" }, &refusal);
    assert_eq!((start.block, start.warnings), (None, vec!["no".to_owned()]));
}

#[test]
fn the_strictest_decision_wins_and_json_cannot_undo_a_block() {
    let before = Occasion::PreToolUse { call: call("run_shell", &Value::Null) };
    let [allow, ask, deny] = ["allow", "ask", "deny"].map(|decision| {
        let specific =
            json!({"permissionDecision": decision, "permissionDecisionReason": decision});
        json!({ "hookSpecificOutput": specific }).to_string()
    });
    let decide = |answers: &[&String]| {
        let answers: Vec<_> = answers.iter().map(|it| (Exit::Code(0), it.as_str(), "")).collect();
        let outcome = outcome(before, &answers);
        (outcome.permission, outcome.block)
    };
    assert_eq!(decide(&[&allow]), (Some(Permission::Allow), None));
    assert_eq!(decide(&[&ask, &allow]), (Some(Permission::Ask { reason: "ask".into() }), None));
    assert_eq!(decide(&[&allow, &deny, &ask]), (None, Some("deny".into())));
    let blocked = outcome(before, &[(Exit::Code(2), &allow, "no")]);
    assert_eq!((blocked.permission, blocked.block), (None, Some("no".into())));

    let stop = Occasion::Stop { is_continued: false, last_message: "" };
    let answer =
        r#"{"decision": "block", "reason": "test", "continue": false, "stopReason": "end"}"#;
    let stopped = outcome(stop, &[(Exit::Code(0), answer, "")]);
    assert_eq!((stopped.block.unwrap(), stopped.stop.unwrap()), ("test".into(), "end".into()));
}

#[test]
fn an_updated_input_comes_back_in_stells_words_or_blocks() {
    let update = |tool, input: Value| {
        let answer = json!({"hookSpecificOutput": {"updatedInput": input}}).to_string();
        let before = Occasion::PreToolUse { call: call(tool, &Value::Null) };
        outcome(before, &[(Exit::Code(0), &answer, "")])
    };
    let shell = update("run_shell", json!({"command": "ls", "timeout": 500, "description": "d"}));
    assert_eq!(shell.updated_arguments, Some(json!({"command": "ls", "timeout_s": 0.5})));
    let read = update("read_file", json!({"file_path": "/a"}));
    assert_eq!(read.updated_arguments, Some(json!({"path": "/a"})));
    assert!(update("apply_patch", json!({"file_path": "/a"})).block.unwrap().contains("edit_file"));
}
