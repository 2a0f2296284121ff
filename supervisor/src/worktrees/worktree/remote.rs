//! The worktree of an agent that works in pods. Each pod is brought up to the last checkpoint.
//!
//! Only to put unmerged work on a branch does it get a copy on this machine, in which no command of
//! the agent's ever runs. From there on that is a worktree like any other.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use stell_proto::Problem;
use stell_proto::worker::v1::{BundleRequest, CheckoutRequest, ExecuteRequest};
use stell_sandbox::Level;
use stell_workspace::Delta;
use tokio::io::AsyncWriteExt;

use super::{checkout_request, empty_folders, is_filled, judge_set_up, prepare, set_up_request};
use crate::agent::Agent;
use crate::session::State;
use crate::shift::Shift;
use crate::tasks::rebase::{self, Work};
use crate::words::shorten;
use crate::worktrees;

const MAX_SIDE_WORK_GIB: usize = 1;
/// Puts the files as they are on a side branch, and leaves the agent's own index and HEAD alone.
const COMMIT_ALL: &str = r#"export GIT_INDEX_FILE="$(git rev-parse --absolute-git-dir)/pod-files" &&
    git read-tree HEAD && git add --all && tree=$(git write-tree) &&
    git branch --force pod-files "$(git commit-tree -p HEAD -m "All of the pod's files" "$tree")""#;
const COMMIT_ALL_TIMEOUT_MS: u64 = 120_000;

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
    // A check that was cut off may have been run on the base, and so have left that as the last tree.
    let is_unchanged = |State { work, last_tree, .. }: &State| {
        work.conflict.is_none() && work.checking.is_none() && work.base == *last_tree
    };
    !has_copy(agent) && (files_are_safe || agent.session.read(is_unchanged))
}

fn side_bundle(agent: &Agent) -> PathBuf {
    agent.supervisor().store.folder(&agent.session.id).join("side.bundle")
}

/// As `fetch_side_work`, for a turn that fails or is cancelled while it has a pod.
pub(crate) async fn salvage(agent: &Arc<Agent>) -> Result<(), Problem> {
    if agent.supervisor().pods.of(&agent.session.id).is_none() {
        return Ok(());
    }
    let fetched = Shift::errand(agent, async |shift: Arc<Shift>| fetch_side_work(&shift).await);
    fetched.await.or_else(|problem| warn_of_side_work(agent, &problem))
}

/// Saves what is about to go with the pod, and is in no checkpoint: its branches and stashes, and
/// files that are too large or too many.
pub(crate) async fn fetch_side_work(shift: &Shift) -> Result<(), Problem> {
    let agent = &shift.agent;
    if agent.level() == Level::ReadOnly {
        return Ok(());
    }
    let is_covered = |work: Work| work.deltas.iter().all(Delta::is_covered);
    if !agent.role.scratch
        && !Work::of(shift).await.is_ok_and(is_covered)
        && let Err(problem) = commit_all(shift).await
    {
        let why = problem.message;
        agent.session.warn(format!("files that no checkpoint holds are not kept: {why}"))?;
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

async fn commit_all(shift: &Shift) -> Result<(), Problem> {
    let (line, timeout_ms) = (COMMIT_ALL.to_owned(), COMMIT_ALL_TIMEOUT_MS);
    let request = ExecuteRequest { line, timeout_ms, ..Default::default() };
    match shift.worker.client().execute(request).await?.into_inner() {
        execution if execution.exit_status == Some(0) => Ok(()),
        execution if execution.timed_out => Err(Problem::failed("git has taken too long")),
        execution => Err(Problem::failed(shorten(execution.output.trim(), 500))),
    }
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
    match kept {
        Ok(branches) => {
            let _ = fs::remove_file(bundle);
            branches
        }
        // It is the only copy.
        Err(Problem { message, .. }) => {
            let file = bundle.display();
            let warning = format!("the pod's branches and stashes are only in {file}: {message}");
            let _ = agent.session.warn(warning);
            Vec::new()
        }
    }
}

fn warn_of_side_work(agent: &Agent, problem: &Problem) -> Result<(), Problem> {
    let why = &problem.message;
    agent.session.warn(format!("any branches and stashes in the pod are not kept: {why}"))
}

fn cannot_write(path: &Path, error: std::io::Error) -> Problem {
    Problem::failed(format!("cannot write {}: {error}", path.display()))
}
