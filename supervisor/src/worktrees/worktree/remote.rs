//! The worktree of an agent that works in pods. Each pod is brought up to the last checkpoint.
//!
//! Only to put unmerged work on a branch does it get a copy on this machine, in which no command of
//! the agent's ever runs. From there on that is a worktree like any other.

use std::fs;
use std::path::{Path, PathBuf};

use stell_proto::Problem;
use stell_proto::worker::v1::{BundleRequest, CheckoutRequest};
use stell_sandbox::Level;
use tokio::io::AsyncWriteExt;

use super::{checkout_request, empty_folders, is_filled, judge_set_up, prepare, set_up_request};
use crate::agent::Agent;
use crate::shift::Shift;
use crate::tasks::rebase;
use crate::worktrees;

const MAX_SIDE_WORK_GIB: usize = 1;

/// Makes the files of a new pod, which are those from which the agent began, the agent's.
pub(crate) async fn furnish(shift: &Shift) -> Result<(), Problem> {
    let agent = &shift.agent;
    if !is_filled(agent) {
        return prepare(shift).await;
    }
    // What it had made has gone with the last pod. None of this is news for the log.
    if let Some(command) = &agent.run.setup.settings.worktrees.setup {
        shift.stock().await?;
        let execution = shift.worker.client().execute(set_up_request(agent, command)).await?;
        judge_set_up(command, &execution.into_inner())?;
    }
    return_to_last_checkpoint(shift).await?;
    // A teammate that only reads could not do this in its turn.
    rebase::catch_up(shift).await
}

async fn return_to_last_checkpoint(shift: &Shift) -> Result<(), Problem> {
    let last = shift.agent.session.read(|state| state.last_tree.clone()).unwrap_or_default();
    shift.files().await.return_to(last.parse()?).await
}

/// Is there once the copy is whole. No worker can write it.
fn seal(agent: &Agent) -> PathBuf {
    agent.site.workspace.with_added_extension("whole")
}

pub(crate) fn has_copy(agent: &Agent) -> bool {
    seal(agent).exists() && agent.site.workspace.is_dir()
}

/// The folder around it stays, empty: by that `gc` knows that the agent needs its checkpoints.
pub(crate) fn discard_copy(agent: &Agent) -> Result<(), Problem> {
    let supervisor = agent.supervisor();
    let folder = worktrees::folder(supervisor, &agent.session.id);
    supervisor.trash.take(&folder);
    fs::create_dir_all(&folder).map_err(|error| cannot_write(&folder, error))
}

pub(crate) fn make_room_for_copy(agent: &Agent) -> Result<(), Problem> {
    discard_copy(agent).and_then(|()| empty_folders(agent))
}

/// It is a checkout of the commit at which the agent began. On a later one, its branch would take
/// back what the user has committed since.
pub(crate) async fn make_copy(shift: &Shift) -> Result<(), Problem> {
    let agent = &shift.agent;
    let location = &agent.run.setup.project.location;
    let ready = agent.session.read(|state| state.work.worktree.clone()).unwrap_or_default();
    let request = checkout_request(agent, &location.root, location.git.is_some());
    shift.worker.client().checkout(CheckoutRequest { commit: ready.commit, ..request }).await?;
    return_to_last_checkpoint(shift).await?;
    Ok(stell_store::replace_file(&seal(agent), b"")?)
}

/// Whether there is no reason to make a copy.
pub(super) fn has_nothing_to_keep(agent: &Agent, files_are_safe: bool) -> bool {
    let is_unchanged = || {
        agent
            .session
            .read(|state| state.work.conflict.is_none() && state.work.base == state.last_tree)
    };
    !has_copy(agent) && (files_are_safe || is_unchanged())
}

fn side_bundle(agent: &Agent) -> PathBuf {
    agent.supervisor().store.folder(&agent.session.id).join("side.bundle")
}

/// Saves the branches and stashes that are about to go with the pod. No checkpoint holds them.
pub(crate) async fn fetch_side_work(shift: &Shift) -> Result<(), Problem> {
    let agent = &shift.agent;
    if agent.level() == Level::ReadOnly {
        return Ok(());
    }
    let (whole, part) = (side_bundle(agent), side_bundle(agent).with_added_extension("part"));
    let fetched = match download(shift, &part).await {
        Ok(0) => Ok(()),
        Ok(_) => fs::rename(&part, &whole).map_err(|error| cannot_write(&whole, error)),
        Err(problem) => Err(problem),
    };
    let _ = fs::remove_file(part);
    fetched.or_else(|problem| warn_of_side_work(agent, &problem))
}

async fn download(shift: &Shift, path: &Path) -> Result<usize, Problem> {
    let mut chunks = shift.worker.client().bundle(BundleRequest::default()).await?.into_inner();
    let cannot = |error| cannot_write(path, error);
    let (mut file, mut bytes) = (tokio::fs::File::create(path).await.map_err(cannot)?, 0);
    while let Some(chunk) = chunks.message().await? {
        bytes += chunk.data.len();
        if bytes > MAX_SIDE_WORK_GIB << 30 {
            return Err(Problem::failed(format!("they take over {MAX_SIDE_WORK_GIB} GiB")));
        }
        file.write_all(&chunk.data).await.map_err(cannot)?;
    }
    file.flush().await.map_err(cannot)?;
    Ok(bytes)
}

/// Puts them on branches, and names those.
pub(super) async fn keep_side_work(agent: &Agent) -> Vec<String> {
    let bundle = side_bundle(agent);
    if !bundle.exists() {
        return Vec::new();
    }
    let kept = agent.run.repository.lock().await.keep(agent, &bundle).await;
    let _ = fs::remove_file(bundle);
    kept.inspect_err(|problem| drop(warn_of_side_work(agent, problem))).unwrap_or_default()
}

fn warn_of_side_work(agent: &Agent, problem: &Problem) -> Result<(), Problem> {
    let why = &problem.message;
    agent.session.warn(format!("any branches and stashes in the pod are not kept: {why}"))
}

fn cannot_write(path: &Path, error: std::io::Error) -> Problem {
    Problem::failed(format!("cannot write {}: {error}", path.display()))
}
