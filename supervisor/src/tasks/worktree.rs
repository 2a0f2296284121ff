//! An agent's worktree, from the empty folder to its removal.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use stell_proto::v1::event::Data;
use stell_proto::v1::{Author, TaskEnded, WorktreeReady, WorktreeSaved};
use stell_proto::worker::v1::{BundleRequest, CheckoutRequest, ExecuteRequest};
use stell_proto::{Problem, SessionId};
use stell_workspace::TreeId;
use tokio::io::AsyncWriteExt;
use tokio::task::block_in_place;

use super::rebase;
use crate::agent::{Agent, temp_folder};
use crate::garbage::remove_tree;
use crate::session::Task;
use crate::shift::{Shift, Traces};
use crate::supervisor::Supervisor;
use crate::turns::message;
use crate::worker::text;

const BUNDLE_ATTEMPTS: u32 = 4;
const SETUP_OUTPUT_BYTES: usize = 4_000;

/// It keeps the project's name, from which some tools take their own.
pub(crate) fn place(supervisor: &Supervisor, source: &Path, session: &SessionId) -> PathBuf {
    let name = source.file_name().unwrap_or("project".as_ref());
    supervisor.worktrees().join(session.as_str()).join(name)
}

fn is_filled(agent: &Agent) -> bool {
    agent.session.read(|state| state.work.worktree.is_some())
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

/// Has the worker check out the HEAD of the parent, or of the user, and prepares that for work.
pub(crate) async fn fill(shift: &Shift) -> Result<(), Problem> {
    let agent = &shift.agent;
    if is_filled(agent) {
        return Ok(());
    }
    let location = &agent.run.setup.project.location;
    let source =
        text(agent.parent.as_ref().map_or(&location.root, |parent| &parent.site.workspace));
    let has_git =
        location.git.is_some() || agent.parent.as_ref().is_some_and(|it| it.parent.is_some());
    let mut branch = String::new();
    if agent.parent.is_none() {
        agent.run.repository.lock().await.pin(agent).await;
        branch = format!("stell/{}", agent.session.id);
    }
    let config = location.git.as_ref().map(|git| text(&git.shared.join("config")));
    let request = CheckoutRequest {
        source: if has_git { source.clone() } else { String::new() },
        git_dir: text(&agent.site.private_git().unwrap_or_default().join("git")),
        user_config: config.unwrap_or_else(|| "/dev/null".to_owned()),
        branch,
        include_from: source,
    };
    shift.worker.client().checkout(request).await.map_err(|status| {
        let problem = Problem::from(status);
        Problem { message: format!("cannot make a worktree: {}", problem.message), ..problem }
    })?;
    if let Some((_, started)) = agent.task().and_then(|task| task.started) {
        copy_files(shift, started.tree.parse()?).await?;
    }
    let parent_tree = shift.files().await.sync(Vec::new()).await?.to_string();
    let mut tree = parent_tree.clone();
    if let Some(command) = &agent.run.setup.settings.worktrees.setup {
        set_up(shift, command).await?;
        tree = shift.files().await.sync(Vec::new()).await?.to_string();
    }
    agent.session.append([Data::WorktreeReady(WorktreeReady { tree, parent_tree })])
}

async fn set_up(shift: &Shift, command: &str) -> Result<(), Problem> {
    let seconds = shift.agent.run.setup.settings.agents.verify_timeout_s.get();
    let (line, timeout_ms) = (command.to_owned(), u64::from(seconds) * 1000);
    let request = ExecuteRequest { line, timeout_ms, ..Default::default() };
    match shift.execute(vec![request], Traces::Keep).await?.remove(0) {
        execution if execution.exit_status == Some(0) => Ok(()),
        execution => Err(Problem::failed(format!(
            "the set-up command `{command}` (worktrees.setup) {}:\n{}",
            if execution.timed_out { "timed out" } else { "failed" },
            crate::abridge(execution.output.trim(), SETUP_OUTPUT_BYTES)
        ))),
    }
}

/// Brings the checkout up to the parent's files.
async fn copy_files(shift: &Shift, wanted: TreeId) -> Result<(), Problem> {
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
        shift.agent.session.append([message(Author::Stell, &notice)])?;
    }
    Ok(())
}

/// What of a worktree's files goes on its branch.
#[derive(Clone)]
enum Commit {
    /// Nothing: they are safe elsewhere.
    None,
    /// Those of a subagent, if it has changed any.
    Unmerged,
    /// Those of a top agent, with this message.
    Turn(String),
}

/// Puts on branches whatever would be lost with a subagent's worktree. With an error, it must stay.
pub(super) async fn keep_work(
    child: &Arc<Agent>,
    files_are_safe: bool,
) -> Result<Vec<String>, (Vec<String>, Problem)> {
    keep(child, if files_are_safe { Commit::None } else { Commit::Unmerged }).await
}

/// Commits the work of a top agent whose turn has this `end`.
pub(crate) async fn save(agent: &Arc<Agent>, end: &Data) -> Result<(), Problem> {
    if !is_filled(agent) {
        return Ok(());
    }
    let title = agent.session.read(|state| state.turn.title.clone());
    let body = match end {
        Data::TurnCompleted(end) => end.answer.trim(),
        _ => "This work is unfinished.",
    };
    let title = if title.is_empty() { agent.session.created().title } else { title };
    let message = format!("{title}\n\n{}", crate::shorten(body, 4_000)).replace('\0', "");
    let saved = match keep(agent, Commit::Turn(message)).await {
        Ok(branches) => WorktreeSaved { branches, note: String::new() },
        Err((branches, problem)) => WorktreeSaved { branches, note: problem.message },
    };
    agent.session.append([Data::WorktreeSaved(saved)])
}

async fn keep(agent: &Arc<Agent>, commit: Commit) -> Result<Vec<String>, (Vec<String>, Problem)> {
    let bundle = agent.supervisor().store.folder(&agent.session.id).join("work.bundle");
    let mut bundled = Ok(());
    // Its worker may be killed like any other, and all that it does can be done again.
    for _ in 0..BUNDLE_ATTEMPTS {
        let (target, commit) = (bundle.clone(), commit.clone());
        bundled =
            Shift::errand(agent, async move |shift| write_bundle(&shift, commit, target).await)
                .await;
        if bundled.is_ok() {
            break;
        }
    }
    let mut branches = Ok(Vec::new());
    if fs::metadata(&bundle).is_ok_and(|file| file.len() > 0) {
        branches = agent.run.repository.lock().await.keep(agent, &bundle).await;
    }
    let _ = fs::remove_file(bundle);
    match (bundled, branches) {
        (Ok(()), Ok(branches)) => Ok(branches),
        (Err(problem), branches) => Err((branches.unwrap_or_default(), problem)),
        (Ok(()), Err(problem)) => Err((Vec::new(), problem)),
    }
}

async fn write_bundle(shift: &Shift, commit: Commit, path: PathBuf) -> Result<(), Problem> {
    let (agent, session) = (&shift.agent, &shift.agent.session);
    let (message, advance) = match commit {
        Commit::None => (String::new(), false),
        Commit::Turn(message) => (message, true),
        Commit::Unmerged => {
            rebase::take_back(shift).await?;
            let is_untouched =
                rebase::Work::of(shift).await.is_ok_and(|work| work.deltas.is_empty());
            let (title, id) = (session.created().title, &session.id);
            let message = format!("{title}\n\nUnmerged work of stell's session {id}.");
            (if is_untouched { String::new() } else { message }, false)
        }
    };
    let base = agent.run.repository.lock().await.base(agent).await;
    let request = BundleRequest { message, base, advance };
    let mut chunks = shift.worker.client().bundle(request).await?.into_inner();
    let mut file = tokio::fs::File::create(path).await.map_err(Problem::failed)?;
    while let Some(chunk) = chunks.message().await? {
        file.write_all(&chunk.data).await.and(file.flush().await).map_err(Problem::failed)?;
    }
    Ok(())
}

/// Removes what a task leaves behind, if it is over for good.
pub(crate) fn clear_away(parent: &Agent, task: &Task) {
    task.end().filter(|_| !task.is_live()).inspect(|ended| remove(parent, ended));
}

/// Spares a worktree that still holds work.
pub(super) fn remove(parent: &Agent, ended: &TaskEnded) {
    let (supervisor, Ok(id)) = (parent.supervisor(), ended.child.parse::<SessionId>()) else {
        return;
    };
    block_in_place(|| {
        remove_tree(&temp_folder(supervisor, &id));
        if ended.worktree.is_empty() {
            remove_tree(&supervisor.worktrees().join(id.as_str()));
        }
    });
}
