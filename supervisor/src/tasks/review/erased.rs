//! A subagent inherits its parent's uncommitted changes, which `git status` shows it as dirt. If it
//! tidies them away, a merge would take them from the parent too.

use std::path::Path;

use stell_proto::Problem;

use crate::shift::Shift;
use crate::tasks::rebase::Work;
use crate::words::some_of;

/// The inherited changes that the work takes back.
pub(super) struct Erased {
    paths: String,
    /// A file is again just as in HEAD. Removing an untracked one is often a part of the task.
    pub(super) looks_like_tidying: bool,
}

impl Erased {
    pub(super) async fn by(shift: &Shift, work: &Work) -> Result<Option<Self>, Problem> {
        let ready = shift.agent.session.read(|state| state.work.worktree.clone());
        let Some(ready) = ready.filter(|ready| ready.head_tree != ready.parent_tree) else {
            return Ok(None);
        };
        let erased = shift.files().await.trees(|trees| {
            let (head, mut erased) = (ready.head_tree.parse()?, Vec::new());
            for delta in &work.deltas {
                if trees.file(head, &delta.path)? == delta.new {
                    erased.push(delta);
                }
            }
            Ok(erased)
        })?;
        Ok((!erased.is_empty()).then(|| Self {
            paths: some_of(erased.iter().map(|delta| delta.path.display()), 20),
            looks_like_tidying: erased.iter().any(|delta| delta.new.is_some()),
        }))
    }

    pub(super) fn question(&self, parents_files: &Path) -> String {
        include_str!("erased.md").replace("PARENT", &parents_files.to_string_lossy()) + &self.paths
    }

    pub(super) fn note(&self) -> String {
        format!("It took back uncommitted changes that it was given, in: {}.", self.paths)
    }
}
