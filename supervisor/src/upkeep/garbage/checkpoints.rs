//! Which of a project's trees are still needed.

use std::collections::HashSet;

use stell_proto::Problem;
use stell_proto::v1::Session;
use stell_proto::v1::event::Data;
use stell_sandbox::remove_tree;
use stell_workspace::Location;

use super::Collector;
use crate::setup::Project;
use crate::worktrees::Standing;

impl Collector<'_> {
    /// Takes each of the project's sessions with its top one, and those that have branches, if known.
    pub(super) fn sweep(
        &self,
        root: &str,
        sessions: &[(&Session, &Session)],
        with_branches: Option<&HashSet<String>>,
    ) -> Result<u64, Problem> {
        let (supervisor, mut freed) = (self.supervisor, 0);
        let project = Project::new(&supervisor.home, Location::at(root.as_ref()));
        if !sessions.iter().any(|(_, top)| self.is_recent(top)) {
            freed += remove_tree(&project.caches());
        }
        if !project.trees_folder().exists() {
            return Ok(freed);
        }
        let mut needed = Vec::new();
        for (session, top) in sessions {
            if self.is_recent(top) || self.has_worktree(session) {
                supervisor.store.reader(&session.id.parse()?).fold(u64::MAX, |event| {
                    needed.extend(event.data.iter().flat_map(trees_in).cloned());
                })?;
            } else if with_branches.is_none_or(|ids| ids.contains(&session.id)) {
                let session = supervisor.sessions.find(&session.id)?;
                let steps = Standing::of(supervisor, &session, self.all)?.steps;
                needed.extend(steps.into_iter().flat_map(<[String; 2]>::from));
            }
        }
        let needed = needed.iter().filter_map(|tree| tree.parse().ok()).collect();
        Ok(freed + project.trees()?.sweep(needed, self.began)?)
    }
}

fn trees_in(data: &Data) -> Vec<&String> {
    match data {
        Data::CheckpointCreated(it) => vec![&it.tree],
        Data::RestoreStarted(it) => vec![&it.from_tree, &it.to_tree],
        Data::MergeStarted(it) => vec![&it.from_tree, &it.to_tree, &it.child_tree],
        Data::RebaseStarted(it) => vec![&it.from_tree, &it.to_tree, &it.base_tree],
        Data::WorktreeReady(it) => vec![&it.tree, &it.parent_tree],
        Data::TaskStarted(it) => vec![&it.tree],
        Data::TaskOffered(it) => vec![&it.base_tree, &it.tree],
        Data::VerifyStarted(it) => vec![&it.tree],
        _ => Vec::new(),
    }
}
