//! The end of a task: what its subagent's log says of it, and a branch for whatever was not merged.

use std::sync::Arc;

use stell_proto::Problem;
use stell_proto::v1::{TaskEnded, TaskOutcome, Verdict, WorkJudged};
use tokio::task::block_in_place;
use tonic::Code;

use super::rebase::MAX_PATHS;
use super::{check, schedule};
use crate::agent::Agent;
use crate::paths::text;
use crate::session::{State, Task};
use crate::words::some_of;
use crate::worktrees::worktree;

pub(super) fn blank_end(task: &Task) -> TaskEnded {
    let terms = &task.terms;
    let (call_id, id) = (terms.call_id.clone(), terms.id.clone());
    TaskEnded { call_id, index: terms.index, task: terms.task, id, ..Default::default() }
}

/// Returns once the subagent's turn has ended, its processes are gone and its work is safe.
pub(super) async fn settle(
    parent: &Agent,
    child: Arc<Agent>,
    number: u32,
) -> Result<TaskEnded, Problem> {
    let session = &child.session;
    session.vacated().await;
    if session.read(State::is_active) {
        return Err(Problem::failed(format!(
            "the log of subagent {} cannot be written",
            session.id
        ))
        .hint("free some space, then run `stell resume`"));
    }
    let (outcome, work) = session.read(|state| (state.turn.outcome.clone(), state.work.clone()));
    let outcome = outcome.unwrap_or_else(|| Err(Problem::failed("it never began")));
    if outcome.is_err() {
        // It may have been cancelled in the middle of its merge, which goes on without it.
        parent.let_errands_end().await;
    }
    if outcome.as_ref().is_err_and(|problem| problem.code != Code::Cancelled) {
        // A speculation may have failed for the sake of the work under it, and then starts again.
        let holds = |state: &State| schedule::bets_hold(&state.board, state.board.get(number)?);
        parent.session.wait_for(holds).await;
    }
    let (task, bets_hold, merge) = parent.session.read(|state| {
        let task = state.board.get(number).cloned().unwrap_or_default();
        let bets_hold = schedule::bets_hold(&state.board, &task);
        let merge = state.board.merge_of(&task).cloned();
        (task, bets_hold, merge)
    });
    let last_tree = session.read(|state| state.last_tree.clone());
    let is_all_merged = merge.is_some_and(|merge| {
        merge.is_whole == Some(true) && Some(&merge.child_tree) == last_tree.as_ref()
    });
    let has_failed =
        |outcome: TaskOutcome| WorkJudged { outcome: outcome.into(), ..check::standing(&work) };
    let (judged, report) = match outcome {
        Ok(answer) => (work.judged.clone().unwrap_or_default(), answer),
        Err(_) if bets_hold == Some(false) => (has_failed(TaskOutcome::Discarded), String::new()),
        Err(_) if is_all_merged => {
            let judged =
                work.judged.clone().filter(|judged| judged.outcome() == TaskOutcome::Merged);
            let unknown = WorkJudged {
                verdict: Verdict::Unknown.into(),
                outcome: TaskOutcome::Merged.into(),
                ..Default::default()
            };
            (judged.unwrap_or(unknown), "It was stopped after its work had been merged.".to_owned())
        }
        Err(problem) if problem.code == Code::Cancelled => {
            (has_failed(TaskOutcome::Cancelled), String::new())
        }
        Err(problem) => (has_failed(TaskOutcome::Failed), problem.to_string()),
    };
    let WorkJudged { verdict, outcome, evidence, paths, conflicts, note } = judged;
    let mut ended = TaskEnded {
        child: session.id.to_string(),
        outcome,
        verdict,
        evidence,
        report,
        paths,
        conflicts,
        note,
        ..blank_end(&task)
    };
    if ended.outcome() == TaskOutcome::Merged && !work.merged.is_empty() {
        ended.paths = work.merged;
        ended.paths.sort();
        ended.paths.dedup();
    } else if !work.merged.is_empty() {
        ended.note +=
            &format!(" An earlier part of its work was merged: {}.", some_of(&work.merged, 10));
    }
    if work.worktree.is_some() && ended.outcome() != TaskOutcome::Discarded {
        keep_work(&child, &mut ended).await;
    }
    Ok(TaskEnded { note: ended.note.trim().to_owned(), last_seq: session.seq(), ..ended })
}

async fn keep_work(child: &Arc<Agent>, ended: &mut TaskEnded) {
    let has_landed = matches!(ended.outcome(), TaskOutcome::Merged | TaskOutcome::Unchanged);
    match worktree::keep_work(child, has_landed || child.role.scratch).await {
        Ok(branches) => ended.branches = branches,
        Err((branches, problem)) => {
            (ended.branches, ended.worktree) = (branches, text(&child.site.workspace));
            ended.note +=
                &format!(" Its files are still in {} ({}).", ended.worktree, problem.message);
        }
    }
    let project = &child.run.setup.project;
    if !ended.branches.is_empty() && project.location.git.is_none() {
        ended.note +=
            &format!(" The branch is in the repository {}.", project.spare_repository().display());
    }
    if ended.paths.is_empty() && ended.outcome() != TaskOutcome::Unchanged {
        ended.paths = changed_paths(child).unwrap_or_default();
    }
}

fn changed_paths(child: &Agent) -> Option<Vec<String>> {
    let (base, last) =
        child.session.read(|state| state.work.base.clone().zip(state.last_tree.clone()))?;
    let trees = child.run.setup.project.trees().ok()?;
    let deltas = block_in_place(|| trees.deltas(base.parse().ok()?, last.parse().ok()?).ok())?;
    Some(deltas.iter().take(MAX_PATHS).map(|delta| delta.path.display().to_string()).collect())
}
