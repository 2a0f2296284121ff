//! What becomes of a subagent's work. It is merged whole or not at all, and never lost.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{MergeStarted, TaskEnded, TaskOutcome, TaskStarted};
use stell_workspace::{Delta, TreeId};
use tokio::task::block_in_place;
use tonic::Code;

use super::worktree;
use crate::agent::Agent;
use crate::shift::{Shift, added, names};
use crate::site::Kind;
use crate::worker::{is_loss, text};

const MAX_PATHS: usize = 100;

/// A subagent's last checkpoint against its first.
struct Work {
    first: TreeId,
    last: TreeId,
    deltas: Vec<Delta>,
}

enum Fate {
    Merged,
    Conflict(BTreeSet<PathBuf>),
    Refused(String),
}

pub(super) async fn settle(
    parent: &Agent,
    shift: Option<&Shift>,
    child: &Arc<Agent>,
    task: &TaskStarted,
) -> Result<TaskEnded, Problem> {
    let (call_id, index) = (task.call_id.clone(), task.index);
    let mut ended = TaskEnded { call_id, index, child: task.child.clone(), ..Default::default() };
    let outcome = child.session.read(|state| state.turn.outcome.clone());
    let (mut outcome, report) = match outcome
        .unwrap_or_else(|| Err(Problem::failed("it never began")))
    {
        Ok(answer) => (TaskOutcome::Unchanged, answer),
        Err(problem) if problem.code == Code::Cancelled => (TaskOutcome::Cancelled, String::new()),
        Err(problem) => (TaskOutcome::Failed, problem.to_string()),
    };
    let has_begun =
        child.site.kind == Kind::Worktree && child.session.read(|state| state.first_tree.is_some());
    if has_begun {
        if outcome == TaskOutcome::Unchanged {
            outcome = land(parent, shift, child, &mut ended).await?;
        }
        let is_safe = matches!(outcome, TaskOutcome::Merged | TaskOutcome::Unchanged);
        match worktree::keep_work(child, is_safe).await {
            Ok(branches) => ended.branches = branches,
            Err((branches, problem)) => {
                (ended.branches, ended.worktree) = (branches, text(&child.site.workspace));
                ended.note +=
                    &format!(" Its files are still in {} ({}).", ended.worktree, problem.message);
            }
        }
        ended.paths =
            work(child).map(|work| names(&paths(&work.deltas), MAX_PATHS)).unwrap_or_default();
    }
    let project = &parent.run.setup.project;
    if !ended.branches.is_empty() && project.location.git.is_none() {
        ended.note +=
            &format!(" The branch is in the repository {}.", project.spare_repository().display());
    }
    Ok(TaskEnded { outcome: outcome.into(), report, note: ended.note.trim().to_owned(), ..ended })
}

fn work(child: &Agent) -> Result<Work, Problem> {
    let (first, last) =
        child.session.read(|state| (state.first_tree.clone(), state.last_tree.clone()));
    let (first, last) = (first.unwrap_or_default().parse()?, last.unwrap_or_default().parse()?);
    let deltas =
        block_in_place(|| Ok::<_, Problem>(child.run.setup.project.trees()?.deltas(first, last)?))?;
    Ok(Work { first, last, deltas })
}

fn paths(deltas: &[Delta]) -> BTreeSet<PathBuf> {
    deltas.iter().map(|delta| delta.path.clone()).collect()
}

/// Merges the work of a subagent that has finished, unless the log says that this was done.
async fn land(
    parent: &Agent,
    shift: Option<&Shift>,
    child: &Agent,
    ended: &mut TaskEnded,
) -> Result<TaskOutcome, Problem> {
    let landed =
        parent.session.read(|state| state.turn.task(&ended.child).and_then(|task| task.landed));
    let merged = match (landed, work(child), shift) {
        (Some(true), ..) => Ok(Fate::Merged),
        (Some(false), ..) => Err(Problem::failed("only part of it could be written")),
        (None, Ok(work), _) if work.deltas.is_empty() => return Ok(TaskOutcome::Unchanged),
        (None, _, None) => return Ok(TaskOutcome::Cancelled),
        (None, Ok(work), Some(shift)) => merge(shift, &ended.child, work).await,
        (None, Err(problem), _) => Err(problem),
    };
    let fate = match merged {
        Err(problem) if !is_loss(&problem) => {
            Fate::Refused(format!("The merge failed: {}.", problem.message))
        }
        fate => fate?,
    };
    Ok(match fate {
        Fate::Merged => TaskOutcome::Merged,
        Fate::Conflict(paths) => {
            ended.conflicts = names(&paths, MAX_PATHS);
            TaskOutcome::Conflict
        }
        Fate::Refused(note) => {
            ended.note = note;
            TaskOutcome::Refused
        }
    })
}

async fn merge(
    shift: &Shift,
    child: &str,
    Work { first, last, deltas }: Work,
) -> Result<Fate, Problem> {
    let refuse = |what: &str, paths: &BTreeSet<PathBuf>| {
        Ok(Fate::Refused(format!("It changed {what}: {}.", names(paths, 10).join(", "))))
    };
    let mut files = shift.files().await;
    let now = files.sync(added(&deltas)).await?;
    let replay = files.trees(|trees| trees.replay(now, first, last))?;
    // A rename on the parent's side can lead an edit to another path.
    let mut protected = paths(&files.trees(|trees| trees.deltas(now, replay.tree))?);
    protected.retain(|path| shift.agent.site.is_protected(path));
    if !protected.is_empty() {
        return refuse("protected paths, which only the user may merge", &protected);
    } else if !replay.uncovered.is_empty() {
        return refuse(
            "files that are too large to merge, or a nested repository",
            &replay.uncovered,
        );
    } else if !replay.conflicts.is_empty() {
        return Ok(Fate::Conflict(replay.conflicts));
    }
    let (child, from_tree, to_tree) = (child.to_owned(), now.to_string(), replay.tree.to_string());
    shift.agent.session.append([Data::MergeStarted(MergeStarted { child, from_tree, to_tree })])?;
    files.finish_writing().await?.unwrap_or(Ok(())).map(|()| Fate::Merged)
}
