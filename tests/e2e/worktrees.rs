//! Worktrees, and work that is not merged.
//!
//! The top agent's prompt is `work` throughout, and that of a subagent `child`.

mod branch;
mod garbage;
mod merging;
mod preparing;
mod reflinks;
mod repositories;

use crate::harness::*;

/// A session whose work is apart from the user's files.
struct Apart<'a> {
    world: &'a World,
    session: Session,
    branch: String,
}

impl<'a> Apart<'a> {
    fn of(world: &'a World, prompt: &str) -> Self {
        let session = world.session(prompt);
        Self { world, branch: format!("stell/{}", session.id), session }
    }

    /// Scripts one turn for each command, and runs the first with `--worktree`.
    #[track_caller]
    fn top<const N: usize>(world: &'a World, commands: [&str; N]) -> Self {
        world.model.script("work", commands.into_iter().flat_map(|it| [shell(it), say("Done.")]));
        world.stell(["exec", "--worktree", "work"]).run().success();
        Self::of(world, "work")
    }

    /// A subagent that runs a command and then fails, which leaves its work on a branch.
    #[track_caller]
    fn failed_child(world: &'a World, command: &str) -> Self {
        world.model.script("work", [task("child")]);
        world.model.script("child", [shell(command), error(400)]);
        world.exec("work").success();
        Self::of(world, "child")
    }

    #[track_caller]
    fn prompt(&self, words: &str) -> Printed {
        self.world.stell(["exec", "--session", &self.session.id, words]).run().success()
    }

    /// Runs `stell COMMAND ID FLAGS`.
    #[track_caller]
    fn run(&self, line: &str) -> Finished {
        self.world.stell(line.split(' ')).arg(&self.session.id).run()
    }

    fn workspace(&self) -> String {
        self.session.only("session.created").text("workspace").to_owned()
    }

    fn last_saved(&self) -> Value {
        self.session.all("worktree.saved").pop().unwrap().data
    }

    /// Runs a script of the user's, in which `$B` is the branch.
    #[track_caller]
    fn sh(&self, script: &str) -> String {
        self.world.sh(format!("B={}\n{script}", self.branch))
    }

    /// The subjects of the commits that `main` lacks, oldest first.
    fn subjects(&self) -> String {
        self.sh("git log --reverse --format=%s main..$B")
    }
}

fn listed(world: &World) -> Vec<Value> {
    world.stell(["worktrees", "--json"]).run().success().rows()
}

fn pins(world: &World) -> usize {
    world.sh("git for-each-ref refs/stell").lines().count()
}

/// Takes back the merge that printed this.
#[track_caller]
fn undo(world: &World, merged: &Printed) {
    let command = merged.stdout.split('`').nth(1).expect("it names a command");
    world.stell(command.split(' ').skip(1)).run().success();
}
