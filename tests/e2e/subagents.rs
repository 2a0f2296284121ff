//! Subagents, their worktrees, and the merging of their work.
//!
//! The top agent's prompt is `parent` throughout, and that of an only subagent `child`.

mod bounds;
mod ignored;
mod merging;
mod repositories;
mod unmerged;

use crate::harness::*;

/// What a child answers when a conflict is handed back to it.
const GIVES_UP: &str = "I cannot resolve that.";

/// Runs a turn in which one child runs one command, and gives what the child was told of it.
#[track_caller]
fn delegate(world: &World, command: &str) -> String {
    world.model.script("parent", [task("child")]);
    world.model.script("child", [shell(command)]);
    world.exec("parent").success();
    world.model.told("child", 0)
}

/// Like [`delegate`], but the user runs a script once the child has its copy of the files.
#[track_caller]
fn delegate_while(world: &World, childs_command: &str, users_script: &str) {
    let gate = Gate::new();
    world.model.script("parent", [task("child")]);
    world.model.script("child", [shell(childs_command).held(&gate), say("Done."), say(GIVES_UP)]);
    let run = world.stell(["exec", "parent"]).start();
    gate.wait_for(1);
    world.sh(users_script);
    gate.open();
    run.wait().success();
}

/// Asserts what became of the parent's tasks, in any order.
#[track_caller]
fn assert_outcomes<const N: usize>(world: &World, mut expected: [&str; N]) {
    let ended = world.session("parent").all("task.ended");
    let mut outcomes: Vec<_> = ended.iter().map(|task| task.text("outcome")).collect();
    outcomes.sort_unstable();
    expected.sort_unstable();
    assert_eq!(outcomes, expected, "{ended:#?}");
}

/// HEAD, the index, the refs, the worktrees and the configuration; outside a repository, errors.
fn git_state(world: &World) -> String {
    world.sh("exec 2>&1; set +e
              git symbolic-ref HEAD; git rev-parse HEAD; git ls-files --stage -t; git for-each-ref
              git worktree list; git config --local --list; true")
}

/// The branches that hold unmerged work, by name.
fn branches(world: &World) -> Vec<String> {
    let names = world.sh("git for-each-ref --format='%(refname:short)' refs/heads/stell");
    names.lines().map(String::from).collect()
}
