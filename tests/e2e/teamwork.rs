//! Task graphs, evidence, the merge queue and teams.
//!
//! The top agent's prompt is `parent` throughout. A task with the id `ash` has the prompt `<ash>`.

mod attempts;
mod board;
mod conflicts;
mod evidence;
mod graphs;
mod limits;
mod queue;
mod reviewer;
mod roles;
mod speculation;
mod teams;

use std::iter;

use crate::harness::*;

/// A task with these further `fields`, whose subagent gives these replies.
fn job(
    world: &World,
    id: &str,
    mut fields: Value,
    replies: impl IntoIterator<Item = Reply>,
) -> Value {
    let prompt = format!("<{id}>");
    world.model.script(&prompt, replies);
    (fields["id"], fields["prompt"]) = (id.into(), prompt.into());
    fields
}

/// Scripts a parent that says "Done." to all the reports and mail that come after these replies.
fn lead(world: &World, replies: impl IntoIterator<Item = Reply>) {
    world.model.script("parent", replies.into_iter().chain(iter::repeat_n(say("Done."), 20)));
}

/// Starts a turn in which the parent hands out these tasks.
fn start(world: &World, jobs: impl IntoIterator<Item = Value>) -> Running {
    lead(world, [graph(jobs)]);
    world.stell(["exec", "parent"]).start()
}

/// Runs such a turn, and gives what the parent was told.
#[track_caller]
fn delegate(world: &World, jobs: impl IntoIterator<Item = Value>) -> String {
    start(world, jobs).wait().success();
    world.model.told("parent", 0)
}

#[track_caller]
fn session_of(world: &World, id: &str) -> Session {
    world.session(&format!("<{id}>"))
}

/// Each end of a task so far, as its outcome and its verdict if it has one.
fn ends(world: &World, id: &str) -> Vec<String> {
    let words = |end: Event| {
        let words =
            ["outcome", "verdict"].map(|field| end.data[field].as_str().unwrap_or_default());
        words.join(" ").replace("unspecified", "").trim().to_owned()
    };
    let all = world.session("parent").all("task.ended").into_iter();
    all.filter(|end| end.text("id") == id).map(words).collect()
}

#[track_caller]
fn assert_ended(world: &World, id: &str, expected: &str) {
    assert_eq!(ends(world, id), [expected], "{:#?}", world.session("parent").all("task.ended"));
}

#[track_caller]
fn wait_for_end(world: &World, id: &str) {
    wait_until(&format!("the end of {id}"), || !ends(world, id).is_empty());
}

/// All that the agent with this prompt has been told in messages.
#[track_caller]
fn heard(world: &World, prompt: &str) -> String {
    world.model.requests(prompt).pop().unwrap().texts("user").join("\n")
}

/// A file as the branch of a task has it.
#[track_caller]
fn on_branch(world: &World, id: &str, file: &str) -> String {
    world.sh(format!("git show stell/{}:{file}", session_of(world, id).id))
}

/// A command that waits until the test calls [`go`].
fn until_go(world: &World) -> String {
    format!("until [ -e {}/go ]; do sleep 0.02; done", world.home.display())
}

fn go(world: &World) {
    world.write(world.home.join("go"), "");
}
