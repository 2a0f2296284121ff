//! Putting a worktree's work on branches of the user's repository.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{TaskOutcome, WorkJudged, WorktreeSaved};
use stell_proto::worker::v1::{BundleRequest, ExecuteRequest};
use stell_workspace::TreeId;
use tokio::io::AsyncWriteExt;

use super::{git_dir, is_filled, remote, saved_branch};
use crate::agent::Agent;
use crate::paths::text;
use crate::shift::Shift;
use crate::tasks::rebase::{self, Work};
use crate::words::{shorten, some_of};
use crate::worktrees::Repository;

const BUNDLE_ATTEMPTS: u32 = 4;
const BODY_BYTES: usize = 4_000;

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

/// Whether a subagent's work has landed, and it is certain to have no branch or stash to keep. Asking
/// the worker that it has spares `keep_work` a new one. None of its commands may be running.
pub(crate) async fn lacks_side_work(shift: &Shift) -> bool {
    let agent = &shift.agent;
    let outcome = agent.session.read(|state| state.work.judged.as_ref().map(WorkJudged::outcome));
    let has_landed = matches!(outcome, Some(TaskOutcome::Merged | TaskOutcome::Unchanged));
    if agent.parent.is_none() || agent.is_remote() || !is_filled(agent) || !has_landed {
        return false;
    }
    let base = agent.run.repository.lock().await.base(agent).await;
    let request = BundleRequest { message: String::new(), base, advance: false };
    let Ok(chunks) = shift.worker.client().bundle(request).await else { return false };
    matches!(chunks.into_inner().message().await, Ok(None))
}

/// Puts on branches whatever would be lost with a subagent's worktree. With an error, it must stay.
pub(crate) async fn keep_work(
    child: &Arc<Agent>,
    files_are_safe: bool,
) -> Result<Vec<String>, (Vec<String>, Problem)> {
    if files_are_safe && child.lacks_side_work.load(Relaxed) {
        return Ok(Vec::new());
    }
    let mut side_work = Vec::new();
    if child.is_remote() {
        side_work = remote::keep_side_work(child).await;
        if remote::has_nothing_to_keep(child, files_are_safe) {
            return Ok(side_work);
        }
    }
    let commit = if files_are_safe { Commit::None } else { Commit::Unmerged };
    let (bundle, bundled) = bundle(child, commit).await;
    let mut branches = Ok(side_work);
    if let Some(bundle) = bundle {
        branches = child.run.repository.lock().await.keep(child, &bundle).await;
        let _ = fs::remove_file(bundle);
    }
    match (bundled, branches) {
        (Ok(()), Ok(branches)) => Ok(branches),
        (Err(problem), branches) => Err((branches.unwrap_or_default(), problem)),
        (Ok(()), Err(problem)) => Err((Vec::new(), problem)),
    }
}

/// Commits the work of a top agent whose turn has this `end`.
pub(crate) async fn save(agent: &Arc<Agent>, end: &Data) -> Result<(), Problem> {
    let title = agent.session.read(|state| state.turn.title.clone());
    let title = [title, agent.session.created().title].into_iter().find(|it| !it.is_empty());
    let body = match end {
        Data::TurnCompleted(end) => end.answer.trim(),
        _ => "This work is unfinished.",
    };
    let (title, body) = (title.as_deref().unwrap_or("Save the work"), shorten(body, BODY_BYTES));
    commit(agent, &format!("{title}\n\n{body}")).await.map(drop)
}

/// Commits a top agent's files. The inner error says why the branches do not hold all of its work.
pub(crate) async fn commit(
    agent: &Arc<Agent>,
    message: &str,
) -> Result<Result<(), Problem>, Problem> {
    // A forge's files have nothing to do with the user's history.
    if !is_filled(agent) || agent.session.created().forge.is_some() {
        return Ok(Ok(()));
    }
    let (bundle, mut outcome) = bundle(agent, Commit::Turn(message.replace('\0', ""))).await;
    let (mut branches, mut notes) = (Vec::new(), Vec::new());
    if let Some(bundle) = bundle {
        match agent.run.repository.lock().await.advance(agent, &bundle).await {
            Ok(placed) => (branches, notes) = placed,
            Err(problem) => outcome = outcome.and(Err(problem)),
        }
        let _ = fs::remove_file(bundle);
    }
    if let Some(earlier) = saved_branch(agent)
        && !branches.iter().any(|branch| super::holds_files(branch))
        && Repository::has_branch(agent, &earlier).await
    {
        branches.insert(0, earlier);
    }
    if let Err(problem) = &outcome {
        let place = agent.site.workspace.display();
        notes.push(format!("not all of the work in {place} is on a branch: {}", problem.message));
    }
    agent
        .session
        .append([Data::WorktreeSaved(WorktreeSaved { branches, note: notes.join("; ") })])?;
    Ok(outcome)
}

/// Gives the bundle, unless there is nothing to keep, and whether it holds all that it should.
async fn bundle(agent: &Arc<Agent>, commit: Commit) -> (Option<PathBuf>, Result<(), Problem>) {
    let bundle = agent.supervisor().store.folder(&agent.session.id).join("work.bundle");
    let mut bundled = Ok(());
    let _ = fs::remove_file(&bundle);
    // Its worker may be killed like any other, and all that it does can be done again.
    for _ in 0..BUNDLE_ATTEMPTS {
        let (target, commit) = (bundle.clone(), commit.clone());
        let attempt = async move |shift: Arc<Shift>| write_bundle(&shift, commit, target).await;
        bundled = Shift::errand(agent, attempt).await;
        if bundled.is_ok() {
            break;
        }
    }
    if fs::metadata(&bundle).is_ok_and(|file| file.len() == 0) {
        let _ = fs::remove_file(&bundle);
    }
    (bundle.exists().then_some(bundle), bundled)
}

async fn write_bundle(shift: &Shift, commit: Commit, path: PathBuf) -> Result<(), Problem> {
    let (agent, session) = (&shift.agent, &shift.agent.session);
    let (message, advance) = match commit {
        Commit::None => (String::new(), false),
        Commit::Turn(message) => {
            // Work that checkpoints cannot hold is committed all the same.
            if let Ok(work) = Work::of(shift).await {
                point_out_protected(agent, &work)?;
                leave_out_set_up(shift, work.last).await?;
            }
            (message, true)
        }
        Commit::Unmerged => {
            rebase::take_back(shift).await?;
            let (title, id) = (session.created().title, &session.id);
            let mut message = format!("{title}\n\nUnmerged work of stell's session {id}.");
            match Work::of(shift).await {
                Ok(work) if work.deltas.is_empty() => message.clear(),
                Ok(work) => leave_out_set_up(shift, work.last).await?,
                Err(_) => {}
            }
            (message, false)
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

/// Nothing guards these in a worktree, and they take effect once the user checks out the branch.
fn point_out_protected(agent: &Agent, work: &Work) -> Result<(), Problem> {
    let paths = work.deltas.iter().map(|delta| &delta.path);
    let protected = paths.filter(|path| agent.site.is_protected(path));
    match some_of(protected.map(|path| path.display()), 10) {
        paths if paths.is_empty() => Ok(()),
        paths => agent.session.warn(format!(
            "this work changes protected paths, so read it before you check out its branch: {paths}"
        )),
    }
}

/// Lists, for the next commit to leave out, the files that only the set-up command has changed.
async fn leave_out_set_up(shift: &Shift, last: TreeId) -> Result<(), Problem> {
    let ready = shift.agent.session.read(|state| state.work.worktree.clone());
    let Some(ready) = ready.filter(|ready| ready.tree != ready.parent_tree) else { return Ok(()) };
    let paths = shift.files().await.trees(|trees| {
        let changed = |from, to| {
            trees.deltas(from, to).map(|all| BTreeSet::from_iter(all.into_iter().map(|it| it.path)))
        };
        let (before, prepared) = (ready.parent_tree.parse()?, ready.tree.parse()?);
        Ok(&changed(before, prepared)? - &changed(prepared, last)?)
    })?;
    let names = paths.iter().flat_map(|path| [path.as_os_str().as_bytes(), b"\0"].concat());
    let request = ExecuteRequest {
        line: r#"cat >"$LIST""#.to_owned(),
        timeout_ms: 60_000,
        input: Some(names.collect()),
        environment: [("LIST".to_owned(), text(&git_dir(&shift.agent).join("prepared")))].into(),
    };
    match shift.worker.client().execute(request).await?.into_inner() {
        execution if execution.exit_status == Some(0) => Ok(()),
        execution => Err(Problem::failed(execution.errors.trim())),
    }
}
