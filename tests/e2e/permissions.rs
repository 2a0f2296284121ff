//! Which calls run, which are refused, and how a question finds its answer.
//!
//! The engine's own tests cover how a call is judged. These show that its verdicts are carried out.

mod answers;
mod detached;
mod modes;
mod plan;
mod reach;
mod rules;
mod terminal;
mod tree;
mod trust;
mod waiting;

pub(crate) use self::detached::Detached;
use crate::harness::*;

/// What the rules and the mode made of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Verdict {
    Allow,
    Ask,
    Deny,
}

/// The verdict on each of a session's calls, in order.
fn verdicts(session: &Session) -> Vec<Verdict> {
    let verdict = |resolved: &Event| match resolved.text("decided_by") {
        "policy" if resolved.data["allowed"] == true => Verdict::Allow,
        "policy" => Verdict::Deny,
        _ => Verdict::Ask,
    };
    session.all("permission.resolved").iter().map(verdict).collect()
}

/// Runs a turn of these steps with nobody to answer. `prompt` must be new to the world.
#[track_caller]
fn unattended(world: &World, prompt: &str, steps: impl IntoIterator<Item = Reply>) -> Vec<Verdict> {
    world.model.script(prompt, steps);
    world.exec(prompt).success();
    verdicts(&world.session(prompt))
}

fn in_mode(mode: &str) -> World {
    let world = World::new();
    world.set("mode", mode);
    world
}

/// A command that asks to run outside the sandbox.
pub(crate) fn escalate(command: &str) -> Reply {
    call("run_shell", json!({ "command": command, "escalate": "it needs more" }))
}
