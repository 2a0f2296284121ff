//! An agent's work as a change between two trees, and moving that onto its parent's newer files.

use std::collections::BTreeSet;
use std::path::PathBuf;

use stell_proto::Problem;
use stell_proto::v1::RebaseStarted;
use stell_proto::v1::event::Data;
use stell_workspace::{Delta, TreeId, Trees};

use crate::shift::{Files, Shift, added, names};

pub(super) const MAX_PATHS: usize = 100;

#[derive(Clone, Debug)]
pub(crate) struct Work {
    pub(crate) base: TreeId,
    pub(crate) last: TreeId,
    pub(crate) deltas: Vec<Delta>,
}

impl Work {
    /// As the files are now.
    pub(crate) async fn of(shift: &Shift) -> Result<Self, Problem> {
        let mut files = shift.files().await;
        let last = files.sync(Vec::new()).await?;
        let base =
            shift.agent.session.read(|state| state.work.base.clone().or(state.work.found.clone()));
        let base = base.and_then(|base| base.parse().ok()).unwrap_or(last);
        Ok(Self { base, last, deltas: files.trees(|trees| trees.deltas(base, last))? })
    }

    pub(super) fn paths(&self) -> Vec<String> {
        self.deltas.iter().take(MAX_PATHS).map(|delta| delta.path.display().to_string()).collect()
    }
}

/// Moves the work onto `parents` files, and returns the files in conflict. If there are any, it is
/// moved only `with_markers`.
pub(super) async fn onto(
    shift: &Shift,
    work: &Work,
    parents: TreeId,
    with_markers: bool,
) -> Result<BTreeSet<PathBuf>, Problem> {
    let work = &with_copies_in_base(shift, work, parents).await?;
    let ready = shift.agent.session.read(|state| state.work.worktree.clone().unwrap_or_default());
    let mut files = shift.files().await;
    let (base, to, conflicts) = files.trees(|trees| {
        // What the set-up command has made stays, and what no tree holds cannot come.
        let base = trees.replay(parents, ready.parent_tree.parse()?, ready.tree.parse()?)?.tree;
        let base = trees.take(base, work.base, &uncovered(trees, work.base, base)?)?;
        let replay = trees.replay(base, work.base, work.last)?;
        Ok((base, trees.with_markers(&replay, work.base, work.last)?, replay.conflicts))
    })?;
    if base != work.base && (conflicts.is_empty() || with_markers) {
        change(shift, &mut files, [work.last, to, base], &conflicts).await?;
    }
    Ok(conflicts)
}

/// No base holds the ignored files that were copied from the parent, so an edit to one looks like a
/// new file, and would clash with its own original.
async fn with_copies_in_base(shift: &Shift, work: &Work, parents: TreeId) -> Result<Work, Problem> {
    let come_upon = shift.agent.session.read(|state| state.work.come_upon.clone());
    let mut files = shift.files().await;
    let base = files.trees(|trees| {
        let mut copies = BTreeSet::new();
        for path in added(&work.deltas) {
            let Some(original) = trees.file(parents, &path)? else { continue };
            for tree in &come_upon {
                if trees.file(tree.parse()?, &path)? == Some(original) {
                    copies.insert(path.clone());
                }
            }
        }
        trees.take(work.base, parents, &copies)
    })?;
    if base != work.base {
        change(shift, &mut files, [work.last, work.last, base], &BTreeSet::new()).await?;
    }
    Ok(Work { base, last: work.last, deltas: files.trees(|trees| trees.deltas(base, work.last))? })
}

fn uncovered(
    trees: &Trees,
    from: TreeId,
    to: TreeId,
) -> Result<BTreeSet<PathBuf>, stell_workspace::Error> {
    Ok(trees
        .deltas(from, to)?
        .into_iter()
        .filter(|it| !it.is_covered())
        .map(|it| it.path)
        .collect())
}

async fn change(
    shift: &Shift,
    files: &mut Files<'_>,
    trees: [TreeId; 3],
    conflicts: &BTreeSet<PathBuf>,
) -> Result<(), Problem> {
    let [from_tree, to_tree, base_tree] = trees.map(|tree| tree.to_string());
    let started =
        RebaseStarted { from_tree, to_tree, base_tree, conflicts: names(conflicts, MAX_PATHS) };
    shift.agent.session.append([Data::RebaseStarted(started)])?;
    files.finish_writing().await?.unwrap_or(Ok(()))
}

/// Gives a teammate that begins another turn its lead's files, unless its unmerged work is in the way.
pub(crate) async fn catch_up(shift: &Shift) -> Result<(), Problem> {
    let Some(started) = shift.agent.task().and_then(|task| task.started).map(|(_, it)| it) else {
        return Ok(());
    };
    let is_fresh = shift.agent.session.read(|state| state.turn.steps == 0);
    if started.after_seq > 0
        && is_fresh
        && let Ok(parents) = started.tree.parse()
    {
        take_back(shift).await?;
        onto(shift, &Work::of(shift).await?, parents, false).await?;
    }
    Ok(())
}

/// A conflict that the agent was given.
pub(super) struct Attempt {
    pub(super) conflicts: BTreeSet<PathBuf>,
    pub(super) is_resolved: bool,
    pub(super) is_told: bool,
    /// Its base and its files, before.
    before: [TreeId; 2],
}

pub(super) async fn attempt(shift: &Shift, work: &Work) -> Result<Option<Attempt>, Problem> {
    let Some(conflict) = shift.agent.session.read(|state| state.work.conflict.clone()) else {
        return Ok(None);
    };
    shift.files().await.trees(|trees| {
        let before = [conflict.before[0].parse()?, conflict.before[1].parse()?];
        let conflicts = trees.replay(work.base, before[0], before[1])?.conflicts;
        let left = trees.unresolved(
            &conflicts,
            conflict.given.parse()?,
            work.last,
            [work.base, before[1]],
        )?;
        Ok(Some(Attempt {
            conflicts,
            is_resolved: left.is_empty(),
            is_told: conflict.is_told,
            before,
        }))
    })
}

/// Returns the work to what it was before a check that was cut off, or a conflict that the agent has
/// not resolved.
pub(crate) async fn take_back(shift: &Shift) -> Result<(), Problem> {
    shift.files().await.finish_writing().await?;
    if let Some(Ok(tree)) =
        shift.agent.session.read(|state| state.work.checking.as_deref().map(str::parse))
    {
        shift.files().await.return_to(tree).await?;
    }
    if shift.agent.session.read(|state| state.work.conflict.is_none()) {
        return Ok(());
    }
    let work = Work::of(shift).await?;
    match attempt(shift, &work).await? {
        Some(Attempt { is_resolved: false, before: [base, last], .. }) => {
            change(shift, &mut shift.files().await, [work.last, last, base], &BTreeSet::new()).await
        }
        _ => Ok(()),
    }
}
