//! An agent's worktree, from the empty folder to its removal.

mod keep;
pub(crate) mod remote;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use stell_proto::v1::event::Data;
use stell_proto::v1::{Author, McpForge, TaskEnded, WorktreeReady, WorktreeRemoved};
use stell_proto::worker::v1::{CheckoutRequest, ExecuteRequest, Execution};
use stell_proto::{Problem, SessionId};
use stell_sandbox::{Level, remove_tree};
use stell_workspace::TreeId;
use tokio::task::block_in_place;

pub(crate) use self::keep::{commit, keep_work, lacks_side_work, save};
use crate::agent::{Agent, temp_folder};
use crate::paths::text;
use crate::session::Task;
use crate::shift::{Shift, Traces};
use crate::supervisor::Supervisor;
use crate::walls::worker::is_loss;
use crate::words::{abridge, message, some_of};

const SETUP_OUTPUT_BYTES: usize = 4_000;

/// It keeps the project's name, from which some tools take their own.
pub(crate) fn place(supervisor: &Supervisor, source: &Path, session: &SessionId) -> PathBuf {
    let name = source.file_name().unwrap_or("project".as_ref());
    supervisor.worktrees().join(session.as_str()).join(name)
}

/// Whether one of stell's branches is `stell/ID` or stands in for that, and is not side work.
pub(crate) fn holds_files(branch: &str) -> bool {
    branch.split_once('-').is_none_or(|(_, suffix)| suffix.parse::<u32>().is_ok())
}

/// The branch on which a top agent's files were last put.
fn saved_branch(agent: &Agent) -> Option<String> {
    agent.session.read(|state| state.summary.branches.iter().find(|it| holds_files(it)).cloned())
}

fn git_dir(agent: &Agent) -> PathBuf {
    agent.site.private_git().unwrap_or_default().join("git")
}

fn is_filled(agent: &Agent) -> bool {
    agent.session.read(|state| state.work.worktree.is_some())
}

/// Makes the empty folders that the sandbox needs. A checkout that was cut short starts afresh.
pub(crate) fn make_room(agent: &Agent) -> Result<(), Problem> {
    if agent.parent.is_none() {
        agent.run.setup.require_workspace()?;
        // The user may have removed it by hand.
        if is_filled(agent) && !agent.site.workspace.exists() {
            agent.session.append([Data::WorktreeRemoved(WorktreeRemoved {})])?;
        }
    }
    if is_filled(agent) { Ok(()) } else { empty_folders(agent) }
}

fn empty_folders(agent: &Agent) -> Result<(), Problem> {
    let mut folders = [agent.site.workspace.clone()].into_iter().chain(agent.site.private_git());
    block_in_place(|| {
        folders.try_for_each(|folder| {
            empty(&folder).map_err(|error| {
                Problem::failed(format!("cannot create {}: {error}", folder.display()))
            })
        })
    })
}

/// The folder itself stays, since a worker that may only read can be in it already.
fn empty(folder: &Path) -> std::io::Result<()> {
    fs::create_dir_all(folder)?;
    fs::read_dir(folder)?.try_for_each(|entry| {
        remove_tree(&entry?.path());
        Ok(())
    })
}

/// Sees that the worktree is ready for work. A top agent's turn starts with the commits that the
/// user has added to its branch.
pub(crate) async fn fill(shift: &Shift) -> Result<(), Problem> {
    let agent = &shift.agent;
    let is_fresh =
        agent.session.read(|state| state.turn.steps == 0 && !Shift::has_loose_ends(state));
    if is_filled(agent) && !(is_fresh && saved_branch(agent).is_some()) {
        Ok(())
    } else if agent.level() == Level::ReadOnly {
        Shift::errand(agent, async |shift: Arc<Shift>| check_out(&shift).await).await
    } else {
        check_out(shift).await
    }
}

/// Has the worker check out the HEAD of the parent, or the user's branch or HEAD, and prepares that.
/// A forge's repository starts empty.
pub(crate) async fn check_out(shift: &Shift) -> Result<(), Problem> {
    let agent = &shift.agent;
    if agent.session.created().forge.is_some() {
        let request = checkout_request(agent, &agent.site.workspace, false);
        shift.worker.client().checkout(request).await?;
        return prepare(shift).await;
    }
    let location = &agent.run.setup.project.location;
    let source = agent.parent.as_ref().map_or(&location.root, |parent| &parent.site.workspace);
    let has_git =
        location.git.is_some() || agent.parent.as_ref().is_some_and(|it| it.parent.is_some());
    let own_branch =
        || saved_branch(agent).unwrap_or_else(|| format!("stell/{}", agent.session.id));
    let branch = agent.parent.is_none().then(own_branch);
    if let Some(branch) = branch.as_ref().filter(|_| !is_filled(agent)) {
        let mut repository = agent.run.repository.lock().await;
        if repository.pin_at(agent, &format!("refs/heads/{branch}")).await.is_err() {
            repository.pin(agent).await;
        }
    }
    let branch = branch.unwrap_or_default();
    let request = CheckoutRequest { branch, ..checkout_request(agent, source, has_git) };
    match shift.worker.client().checkout(request).await.map_err(Problem::from) {
        Ok(_) if is_filled(agent) => shift.files().await.sync(Vec::new()).await.map(drop),
        Ok(_) => prepare(shift).await,
        // The branch has gone, or has gone another way. The next commit finds a place of its own.
        Err(problem) if is_filled(agent) && !is_loss(&problem) => Ok(()),
        Err(problem) => Err(Problem {
            message: format!("cannot make a worktree: {}", problem.message),
            ..problem
        }),
    }
}

fn checkout_request(agent: &Agent, source: &Path, has_git: bool) -> CheckoutRequest {
    let git = agent.run.setup.project.location.git.as_ref();
    CheckoutRequest {
        source: if has_git { text(source) } else { String::new() },
        git_dir: text(&git_dir(agent)),
        user_config: git
            .map_or_else(|| "/dev/null".to_owned(), |git| text(&git.shared.join("config"))),
        include_from: text(source),
        ..Default::default()
    }
}

async fn prepare(shift: &Shift) -> Result<(), Problem> {
    let agent = &shift.agent;
    if let Some(forge) = agent.session.created().forge {
        copy_files(shift, forges_files(shift, &forge).await?).await?;
    }
    let head_tree = match agent.task().and_then(|task| task.started) {
        Some((_, started)) => copy_files(shift, started.tree.parse()?).await?.to_string(),
        None => String::new(),
    };
    let parent_tree = shift.files().await.sync(Vec::new()).await?.to_string();
    let mut tree = parent_tree.clone();
    if let Some(command) = &agent.run.setup.settings.worktrees.setup {
        let executions = shift.execute(vec![set_up_request(agent, command)], Traces::Keep).await?;
        judge_set_up(command, &executions[0])?;
        tree = shift.files().await.sync(Vec::new()).await?.to_string();
    }
    let commit = match agent.is_remote() {
        true => agent.run.repository.lock().await.base(agent).await,
        false => String::new(),
    };
    let ready = WorktreeReady { tree, parent_tree, head_tree, commit };
    agent.session.append([Data::WorktreeReady(ready)])
}

/// Its template, or what it had when its last worktree was removed.
async fn forges_files(shift: &Shift, forge: &McpForge) -> Result<TreeId, Problem> {
    let session = &shift.agent.session;
    let last = session.read(|state| state.last_tree.clone().filter(|_| state.work.base.is_some()));
    let tree: TreeId = last.as_ref().unwrap_or(&forge.template).parse()?;
    if shift.files().await.trees(|trees| Ok(trees.has(tree)))? {
        return Ok(tree);
    }
    Err(Problem::failed(format!("`stell gc` has removed the files of session {}", session.id))
        .hint("`stell mcp forge` starts again"))
}

fn set_up_request(agent: &Agent, command: &str) -> ExecuteRequest {
    let seconds = agent.run.setup.settings.agents.verify_timeout_s.get();
    let (line, timeout_ms) = (command.to_owned(), u64::from(seconds) * 1000);
    ExecuteRequest { line, timeout_ms, ..Default::default() }
}

fn judge_set_up(command: &str, execution: &Execution) -> Result<(), Problem> {
    match execution.exit_status {
        Some(0) => Ok(()),
        _ => Err(Problem::failed(format!(
            "the set-up command `{command}` (worktrees.setup) {}:\n{}",
            if execution.timed_out { "timed out" } else { "failed" },
            abridge(execution.output.trim(), SETUP_OUTPUT_BYTES)
        ))),
    }
}

/// Brings the checkout up to the parent's files, and returns what it was.
async fn copy_files(shift: &Shift, wanted: TreeId) -> Result<TreeId, Problem> {
    let mut files = shift.files().await;
    let checked_out = files.scan(Vec::new()).await?;
    let filled = files.write(checked_out, wanted).await?;
    let mut missing = files.trees(|trees| trees.deltas(filled, wanted))?;
    missing.retain(|delta| {
        delta.new.is_some() && delta.old.map(|old| old.kind()) != delta.new.map(|new| new.kind())
    });
    if !missing.is_empty() {
        let paths = some_of(missing.iter().map(|delta| delta.path.display()), 5);
        let notice =
            format!("These are not in your worktree, being too large or git's own data: {paths}.");
        shift.agent.session.append([message(Author::Stell, &notice)])?;
    }
    Ok(checked_out)
}

/// Removes what a task leaves behind, if it is over for good.
pub(crate) fn clear_away(parent: &Agent, task: &Task) {
    task.end().filter(|_| !task.is_live()).inspect(|ended| remove(parent, ended));
}

/// Spares a worktree that still holds work.
pub(crate) fn remove(parent: &Agent, ended: &TaskEnded) {
    let (supervisor, Ok(id)) = (parent.supervisor(), ended.child.parse::<SessionId>()) else {
        return;
    };
    supervisor.trash.take(&temp_folder(supervisor, &id));
    if ended.worktree.is_empty() {
        supervisor.trash.take(&supervisor.worktrees().join(id.as_str()));
    }
}
