//! `stell worktrees`.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use stell_proto::Problem;
use stell_proto::v1::{Caller, Overrides, Worktree};

use super::{Repository, Standing, worktree};
use crate::setup::Setup;
use crate::supervisor::Supervisor;

pub(crate) async fn list(
    supervisor: &Arc<Supervisor>,
    caller: Caller,
) -> Result<Vec<Worktree>, Problem> {
    Ok(survey(supervisor, caller).await?.into_iter().map(|(row, _)| row).collect())
}

/// Those of the list that have a branch which the user has yet to merge.
pub(crate) async fn unmerged(
    supervisor: &Arc<Supervisor>,
    caller: Caller,
) -> Result<Vec<Worktree>, Problem> {
    let rows = survey(supervisor, caller).await?.into_iter();
    Ok(rows.filter_map(|(row, is_unmerged)| is_unmerged.then_some(row)).collect())
}

async fn survey(
    supervisor: &Arc<Supervisor>,
    caller: Caller,
) -> Result<Vec<(Worktree, bool)>, Problem> {
    let setup = Setup::of_caller(&supervisor.home, caller, &Overrides::default())?;
    let site = super::site(supervisor, setup)?;
    let mut branches = BTreeMap::<_, Vec<_>>::new();
    for (id, branch) in Repository::refs(supervisor, &site, None).await?.branches {
        branches.entry(id.to_string()).or_default().push(branch);
    }
    // It fails where HEAD has no commit.
    let in_head = Repository::refs(supervisor, &site, Some("--merged=HEAD")).await;
    let in_head: HashSet<_> =
        in_head.unwrap_or_default().branches.into_iter().map(|(_, branch)| branch).collect();

    let (all, mut rows) = (supervisor.catalog.all()?, Vec::new());
    // Only one with a name can be a merge, and a schedule leaves thousands that have none.
    let named = Vec::from_iter(all.iter().filter(|it| !it.name.is_empty()).cloned());
    for summary in &all {
        let has_folder = super::folder(supervisor, &summary.id.parse()?).exists();
        let branches = branches.remove(&summary.id).unwrap_or_default();
        if !has_folder && branches.iter().all(|branch| in_head.contains(branch)) {
            continue;
        }
        let session = supervisor.sessions.find(&summary.id)?;
        // Linked worktrees of the user's share their branches.
        if branches.is_empty() && session.checkout().root != site.workspace {
            continue;
        }
        let Standing { outcome, verdict, steps, .. } = Standing::of(supervisor, &session, &named)?;
        let is_merged = |branch: &String| {
            in_head.contains(branch) || (steps.is_empty() && worktree::holds_files(branch))
        };
        let is_unmerged = !branches.iter().all(is_merged);
        if has_folder || is_unmerged {
            let row = Worktree {
                session: summary.id.clone(),
                title: summary.title.clone(),
                state: summary.state,
                outcome: outcome.into(),
                verdict: verdict.into(),
                branches,
                path: if has_folder { summary.workspace.clone() } else { String::new() },
            };
            rows.push((row, is_unmerged));
        }
    }
    Ok(rows)
}
