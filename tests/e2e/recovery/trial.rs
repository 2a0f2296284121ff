//! A run with subagents whose every effect can be counted, and what it means for it to end soundly.
//!
//! The parent runs a command, has `red` and `blue` run two each, and runs another. The two write
//! the same file, so one is merged and the other has a conflict, which it does not resolve. Each command signs a ledger outside
//! the workspace, which shows a repeat even if its worktree was thrown away, and a file inside,
//! which shows work that was lost.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use super::victim::assert_no_process_is_left;
use crate::harness::*;

pub(crate) const PROMPT: &str = "parent";
const ANSWER: &str = "All is painted.";
const CHILDREN: [&str; 2] = ["red", "blue"];

pub(crate) fn prepare(world: &World) {
    let ledger = ledger(world);
    world.write(&ledger, "");
    world.set("sandbox.allow_write", json!([ledger.parent()]));
    let sign = |name: &str| format!("echo {name} >>{}; echo {name} >>{name}", ledger.display());
    let parent = [shell(sign("before")), tasks(CHILDREN), shell(sign("after")), say(ANSWER)];
    world.model.script(PROMPT, parent);
    for child in CHILDREN {
        let paint = |coat: String| shell(format!("{}; echo {child} >colour", sign(&coat)));
        let [first, second] = coats(child).map(paint);
        world.model.script(child, [first.and(second), say("Done."), say("I cannot resolve that.")]);
    }
}

/// Call it once the turn has ended.
pub(crate) fn assert_sound(world: &World) {
    let parent = world.session(PROMPT);
    assert_eq!(parent.only("turn.completed").text("answer"), ANSWER);
    for (step, name) in [(0, "before"), (2, "after")] {
        assert_effect(world, name, &world.model.told(PROMPT, step), &in_project(world, name));
    }
    assert_lacks(world.model.told(PROMPT, 1), "interrupted");
    assert_work_is_kept(world, &parent);
    assert_eq!(world.sessions().len(), 1 + CHILDREN.len());
    world.sessions().iter().for_each(assert_log_is_whole);
    assert_no_process_is_left(world);
    assert_no_litter(world);
}

fn ledger(world: &World) -> PathBuf {
    world.home.join("records/ledger")
}

/// The names of a child's commands.
fn coats(child: &str) -> [String; 2] {
    [1, 2].map(|coat| format!("{child}-{coat}"))
}

fn in_project(world: &World, file: &str) -> String {
    fs::read_to_string(world.path(file)).unwrap_or_default()
}

/// A command ran at most once, and exactly once unless the model was told that it was interrupted.
fn assert_effect(world: &World, name: &str, told: &str, file: &str) {
    let runs = world.read(ledger(world)).lines().filter(|line| *line == name).count();
    let possible: &[_] =
        if told.contains("interrupted") { &[(0, 0), (1, 0), (1, 1)] } else { &[(1, 1)] };
    let kept = file.lines().count();
    assert!(possible.contains(&(runs, kept)), "{name}: {runs} run, {kept} kept, and told {told:?}");
}

/// Each child's work is merged whole, or else is whole on its branch.
fn assert_work_is_kept(world: &World, parent: &Session) {
    let ended = parent.all("task.ended");
    assert_eq!(ended.len(), CHILDREN.len(), "{ended:#?}");
    let (mut branches, mut painters) = (String::new(), 0);
    for child in CHILDREN {
        let id = world.session(child).id;
        let task = ended.iter().find(|task| task.text("child") == id).unwrap();
        let is_in_conflict = task.text("outcome") == "conflict";
        assert!(matches!(task.text("outcome"), "merged" | "conflict" | "unchanged"), "{task:#?}");
        if is_in_conflict {
            branches += &format!("stell/{id}\n");
            assert_contains(world.model.told(PROMPT, 1), format!("stell/{id}"));
            assert!(coats(child).iter().all(|coat| !world.exists(coat)), "{child} is half merged");
        }
        let kept = |file: &str| match is_in_conflict {
            true => world.sh(format!("git show stell/{id}:{file} || true")),
            false => in_project(world, file),
        };
        let results = world.model.results(child, 0);
        for (coat, told) in coats(child).iter().zip(&results) {
            assert_effect(world, coat, told, &kept(coat));
        }
        // A second command that is cut off may have emptied the file.
        if results.iter().any(|told| !told.contains("interrupted")) {
            painters += 1;
            let colour = kept("colour");
            let is_emptied = colour.is_empty() && results[1].contains("interrupted");
            assert!(colour.trim() == child || is_emptied, "{child} has left {colour:?}");
        }
    }
    assert_eq!(world.sh("git for-each-ref --format='%(refname:short)' refs/heads/stell"), branches);
    if painters == CHILDREN.len() {
        assert_eq!(branches.lines().count(), 1, "expected one conflict: {ended:#?}");
    }
}

/// It has no gap and one turn, and each call in it started once and has one result.
pub(crate) fn assert_log_is_whole(session: &Session) {
    let events = session.events();
    assert!(events.iter().zip(1..).all(|(event, seq)| event.seq == Some(seq)), "{events:#?}");
    session.only("turn.started");
    session.only("turn.completed");
    let calls = |kinds: &[&str]| {
        let chosen = events.iter().filter(|event| kinds.contains(&event.kind.as_str()));
        let ids: Vec<_> = chosen.map(|event| event.text("call_id")).collect();
        let distinct = BTreeSet::from_iter(ids.iter().copied());
        assert_eq!(ids.len(), distinct.len(), "a call has two of {kinds:?}: {events:#?}");
        distinct
    };
    // A crash can also come between a reply's calls and its end. Those calls never start.
    let mut ended = calls(&["tool.completed", "tool.failed"]);
    for void in
        events.iter().filter(|event| event.data.to_string().contains("before this call started"))
    {
        ended.remove(void.text("call_id"));
    }
    assert_eq!(calls(&["tool.started"]), ended);
}

/// No worktree, pin or lock is left, and the user's HEAD is as before.
pub(crate) fn assert_repository_is_tidy(world: &World) {
    let litter = "find ~/.stell/worktrees -mindepth 1 -maxdepth 1; find .git -name '*.lock'
                  git for-each-ref refs/stell; git fsck --no-dangling 2>&1";
    assert_eq!(world.sh(litter), "", "{:#?}", world.session(PROMPT).all("task.ended"));
    assert_eq!(world.sh("git log --format=%s"), "Begin\n");
}

/// Nor is any half-written file, and the user's index is as before.
fn assert_no_litter(world: &World) {
    assert_repository_is_tidy(world);
    let files = ["before", "after", "colour"].map(String::from);
    let files = files.into_iter().chain(CHILDREN.into_iter().flat_map(coats));
    let expected: Vec<_> = files.map(|file| format!("?? {file}")).collect();
    for line in world.sh("git status --short").lines() {
        assert!(expected.iter().any(|known| known == line), "git's status has {line:?}");
    }
}
