//! What the logs say of a session's work: its verdict, and which of it the user's files still lack.

use std::sync::Arc;

use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{self, TaskOutcome, Verdict};
use tokio::task::block_in_place;

use crate::history::restore::{self, Step};
use crate::session::{Session, Task};
use crate::setup::Project;
use crate::supervisor::Supervisor;
use crate::tasks;

#[derive(Debug)]
pub(crate) struct Standing {
    pub(super) outcome: TaskOutcome,
    pub(super) verdict: Verdict,
    pub(super) evidence: String,
    /// The changes that are not merged, in order.
    pub(crate) steps: Vec<Step>,
}

pub(crate) fn task_of(session: &Session) -> Option<Task> {
    session.parent.as_ref()?.read(|state| state.board.of_child(session.id.as_str()).cloned())
}

impl Standing {
    /// `all` holds at least the sessions that have merged this one, newest first.
    pub(crate) fn of(
        supervisor: &Supervisor,
        session: &Arc<Session>,
        all: &[v1::Session],
    ) -> Result<Self, Problem> {
        let task = task_of(session);
        let (outcome, verdict, evidence) = match task.as_ref().and_then(Task::end) {
            Some(end) => (end.outcome(), end.verdict(), end.evidence.clone()),
            None => {
                let judged = session.read(|state| {
                    state.work.judged.clone().unwrap_or_else(|| tasks::standing(&state.work))
                });
                (TaskOutcome::Unspecified, judged.verdict(), judged.evidence)
            }
        };
        let stretches = match task.and_then(|task| task.has_landed()) {
            Some(true) => Vec::new(),
            _ if session.parent.is_some() => Vec::from_iter(subagents_work(supervisor, session)?),
            _ => worktrees_of(supervisor, session)?,
        };
        let steps = steps_after(stretches, last_merged(supervisor, session, all)?.as_ref());
        Ok(Self { outcome, verdict, evidence, steps })
    }
}

/// Its base and its files, or if those hold a conflict's markers, the two as they were before.
fn subagents_work(
    supervisor: &Supervisor,
    session: &Arc<Session>,
) -> Result<Option<Vec<String>>, Problem> {
    let (work, last) = session.read(|state| (state.work.clone(), state.last_tree.clone()));
    let Some((base, last)) = work.base.zip(last) else { return Ok(None) };
    let Some(conflict) = work.conflict else { return Ok(Some(vec![base, last])) };
    let trees = Project::new(&supervisor.home, session.checkout()).trees()?;
    let unresolved = block_in_place(|| {
        let [from, to] = [conflict.before[0].parse()?, conflict.before[1].parse()?];
        let conflicts = trees.replay(base.parse()?, from, to)?.conflicts;
        trees.unresolved(&conflicts, conflict.given.parse()?, last.parse()?, [base.parse()?, to])
    });
    let is_resolved = unresolved.is_ok_and(|paths| paths.is_empty());
    Ok(Some(if is_resolved { vec![base, last] } else { conflict.before.into() }))
}

/// The trees of each worktree that a top session has had. How one differs from the next is no work.
fn worktrees_of(supervisor: &Supervisor, session: &Session) -> Result<Vec<Vec<String>>, Problem> {
    let (mut stretches, mut is_there) = (Vec::<Vec<_>>::new(), false);
    let length = *session.length().borrow();
    block_in_place(|| {
        supervisor.store.reader(&session.id).fold(length, |event| match &event.data {
            Some(Data::WorktreeReady(ready)) => {
                stretches.push(vec![ready.tree.clone()]);
                is_there = true;
            }
            Some(Data::WorktreeRemoved(_)) => is_there = false,
            Some(Data::CheckpointCreated(point)) if is_there => {
                stretches.last_mut().into_iter().for_each(|trees| trees.push(point.tree.clone()));
            }
            _ => {}
        })
    })?;
    Ok(stretches)
}

/// The session's files as of the last `stell merge` that was whole and has not been undone.
fn last_merged(
    supervisor: &Supervisor,
    session: &Session,
    all: &[v1::Session],
) -> Result<Option<String>, Problem> {
    for merge in all.iter().filter(|it| it.parent.is_none() && it.name == session.id.as_str()) {
        let merge = supervisor.sessions.find(&merge.id)?;
        let (mut started, mut written) = (None, None);
        block_in_place(|| {
            supervisor.store.reader(&merge.id).fold(u64::MAX, |event| match &event.data {
                Some(Data::MergeStarted(it)) => _ = started.get_or_insert_with(|| it.clone()),
                Some(Data::CheckpointCreated(point)) if started.is_some() => {
                    written.get_or_insert_with(|| point.tree.clone());
                }
                _ => {}
            })
        })?;
        if let Some(started) = started.filter(|it| Some(&it.to_tree) == written.as_ref())
            && restore::timeline(supervisor, &merge)?.first_change_stands()
        {
            return Ok(Some(started.child_tree));
        }
    }
    Ok(None)
}

/// One step for each stretch of trees, but for all that comes before the one that was `merged`.
fn steps_after(stretches: Vec<Vec<String>>, merged: Option<&String>) -> Vec<Step> {
    let mut steps = Vec::new();
    for trees in stretches {
        let start = trees.iter().rposition(|tree| Some(tree) == merged);
        if start.is_some() {
            steps.clear();
        }
        let ends = trees.get(start.unwrap_or(0)).cloned().zip(trees.last().cloned());
        steps.extend(ends.filter(|(from, to)| from != to));
    }
    steps
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_left_to_merge_starts_at_the_merged_tree_and_skips_the_gaps_between_worktrees() {
        let left = |merged: Option<&str>| {
            let stretches = ["abc", "de"].map(|trees| trees.chars().map(String::from).collect());
            let steps = steps_after(stretches.into(), merged.map(String::from).as_ref());
            steps.into_iter().map(|(from, to)| from + &to).collect::<Vec<_>>()
        };
        assert_eq!(left(None), ["ac", "de"]);
        assert_eq!(left(Some("b")), ["bc", "de"]);
        assert_eq!(left(Some("c")), ["de"]);
        assert!(left(Some("e")).is_empty());
    }
}
