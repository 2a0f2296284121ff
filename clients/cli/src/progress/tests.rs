//! The fold, fed with events in their JSON form.

mod board;

use std::time::{Duration, SystemTime};

use console::{measure_text_width, strip_ansi_codes};
use insta::assert_snapshot;
use serde_json::{Value, json};

use super::Progress;

struct Turn {
    progress: Progress,
    printed: Vec<String>,
}

impl Turn {
    fn new() -> Self {
        let mut turn = Self { progress: Progress::new("top", "Mend it"), printed: Vec::new() };
        turn.begin("top");
        turn
    }

    fn send(&mut self, session: &str, kind: &str, data: Value) {
        let time = "1970-01-01T00:00:00Z";
        let event = json!({"session": session, "time": time, "type": kind, "data": data});
        let step = self.progress.apply(&serde_json::from_value(event).unwrap());
        self.printed.extend(step.map(|step| step.render(70)));
    }

    fn begin(&mut self, session: &str) {
        let setting = json!({"model": "a/b", "mode": "accept_edits", "sandbox": "workspace"});
        self.send(session, "turn.started", setting);
        self.send(session, "worker.started", json!({"tier": "full"}));
    }

    fn call(&mut self, session: &str, tool: &str, summary: &str) {
        self.send(
            session,
            "tool.started",
            json!({"call_id": tool, "tool": tool, "summary": summary}),
        );
    }

    fn task(&mut self, parent: &str, child: &str, title: &str) {
        self.send(
            parent,
            "task.started",
            json!({"call_id": "task", "child": child, "title": title}),
        );
    }

    fn ask(&mut self, session: &str, subject: &str) {
        let question = json!({"question": "q", "call_id": "c", "subject": subject});
        self.send(session, "permission.requested", question);
    }

    fn asked(&self) -> Vec<&str> {
        self.progress.questions().iter().map(|open| open.request.subject()).collect()
    }

    fn tree(&self, width: usize, height: usize) -> String {
        let now = SystemTime::UNIX_EPOCH + Duration::from_secs(3);
        strip_ansi_codes(&self.progress.tree(now, width, height).join("\n")).into_owned()
    }

    fn steps(&self) -> String {
        strip_ansi_codes(&self.printed.join("\n")).into_owned()
    }
}

fn busy_family() -> Turn {
    let mut turn = Turn::new();
    turn.call("top", "task", "4 tasks");
    for (child, title) in [("a", "Parser"), ("b", "字句解析器を直してください"), ("c", "Docs")]
    {
        turn.task("top", child, title);
        turn.begin(child);
    }
    turn.task("top", "d", "Release");
    turn.call("a", "task", "1 task");
    turn.task("a", "e", "Grammar");
    turn.begin("e");
    turn.call("e", "run_shell", "make");
    turn.send("e", "tool.delta", json!({"call_id": "run_shell", "text": "one\n10%\r20%\n"}));
    turn.send("b", "model.delta", json!({"text": "まず字句解析器を読んで、"}));
    turn.send("b", "model.delta", json!({"text": "それから直します"}));
    turn.send("top", "task.ended", json!({"child": "c", "outcome": "merged", "paths": ["x.md"]}));
    turn
}

#[test]
fn the_tree_shows_what_each_agent_is_doing() {
    assert_snapshot!(busy_family().tree(60, 10), @"
    ⠋ Mend it 3.0s  task 4 tasks
    ├ ⠋ #1 Parser 3.0s  task 1 task
    │ └ ⠋ #5 Grammar 3.0s  run_shell make  20%
    ├ ⠋ #2 字句解析器を直してく… 3.0s  …読んで、それから直します
    ├ ✓ #3 Docs 0.0s  merged
    └ ○ #4 Release  queued
    ");
}

#[test]
fn no_line_is_wider_than_the_terminal() {
    let turn = busy_family();
    for width in 1..80 {
        assert!(turn.tree(width, 4).lines().all(|line| measure_text_width(line) <= width));
    }
}

#[test]
fn of_a_hundred_agents_those_that_ask_and_work_are_shown() {
    let mut turn = Turn::new();
    turn.call("top", "task", "100 tasks");
    (1..=100).for_each(|child| turn.task("top", &child.to_string(), "Part"));
    (1..=40).for_each(|child| turn.begin(&child.to_string()));
    (1..=30).for_each(|child| turn.send("top", "task.ended", json!({"child": child.to_string()})));
    turn.ask("40", "git push");
    assert_snapshot!(turn.tree(60, 5), @"
    ⠋ Mend it 3.0s  task 100 tasks
    ├ ⠋ #31 Part 3.0s  working
    ├ ⠋ #32 Part 3.0s  working
    └ ? #40 Part 3.0s  asks: git push
      and 97 more: 7 at work, 60 queued, 30 ended
    ");
}

#[test]
fn subagents_that_have_ended_leave_the_tree_with_their_call() {
    let mut turn = Turn::new();
    turn.call("top", "task", "");
    turn.task("top", "a", "Parser");
    turn.send("top", "task.ended", json!({"child": "a", "outcome": "unchanged"}));
    assert!(turn.tree(60, 9).contains("Parser"));
    turn.send("top", "tool.completed", json!({"call_id": "task", "tool": "task"}));
    assert!(!turn.tree(60, 9).contains("Parser"));
}

#[test]
fn a_wait_replaces_the_text_that_no_longer_counts() {
    let mut turn = Turn::new();
    turn.send("top", "model.delta", json!({"text": "First try"}));
    turn.send("top", "model.waiting", json!({"reason": "rate limit", "delay_ms": 20_000}));
    assert_snapshot!(turn.tree(60, 9), @"⠋ Mend it 3.0s  waiting: rate limit (20s)");
    turn.send("top", "model.delta", json!({"text": "Second"}));
    assert_snapshot!(turn.tree(60, 9), @"⠋ Mend it 3.0s  Second");
}

#[test]
fn steps_name_their_subagent_and_the_tier_and_each_warning_come_once() {
    let mut turn = Turn::new();
    let parts = json!([{"text": "Let me look."}, {"call": {"id": "task"}}]);
    turn.send("top", "model.completed", json!({"parts": parts}));
    turn.task("top", "a", "Parser");
    turn.begin("a");
    for session in ["top", "a"] {
        turn.send(session, "session.warning", json!({"message": "not trusted"}));
    }
    turn.call("a", "run_shell", "make");
    let made = json!({"call_id": "run_shell", "tool": "run_shell", "output": "1\n2\n3\n\n4\n5", "duration_ms": 1200});
    turn.send("a", "tool.completed", made);
    let call = json!({"call_id": "w", "tool": "write_file", "summary": "../x"});
    turn.send("a", "model.tool_call_requested", call);
    turn.send("a", "tool.failed", json!({"call_id": "w", "cause": "denied", "output": "outside"}));
    let clash = json!({"child": "a", "outcome": "conflict", "conflicts": ["p.rs"], "branches": ["stell/a"]});
    turn.send("top", "task.ended", clash);
    turn.send("top", "model.completed", json!({"parts": [{"text": "The answer."}]}));
    assert_snapshot!(turn.steps(), @"
    · a/b · mode accept-edits · sandbox workspace, tier full
    Let me look.
    + #1 Parser
    warning: not trusted
    > [#1 Parser] run_shell make
    • [#1 Parser] run_shell make (1.2s)
        2
        3
        4
        5
    ✗ [#1 Parser] write_file ../x (denied)
        outside
    ✗ [#1 Parser] not merged: conflict p.rs
        its work is kept in stell/a
    ");
}

#[test]
fn a_change_of_tier_is_shown() {
    let mut turn = Turn::new();
    turn.send("top", "worker.started", json!({"tier": "landlock"}));
    assert!(turn.steps().ends_with("tier landlock"));
}

#[test]
fn no_field_carries_an_escape_sequence_to_the_terminal() {
    let evil = "a\x1b]0;title\x07\x1b[2Jb";
    let mut turn = Turn::new();
    turn.task("top", "a", evil);
    turn.call("a", evil, evil);
    turn.send("top", "model.delta", json!({"text": evil}));
    turn.send("top", "session.warning", json!({"message": evil}));
    let mut shown = turn.progress.tree(SystemTime::UNIX_EPOCH, 99, 9);
    turn.send("a", "tool.failed", json!({"call_id": evil, "output": evil}));
    turn.send("top", "model.completed", json!({"parts": [{"text": evil}, {"call": {}}]}));
    shown.extend(turn.printed.drain(1..));
    for text in shown {
        assert!(
            text.contains("ab") && !text.contains("\x1b]") && !text.contains("[2J"),
            "{text:?}"
        );
    }
}

#[test]
fn a_question_is_open_until_it_is_resolved_or_its_turn_ends() {
    let mut turn = busy_family();
    turn.ask("e", "deep");
    turn.ask("b", "other");
    turn.ask("b", "other");
    assert_eq!(turn.asked(), ["deep", "other"]);
    turn.send("e", "permission.resolved", json!({"question": "", "call_id": "unasked"}));
    assert_eq!(turn.asked(), ["deep", "other"]);
    turn.send("e", "permission.resolved", json!({"question": "q"}));
    assert_eq!(turn.asked(), ["other"]);
    turn.send("b", "turn.failed", json!({"cause": "cancelled"}));
    assert!(turn.asked().is_empty());
}

#[test]
fn nothing_is_asked_in_an_unattended_turn() {
    let mut turn = Turn::new();
    turn.send("top", "turn.started", json!({"unattended": true}));
    turn.ask("top", "git push");
    assert!(turn.asked().is_empty());
}

#[test]
fn only_the_watched_session_ends_the_turn_and_all_agents_count_in_its_summary() {
    let mut turn = busy_family();
    let spent = json!({"usage": {"input_tokens": 1500, "output_tokens": 20}});
    for (session, ending) in [("a", None), ("top", Some(Ok("top".to_owned())))] {
        turn.send(session, "model.completed", spent.clone());
        turn.send(session, "turn.completed", json!({"answer": session}));
        assert_eq!(turn.progress.ending(), ending.as_ref());
    }
    let summary = turn.progress.summary(SystemTime::now());
    assert_eq!(summary, "session top · 5 subagents · 3.0k tokens in, 40 out · cost unknown · 0.0s");
}

#[test]
fn cost_adds_up_with_that_of_summaries_until_one_price_is_missing() {
    let mut turn = busy_family();
    let usage = json!({"input_tokens": 10});
    turn.send("a", "model.completed", json!({"usage": usage, "cost": 0.25}));
    turn.send("top", "session.compacted", json!({"usage": usage, "cost": 0.0125}));
    turn.send("top", "session.compacted", json!({}));
    assert!(turn.progress.summary(SystemTime::now()).contains("20 tokens in, 0 out · cost 0.2625"));
    turn.send("b", "model.completed", json!({"usage": usage}));
    turn.send("a", "model.completed", json!({"usage": usage, "cost": 0.25}));
    assert!(turn.progress.summary(SystemTime::now()).contains("cost unknown"));
}

#[test]
fn plans_jobs_compactions_and_results_in_files_have_their_lines() {
    let mut turn = Turn::new();
    let steps = [("Read", "completed"), ("Mend", "in_progress"), ("Test", "pending")];
    let steps = steps.map(|(text, status)| json!({"text": text, "status": status}));
    turn.send("top", "plan.updated", json!({"steps": steps}));
    turn.send("top", "job.started", json!({"job": "1", "command": "npm run dev"}));
    turn.send("top", "job.ended", json!({"job": "1", "detail": "exit status 2"}));
    turn.call("top", "grep", "TODO");
    turn.send("top", "tool.completed", json!({"call_id": "grep", "file": "/tmp/1.txt"}));
    let compacted = json!({"cause": "full", "tokens_before": 28_000, "tokens_after": 900});
    turn.send("top", "session.compacted", compacted);
    assert_snapshot!(turn.steps(), @"
    · a/b · mode accept-edits · sandbox workspace, tier full
    · plan: 1 of 3 done
        [x] Read
        [>] Mend
        [ ] Test
    · job 1 started: npm run dev
    · job 1 ended: exit status 2
    • grep TODO
        all of it is in /tmp/1.txt
    · compacted from 28.0k to 900 tokens: the window was nearly full
    ");
}

#[test]
fn the_tree_says_how_full_the_context_is() {
    let mut turn = Turn::new();
    turn.send("top", "context.built", json!({"size": {"total": 4200, "window": 10_000}}));
    assert_snapshot!(turn.tree(60, 9), @"⠋ Mend it 3.0s · context 42%  working");
    turn.send("top", "context.built", json!({"size": {"total": 4200}}));
    assert_snapshot!(turn.tree(60, 9), @"⠋ Mend it 3.0s · context 4.2k  working");
}

#[test]
fn a_call_that_ends_before_its_reply_is_shown_once_and_the_stream_goes_on() {
    let mut turn = Turn::new();
    turn.send("top", "model.delta", json!({"text": "Reading"}));
    turn.send("top", "model.tool_call_requested", json!({"call_id": "grep", "tool": "grep"}));
    turn.call("top", "grep", "TODO");
    assert_snapshot!(turn.tree(60, 9), @"⠋ Mend it 3.0s  grep TODO");
    turn.send("top", "tool.completed", json!({"call_id": "grep"}));
    turn.send("top", "model.delta", json!({"text": " on"}));
    assert_snapshot!(turn.tree(60, 9), @"⠋ Mend it 3.0s  Reading on");
    turn.send("top", "model.completed", json!({"parts": [{"call": {"id": "grep"}}]}));
    assert_snapshot!(turn.tree(60, 9), @"⠋ Mend it 3.0s  working");
    assert_eq!(turn.steps().matches("grep TODO").count(), 1);
}

#[test]
fn questions_and_requests_for_permission_share_one_queue() {
    let mut turn = busy_family();
    turn.send("b", "user.asked", json!({"call_id": "c", "text": "Which?"}));
    turn.ask("e", "git push");
    turn.send("b", "permission.resolved", json!({"call_id": "other"}));
    assert_eq!(turn.asked(), ["Which?", "git push"]);
    turn.send("b", "user.answered", json!({"call_id": "c"}));
    assert_eq!(turn.asked(), ["git push"]);
}

#[test]
fn paths_in_a_subagents_worktree_are_relative_to_it_except_in_a_command() {
    let paths = "/w/a/x, /w/a/y, /w/ab/z, /etc/w/a/z";
    for (session, tool, shown) in [
        ("a", "apply_patch", "x, y, /w/ab/z, /etc/w/a/z"),
        ("a", "run_shell", paths),
        ("top", "apply_patch", paths),
    ] {
        let mut turn = busy_family();
        turn.send(session, "session.created", json!({"workspace": "/w/a"}));
        turn.send(session, "permission.requested", json!({"tool": tool, "subject": paths}));
        assert_eq!(turn.asked(), [shown]);
    }
}
