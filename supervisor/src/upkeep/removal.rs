//! Deleting a session with all under it. Their work stays, on branches.

use std::collections::BTreeSet;
use std::sync::Arc;

use stell_proto::v1::DeleteSessionResponse;
use stell_proto::{Problem, SessionId};
use stell_sandbox::remove_tree;
use tokio::task::block_in_place;
use tokio_util::sync::CancellationToken;

use crate::agent::temp_folder;
use crate::session::Session;
use crate::supervisor::Supervisor;
use crate::turns::stored_setup;
use crate::worktrees::{self, Repository, worktree};

pub(crate) async fn delete(
    supervisor: Arc<Supervisor>,
    top: Arc<Session>,
) -> Result<DeleteSessionResponse, Problem> {
    top.require_top("it goes with")?;
    let _occupation = top.occupy_between_turns(&CancellationToken::new()).await?;
    if top.read(|state| state.summary.is_unfinished()) {
        return Err(Problem::failed(format!(
            "session {} has an undo or a merge to finish",
            top.id
        ))
        .hint(format!("`stell attach {}` finishes it", top.id)));
    }
    let family = supervisor.sessions.descendants(&top);
    supervisor.browsers.end(&top.id).await;
    if let Some(it) = family.iter().find(|it| supervisor.jobs.has(&it.id)) {
        return Err(Problem::failed(format!("session {} has a job that is running", it.id))
            .hint("`stell jobs` lists jobs, and ends them"));
    } else if let Some(it) = family.iter().find(|it| supervisor.terminals.has(&it.id)) {
        return Err(Problem::failed(format!("session {} has a terminal open", it.id))
            .hint("exit its shell, or reload the page that has it"));
    }
    let branches = save_work(&supervisor, &family).await?;

    // The top goes last, so that after a crash it can be deleted again.
    let ids: Vec<_> = family.iter().rev().map(|session| session.id.clone()).collect();
    let hidden = family.iter().rev().try_for_each(|session| {
        block_in_place(|| {
            remove_tree(&worktrees::folder(&supervisor, &session.id));
            remove_tree(&temp_folder(&supervisor, &session.id));
        });
        supervisor.store.hide(&session.id).map(|()| session.seal())
    });
    supervisor.catalog.forget(ids.iter().filter(|id| supervisor.store.is_hidden(id)));
    hidden?;
    if let Err(error) = block_in_place(|| supervisor.store.remove_hidden()) {
        tracing::warn!(%error, "the logs of deleted sessions stay for now");
    }
    Ok(DeleteSessionResponse {
        deleted: ids.iter().rev().map(ToString::to_string).collect(),
        branches,
    })
}

/// Puts on branches what the worktrees still hold, and gives all of the family's branches.
async fn save_work(
    supervisor: &Arc<Supervisor>,
    family: &[Arc<Session>],
) -> Result<Vec<String>, Problem> {
    let top = &family[0];
    let has_folder = |session: &Session| worktrees::folder(supervisor, &session.id).exists();
    if family.len() == 1 && !has_folder(top) {
        return Ok(top.read(|state| state.summary.branches.clone()));
    }
    // A worktree borrows from that of its parent.
    for session in family.iter().rev().filter(|session| has_folder(session)) {
        save_worktree(supervisor, session).await.map_err(|why| {
            let folder = worktrees::folder(supervisor, &session.id);
            let place = folder.display();
            Problem::failed(format!("the work in {place} is on no branch: {}", why.message))
                .hint("take what you need from that folder, and remove it")
        })?;
    }
    let site = worktrees::site(supervisor, stored_setup(supervisor, top, None)?.0)?;
    let refs = Repository::refs(supervisor, &site, None).await?;
    if refs.pins.contains(&top.id) {
        Repository::remove_pin(supervisor, &site, &top.id).await?;
    }
    let ids: BTreeSet<&SessionId> = family.iter().map(|session| &session.id).collect();
    Ok(refs.branches.into_iter().filter(|(id, _)| ids.contains(id)).map(|(_, it)| it).collect())
}

async fn save_worktree(
    supervisor: &Arc<Supervisor>,
    session: &Arc<Session>,
) -> Result<(), Problem> {
    if session.read(|state| state.work.worktree.is_none()) {
        return Ok(());
    }
    let setup = stored_setup(supervisor, session.top(), None)?.0;
    let agent = worktrees::agent(supervisor, session, setup)?;
    match session.parent {
        Some(_) => worktree::keep_work(&agent, false).await.map(drop).map_err(|(_, why)| why),
        None => worktree::commit(&agent, "Save changes made in the worktree").await?,
    }
}
