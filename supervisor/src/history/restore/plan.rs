//! What an agent's files would be after some steps, each merged three-way into them as they are now.

use std::collections::BTreeSet;
use std::path::PathBuf;

use stell_proto::Problem;
use stell_workspace::{Replay, TreeId, Trees};

use super::Step;
use crate::shift::{Files, added};

#[derive(Debug)]
pub(crate) struct Plan {
    pub(crate) now: TreeId,
    pub(crate) goal: Replay,
    /// The files that differ between the two.
    pub(crate) paths: BTreeSet<PathBuf>,
}

/// Whether the files that are found become a checkpoint.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Scan {
    Logged,
    Unlogged,
}

impl Plan {
    pub(crate) async fn of(
        files: &mut Files<'_>,
        steps: &[Step],
        scan: Scan,
    ) -> Result<Self, Problem> {
        let steps = files.trees(|trees| Ok(known(trees, steps)))??;
        let mut arriving = Vec::new();
        for &(from, to) in &steps {
            arriving.extend(added(&files.trees(|trees| trees.deltas(from, to))?));
        }
        let now = match scan {
            Scan::Logged => files.sync(arriving).await?,
            Scan::Unlogged => files.scan(arriving).await?,
        };
        files.trees(|trees| {
            let mut goal =
                Replay { tree: now, conflicts: BTreeSet::new(), uncovered: BTreeSet::new() };
            for (from, to) in steps {
                let Replay { tree, conflicts, uncovered } = trees.replay(goal.tree, from, to)?;
                goal.tree = tree;
                goal.conflicts.extend(conflicts);
                goal.uncovered.extend(uncovered);
            }
            // A file that clashes at any step stays as it is, rather than half restored.
            goal.tree = trees.take(goal.tree, now, &goal.conflicts)?;
            let paths = trees.deltas(now, goal.tree)?.into_iter().map(|it| it.path).collect();
            Ok(Self { now, goal, paths })
        })
    }
}

pub(super) fn known(trees: &Trees, steps: &[Step]) -> Result<Vec<(TreeId, TreeId)>, Problem> {
    steps.iter().map(|(from, to)| Ok((kept(trees, from)?, kept(trees, to)?))).collect()
}

pub(crate) fn kept(trees: &Trees, tree: &str) -> Result<TreeId, Problem> {
    let found = tree.parse().ok().filter(|tree| trees.has(*tree));
    found.ok_or_else(|| Problem::failed("those checkpoints are gone: `stell gc` removes old ones"))
}
