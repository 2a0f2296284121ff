//! Subagents in pods, on stand-ins for a cluster.
//!
//! The top agent's prompt is `<top>` throughout, and that of an only subagent `<child>`.

mod losses;
mod salvage;
mod starting;
mod walls;
mod work;

use crate::harness::*;

const TOP: &str = "<top>";
const CHILD: &str = "<child>";

/// Runs a turn in which one subagent takes these steps.
#[track_caller]
fn delegate(world: &World, steps: impl IntoIterator<Item = Reply>) {
    world.model.script(TOP, [task(CHILD)]);
    world.model.script(CHILD, steps);
    world.exec(TOP).success();
}

/// What became of the top agent's tasks, in the order of their ends.
fn outcomes(world: &World) -> Vec<String> {
    let ended = world.session(TOP).all("task.ended");
    ended.iter().map(|task| task.text("outcome").to_owned()).collect()
}

/// The Job of each of a session's workers. It is empty for one on the supervisor's machine.
fn jobs_of(session: &Session) -> Vec<String> {
    let started = session.all("worker.started");
    started.iter().map(|worker| worker.text("kubernetes_job").to_owned()).collect()
}
