//! The merge queue. One subagent at a time has its parent's desk, runs the checks on the merged
//! tree in its own worktree, and has that written to the parent's files: whole, or not at all.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{MergeStarted, Verdict, VerifyCompleted};
use stell_workspace::TreeId;

use super::check;
use super::check::own::OwnCheck;
use super::rebase::{self, Work};
use crate::agent::Agent;
use crate::session::{Merge, Task};
use crate::shift::{Shift, added, names};
use crate::walls::worker::is_loss;

/// An edit by the user during a check counts as made after the merge. Only one that clashes with the
/// work makes another round necessary.
const ROUNDS: u32 = 3;

#[derive(Debug)]
pub(super) enum Fate {
    Merged,
    Refused(String),
    Conflict(BTreeSet<PathBuf>),
    /// The agent's files now have the markers of this conflict.
    HandedBack(BTreeSet<PathBuf>),
    /// On the merged tree, which the agent's files now are.
    Failed(VerifyCompleted),
}

/// Work that has not been written, and the parent's files at that moment.
struct Unmerged {
    parents: TreeId,
    conflicts: BTreeSet<PathBuf>,
}

/// Merges work that has passed `checks` by itself.
pub(super) async fn land(
    shift: &Shift,
    parent: &Agent,
    mut work: Work,
    checks: &[String],
) -> Result<Fate, Problem> {
    let desk = Arc::new(parent.take_desk().await);
    let child = shift.agent.session.id.to_string();
    let task = shift.agent.task().filter(|_| !checks.is_empty());
    let others = task.map(|task| rechecks(parent, &task, checks)).unwrap_or_default();
    let (mut is_checked, mut conflicts) = (checks.is_empty(), BTreeSet::new());
    for _ in 0..ROUNDS {
        let merging = parent.with_shift(|shift| {
            let (desk, work) = (desk.clone(), work.clone());
            let (child, checks) = (child.clone(), checks.to_vec());
            async move { (merge(&shift, child, work, checks, is_checked).await, desk).0 }
        });
        let unmerged = match merging.await {
            Ok(Ok(fate)) => return Ok(fate),
            Ok(Err(unmerged)) => unmerged,
            Err(problem) => {
                return Ok(Fate::Refused(format!("The merge failed: {}.", problem.message)));
            }
        };
        conflicts = unmerged.conflicts;
        let may_resolve = shift.agent.session.read(|state| !state.work.has_had_conflict);
        match rebase::onto(shift, &work, unmerged.parents, may_resolve).await {
            Ok(found) if found.is_empty() => work = Work::of(shift).await?,
            Ok(found) if may_resolve => return Ok(Fate::HandedBack(found)),
            Ok(found) => return Ok(Fate::Conflict(found)),
            Err(problem) if is_loss(&problem) => return Err(problem),
            Err(problem) => {
                return Ok(Fate::Refused(format!("The merge failed: {}.", problem.message)));
            }
        }
        for command in checks.iter().chain(&others) {
            match check::run(shift, command, Some(work.last)).await? {
                passed if passed.verdict() == Verdict::Pass => {}
                // Later work has outdated it, so its failure is not this work's doing.
                _ if others.contains(command)
                    && !check::passes_without(shift, command, &work).await? => {}
                failed => return Ok(Fate::Failed(failed)),
            }
        }
        is_checked = true;
    }
    Ok(Fate::Conflict(conflicts))
}

/// The checks of the agent's own subagents that its `work` still passes. They go up with it.
pub(super) async fn inherited(
    shift: &Shift,
    work: &Work,
    own: &[String],
) -> Result<Vec<String>, Problem> {
    let all = shift
        .agent
        .session
        .read(|state| newest_checks(&shift.agent, state.board.merges.iter(), own));
    let mut passed = Vec::new();
    for command in all {
        if check::run(shift, &command, Some(work.last)).await?.verdict() == Verdict::Pass {
            passed.push(command);
        }
    }
    Ok(passed)
}

/// The other checks that the merged tree must pass: those of the tasks merged since this one started.
fn rechecks(parent: &Agent, task: &Task, own: &[String]) -> Vec<String> {
    parent.session.read(|state| {
        let merges = &state.board.merges;
        let since = merges[merges.partition_point(|merge| merge.seq < task.apart_since)..].iter();
        newest_checks(parent, since.filter(|it| !task.terms.depends_on.contains(&it.task)), own)
    })
}

fn newest_checks<'a>(
    agent: &Agent,
    merges: impl DoubleEndedIterator<Item = &'a Merge>,
    known: &[String],
) -> Vec<String> {
    let mut seen: BTreeSet<_> = known.iter().collect();
    let commands = merges.rev().flat_map(|merge| &merge.checks).filter(|it| seen.insert(it));
    // One of stell's own judges what its task has changed, and says nothing of other work.
    let commands = commands.filter(|it| OwnCheck::parse(it).is_none());
    commands.take(agent.run.setup.settings.agents.max_rechecks.into()).cloned().collect()
}

/// In the parent's shift. Writes the work if it `is_checked` and nothing stands in the way.
async fn merge(
    shift: &Shift,
    child: String,
    work: Work,
    checks: Vec<String>,
    is_checked: bool,
) -> Result<Result<Fate, Unmerged>, Problem> {
    let (session, child_tree) = (&shift.agent.session, work.last.to_string());
    let refuse = |what: &str, paths: &BTreeSet<PathBuf>| {
        Ok(Ok(Fate::Refused(format!("It changed {what}: {}.", names(paths, 10).join(", ")))))
    };
    let earlier =
        session.read(|state| state.board.merge_of(state.board.of_child(&child)?).cloned());
    match earlier.filter(|merge| merge.child_tree == child_tree).and_then(|merge| merge.is_whole) {
        Some(true) => return Ok(Ok(Fate::Merged)),
        Some(false) => return Err(Problem::failed("only part of it could be written")),
        None => {}
    }
    let mut files = shift.files().await;
    let now = files.sync(added(&work.deltas)).await?;
    let replay = files.trees(|trees| trees.replay(now, work.base, work.last))?;
    // A rename on the parent's side can lead an edit to another path.
    let written =
        files.trees(|trees| trees.deltas(now, replay.tree))?.into_iter().map(|it| it.path);
    let touched = written.chain(replay.conflicts.iter().cloned());
    let protected: BTreeSet<_> =
        touched.filter(|path| shift.agent.site.is_protected(path)).collect();
    if !protected.is_empty() {
        return refuse("protected paths, which only the user may merge", &protected);
    } else if !replay.uncovered.is_empty() {
        return refuse(
            "files that are too large to merge, or a nested repository",
            &replay.uncovered,
        );
    } else if !is_checked || !replay.conflicts.is_empty() {
        return Ok(Err(Unmerged { parents: now, conflicts: replay.conflicts }));
    }
    let (from_tree, to_tree) = (now.to_string(), replay.tree.to_string());
    session.append([Data::MergeStarted(MergeStarted {
        child,
        from_tree,
        to_tree,
        child_tree,
        checks,
    })])?;
    files.finish_writing().await?.unwrap_or(Ok(())).map(|()| Ok(Fate::Merged))
}
