//! Graphs, checks and teams.

use super::*;

impl Turn {
    fn create(&mut self, task: u32, id: &str, kind: &str, depends_on: &[u32]) {
        let terms = json!({"task": task, "id": id, "kind": kind, "prompt": "Do it", "depends_on": depends_on});
        self.send("top", "task.created", terms);
    }

    fn start(&mut self, task: u32, child: &str, mut more: Value) {
        (more["task"], more["child"], more["title"]) = (task.into(), child.into(), "Do it".into());
        self.send("top", "task.started", more);
        self.begin(child);
    }

    fn end(&mut self, task: u32, child: &str, outcome: &str, verdict: &str) {
        let end = json!({"task": task, "child": child, "outcome": outcome, "verdict": verdict});
        self.send("top", "task.ended", end);
    }
}

#[test]
fn a_graph_shows_its_waits_checks_repairs_conflicts_and_lost_speculations() {
    let mut turn = Turn::new();
    turn.create(1, "api", "unspecified", &[]);
    turn.create(2, "docs", "unspecified", &[1]);
    turn.create(3, "t3", "unspecified", &[1, 2]);
    turn.start(1, "a", json!({}));
    turn.send("a", "verify.started", json!({"command": "make"}));
    turn.start(2, "b", json!({"bets": [9]}));
    turn.send(
        "a",
        "verify.completed",
        json!({"command": "make", "verdict": "fail", "output": "Oh"}),
    );
    turn.send("a", "user.message", json!({"purpose": "repair", "text": "FAIL. make failed"}));
    turn.end(2, "b", "discarded", "unspecified");
    turn.send("a", "rebase.started", json!({"conflicts": ["x.rs"]}));
    turn.send("a", "user.message", json!({"purpose": "conflict"}));
    turn.send("a", "verify.started", json!({"command": "make"}));
    assert_snapshot!(turn.tree(70, 9), @"
    ⠋ Mend it 3.0s  working
    ├ ⠋ api: Do it 3.0s  check make
    ├ ○ docs: Do it  waits for api
    └ ○ t3 Do it  waits for api, docs
    ");
    assert_eq!(turn.progress.live_subagents(), ["a"]);
    turn.send("a", "verify.completed", json!({"command": "make", "verdict": "pass"}));
    turn.end(1, "a", "merged", "pass");
    turn.start(2, "c", json!({}));
    turn.end(2, "c", "rejected", "fail");
    turn.end(3, "", "skipped", "blocked");
    assert_snapshot!(turn.steps(), @"
    · a/b · mode accept-edits · sandbox workspace, tier full
    ○ docs: Do it (waits for api)
    ○ t3 Do it (waits for api, docs)
    + api: Do it
    > [api] check make
    + docs: Do it (on work that is still being checked)
    ✗ [api] FAIL: make
        Oh
    ↻ [api] sent back for a repair
    ↻ [docs] discarded: the work that it built on did not hold
    ↻ [api] sent back to resolve a conflict in x.rs
    > [api] check make
    ✓ [api] PASS on the merged files: make
    ✓ [api] merged (PASS)
    + docs: Do it
    ✗ [docs] not merged (FAIL)
    ✗ [t3 Do it] not started (BLOCKED)
    ");
    assert!(turn.progress.summary(SystemTime::now()).contains("3 subagents"));
}

#[test]
fn a_teammate_keeps_one_line_over_all_its_turns() {
    let mut turn = Turn::new();
    turn.create(1, "ada", "teammate", &[]);
    turn.start(1, "a", json!({}));
    turn.end(1, "a", "unchanged", "unknown");
    turn.create(2, "job", "posted", &[]);
    turn.send("top", "mail.sent", json!({"from": "lead", "to": 1, "text": "Take\nit"}));
    turn.start(1, "a", json!({"after_seq": 9}));
    turn.send("top", "task.updated", json!({"task": 2, "claimed_by": 1}));
    turn.end(1, "a", "merged", "unknown");
    assert_snapshot!(turn.tree(70, 9), @"
    ⠋ Mend it 3.0s  working
    ├ ○ ada: Do it 0.0s  idle
    └ ○ job: Do it  claimed by ada
    ");
    assert_eq!(turn.progress.live_subagents(), ["a"]);
    turn.send("top", "task.updated", json!({"task": 1, "cancelled": true}));
    assert!(turn.progress.live_subagents().is_empty());
    assert_snapshot!(turn.steps(), @"
    · a/b · mode accept-edits · sandbox workspace, tier full
    + ada: Do it (teammate)
    ✓ [ada] done, with no changes (UNKNOWN)
    ○ job: Do it (for a teammate to claim)
    » lead to ada: Take it
    + [ada] wakes for its mail
    · [job] claimed by ada
    ✓ [ada] merged (UNKNOWN)
    · [ada] leaves the team
    ");
}

#[test]
fn skills_blocking_hooks_memories_and_branches_have_one_line_each() {
    let mut turn = Turn::new();
    turn.send("top", "skill.loaded", json!({"name": "pdf", "text": "Long"}));
    turn.send("top", "hook.completed", json!({"event": "Stop"}));
    turn.send("top", "hook.completed", json!({"event": "Stop", "blocked": true, "reason": "No"}));
    turn.send("top", "memory.candidate_created", json!({"id": "m1", "text": "Tabs"}));
    turn.send("top", "worktree.saved", json!({"branches": ["stell/top"]}));
    assert_snapshot!(turn.steps(), @"
    · a/b · mode accept-edits · sandbox workspace, tier full
    · skill pdf loaded
    · a Stop hook blocks: No
    · would remember: Tabs (stell memory accept m1)
    ✓ committed to stell/top
    ");
}

#[test]
fn a_verdict_is_stated_also_when_nothing_passed_or_was_checked() {
    let verdict = |overrides: Value| {
        let mut turn = Turn::new();
        turn.send("top", "turn.started", json!({"overrides": overrides}));
        for (task, verdict) in [(1, "fail"), (2, "blocked")] {
            turn.create(
                task,
                "a",
                if overrides["best_of"] == 2 { "attempt" } else { "background" },
                &[],
            );
            turn.end(task, "", "rejected", verdict);
        }
        turn.send("top", "turn.failed", json!({}));
        turn.progress.verdict().map(|line| strip_ansi_codes(&line).into_owned())
    };
    assert_eq!(verdict(json!({})), None);
    assert_eq!(
        verdict(json!({"best_of": 2})).unwrap(),
        "Verdict: FAIL. None of the 2 attempts was merged."
    );
    assert_eq!(
        verdict(json!({"verify": "make"})).unwrap(),
        "Verdict: none. The turn ended before its check."
    );
}

#[test]
fn no_field_of_a_board_carries_an_escape_sequence_to_the_terminal() {
    let evil = "a\x1b]0;title\x07\x1b[2Jb";
    let fields =
        "id prompt model title command output text from evidence note name event reason verify";
    let mut data: Value = fields.split(' ').map(|field| (field, evil)).collect();
    data["overrides"] = data.clone();
    (data["task"], data["child"], data["blocked"]) = (1.into(), "a".into(), true.into());
    let mut turn = Turn::new();
    turn.send("top", "turn.started", data.clone());
    turn.send("top", "task.created", data.clone());
    turn.create(2, "next", "unspecified", &[1]);
    let mut shown = Vec::new();
    for kind in [
        "task.started",
        "verify.started",
        "verify.completed",
        "mail.sent",
        "skill.loaded",
        "hook.completed",
        "memory.candidate_created",
        "worktree.saved",
        "task.ended",
        "work.judged",
        "turn.completed",
    ] {
        turn.send("top", kind, data.clone());
        shown.extend(turn.progress.tree(SystemTime::UNIX_EPOCH, 99, 9));
    }
    let said = Vec::from_iter(turn.printed.drain(1..).chain(turn.progress.verdict()));
    assert_eq!(said.iter().filter(|line| line.contains("ab")).count(), 11, "{said:#?}");
    for text in said.iter().chain(&shown) {
        assert!(!text.contains("\x1b]") && !text.contains("[2J"), "{text:?}");
    }
}
