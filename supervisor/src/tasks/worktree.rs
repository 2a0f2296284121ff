//! A subagent's worktree, from the empty folder to its removal.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use stell_proto::v1::TaskEnded;
use stell_proto::worker::v1::{BundleRequest, CheckoutRequest};
use stell_proto::{Problem, SessionId};
use stell_workspace::TreeId;
use tokio::io::AsyncWriteExt;
use tokio::task::block_in_place;

use crate::agent::{Agent, temp_folder};
use crate::garbage::remove_tree;
use crate::shift::Shift;
use crate::supervisor::Supervisor;
use crate::worker::text;

const BUNDLE_ATTEMPTS: u32 = 4;

/// It keeps the project's name, from which some tools take their own.
pub(super) fn place(parent: &Agent, child: &SessionId) -> PathBuf {
    let name = parent.site.workspace.file_name().unwrap_or("project".as_ref());
    parent.supervisor().worktrees().join(child.as_str()).join(name)
}

fn is_filled(agent: &Agent) -> bool {
    agent.session.read(|state| state.first_tree.is_some())
}

/// Makes the empty folders that the sandbox needs. A checkout that was cut short starts afresh.
pub(crate) fn make_room(agent: &Agent) -> Result<(), Problem> {
    if is_filled(agent) {
        return Ok(());
    }
    block_in_place(|| {
        [agent.site.workspace.clone()].into_iter().chain(agent.site.private_git()).try_for_each(
            |folder| {
                remove_tree(&folder);
                fs::create_dir_all(&folder).map_err(|error| {
                    Problem::failed(format!("cannot create {}: {error}", folder.display()))
                })
            },
        )
    })
}

/// Has the worker check out the parent's HEAD, and brings that up to the parent's files.
pub(crate) async fn fill(shift: &Shift) -> Result<(), Problem> {
    let agent = &shift.agent;
    let Some(parent) = agent.session.parent.as_ref().filter(|_| !is_filled(agent)) else {
        return Ok(());
    };
    let task =
        parent.read(|state| Some(state.turn.task(agent.session.id.as_str())?.started.tree.clone()));
    let wanted: TreeId = task.unwrap_or_default().parse()?;

    let users = agent.run.setup.project.location.git.as_ref();
    let source = parent.created().workspace;
    let request = CheckoutRequest {
        source: if users.is_some() || parent.parent.is_some() { source } else { String::new() },
        git_dir: text(&agent.site.private_git().unwrap_or_default().join("git")),
        user_config: users
            .map_or_else(|| "/dev/null".to_owned(), |git| text(&git.shared.join("config"))),
    };
    shift.worker.client().checkout(request).await.map_err(|status| {
        let problem = Problem::from(status);
        Problem { message: format!("cannot make a worktree: {}", problem.message), ..problem }
    })?;

    let mut files = shift.files().await;
    let checked_out = files.scan(Vec::new()).await?;
    let filled = files.write(checked_out, wanted).await?;
    let mut missing = files.trees(|trees| trees.deltas(filled, wanted))?;
    missing.retain(|delta| {
        delta.new.is_some() && delta.old.map(|old| old.kind()) != delta.new.map(|new| new.kind())
    });
    if !missing.is_empty() {
        let paths = crate::some_of(missing.iter().map(|delta| delta.path.display()), 5);
        let notice =
            format!("These are not in your worktree, being too large or git's own data: {paths}.");
        agent.session.append([crate::turns::message(stell_proto::v1::Author::Stell, &notice)])?;
    }
    files.sync(Vec::new()).await.map(drop)
}

/// Puts on branches whatever would be lost with the worktree. With an error, it must stay.
pub(super) async fn keep_work(
    child: &Arc<Agent>,
    files_are_safe: bool,
) -> Result<Vec<String>, (Vec<String>, Problem)> {
    let bundle = child.supervisor().store.folder(&child.session.id).join("work.bundle");
    let mut bundled = Ok(());
    // Its worker may be killed like any other, and all that it does can be done again.
    for _ in 0..BUNDLE_ATTEMPTS {
        let target = bundle.clone();
        bundled = Shift::errand(child, async move |shift| {
            write_bundle(&shift, files_are_safe, target).await
        })
        .await;
        if bundled.is_ok() {
            break;
        }
    }
    let mut branches = Ok(Vec::new());
    if fs::metadata(&bundle).is_ok_and(|file| file.len() > 0) {
        branches = child.run.repository.lock().await.keep(child, &bundle).await;
    }
    let _ = fs::remove_file(bundle);
    match (bundled, branches) {
        (Ok(()), Ok(branches)) => Ok(branches),
        (Err(problem), branches) => Err((branches.unwrap_or_default(), problem)),
        (Ok(()), Err(problem)) => Err((Vec::new(), problem)),
    }
}

async fn write_bundle(shift: &Shift, files_are_safe: bool, path: PathBuf) -> Result<(), Problem> {
    let (agent, session) = (&shift.agent, &shift.agent.session);
    let is_untouched = async || {
        let now = shift.files().await.sync(Vec::new()).await.ok().map(|tree| tree.to_string());
        now == session.read(|state| state.first_tree.clone())
    };
    let message = match files_are_safe || is_untouched().await {
        true => String::new(),
        false => format!(
            "{}\n\nUnmerged work of stell's session {}.",
            session.created().title,
            session.id
        ),
    };
    let request =
        BundleRequest { message, base: agent.run.repository.lock().await.base(agent).await };
    let mut chunks = shift.worker.client().bundle(request).await?.into_inner();
    let mut file = tokio::fs::File::create(path).await.map_err(Problem::failed)?;
    while let Some(chunk) = chunks.message().await? {
        file.write_all(&chunk.data).await.and(file.flush().await).map_err(Problem::failed)?;
    }
    Ok(())
}

/// Removes what a task that has ended leaves behind, unless that still holds work.
pub(super) fn clear_away(supervisor: &Supervisor, ended: &TaskEnded) {
    let Ok(id) = ended.child.parse::<SessionId>() else { return };
    block_in_place(|| {
        remove_tree(&temp_folder(supervisor, &id));
        if ended.worktree.is_empty() {
            remove_tree(&supervisor.worktrees().join(id.as_str()));
        }
    });
}
