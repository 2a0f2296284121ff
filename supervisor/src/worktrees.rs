//! Worktrees and unmerged work, of subagents and of top sessions alike.
//!
//! `worktree` is the life of one, and `repository` what that does to the user's repository. The rest
//! is how the user handles them: listing, merging and removing.

mod list;
mod merge;
mod repository;
mod standing;
pub(crate) mod worktree;

use std::path::PathBuf;
use std::sync::Arc;

use stell_proto::v1::event::Data;
use stell_proto::v1::{Caller, Overrides, Verdict, WorkJudged, WorktreeRemoved};
use stell_proto::{Problem, SessionId};
use stell_sandbox::remove_tree;
use tokio::task::block_in_place;
use tokio_util::sync::CancellationToken;

pub(crate) use self::list::{list, unmerged};
pub(crate) use self::merge::merge;
pub(crate) use self::repository::Repository;
pub(crate) use self::standing::{Standing, task_of};
use crate::agent::{Agent, temp_folder};
use crate::run::Run;
use crate::session::Session;
use crate::setup::Setup;
use crate::supervisor::Supervisor;
use crate::walls::site::Site;

/// Holds a session's worktree and its git directory.
pub(crate) fn folder(supervisor: &Supervisor, session: &SessionId) -> PathBuf {
    supervisor.worktrees().join(session.as_str())
}

/// The user's checkout, for running git there outside any session.
pub(crate) fn site(supervisor: &Supervisor, setup: Setup) -> Result<Site, Problem> {
    Site::of_checkout(Arc::new(setup), supervisor.temp_folders().join("_git"))
}

/// An agent for errands in a session that has no open turn.
pub(crate) fn agent(
    supervisor: &Arc<Supervisor>,
    session: &Arc<Session>,
    setup: Setup,
) -> Result<Arc<Agent>, Problem> {
    let top = session.top();
    let agent = Agent::top(Run::new(supervisor, top, setup), top, CancellationToken::new())?;
    let lineage: Vec<_> = session.lineage().collect();
    lineage.into_iter().rev().skip(1).try_fold(agent, |above, session| above.below(session))
}

fn setup_for(
    supervisor: &Supervisor,
    session: &Arc<Session>,
    caller: &Caller,
) -> Result<Setup, Problem> {
    let created = session.top().created();
    Setup::of_session(&supervisor.home, &created, caller.clone(), &Overrides::default())
}

/// Removes the worktree of a top session, or of a subagent whose files have been merged, once the
/// rest of its work is on branches. Gives the bytes that are freed, or why it must stay.
pub(crate) async fn retire(agent: &Arc<Agent>) -> Result<u64, Problem> {
    let (supervisor, session) = (agent.supervisor(), &agent.session);
    supervisor.browsers.end(&session.id).await;
    // A teammate's worktree borrows from its lead's.
    let has_team = session.read(|state| state.board.teammates().next().is_some());
    let is_forge = session.created().forge.is_some();
    let verdict = session.read(|state| state.work.judged.as_ref().map(WorkJudged::verdict));
    if is_forge && verdict != Some(Verdict::Pass) {
        return Err(Problem::failed("it holds a server that has not passed its trial"));
    } else if has_team || agent.task().is_some_and(|task| task.is_live()) {
        return Err(Problem::failed("a teammate still needs it"));
    } else if supervisor.jobs.has(&session.id) {
        return Err(Problem::failed("a job runs in it"));
    }
    if agent.parent.is_some() {
        worktree::keep_work(agent, true).await.map_err(|(_, problem)| problem)?;
    } else if session.read(|state| state.work.worktree.is_some()) {
        worktree::commit(agent, "Save changes made in the worktree").await??;
        session.append([Data::WorktreeRemoved(WorktreeRemoved {})])?;
    }
    if agent.parent.is_none() && !is_forge {
        agent.run.repository.lock().await.unpin(agent).await?;
    }
    let folders = [folder(supervisor, &session.id), temp_folder(supervisor, &session.id)];
    Ok(block_in_place(|| folders.iter().map(|folder| remove_tree(folder)).sum()))
}
