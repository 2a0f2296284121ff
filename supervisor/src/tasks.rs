//! Subagents: starting them, waiting for them, and bringing their work back.
//!
//! Every step first looks in the parent's log whether it has been done. So a `task` call that is cut
//! off anywhere is simply made again, and goes on from there.

mod repository;
mod settle;
pub(crate) mod worktree;

use std::sync::Arc;

use futures::future::try_join_all;
use stell_proto::v1::event::Data;
use stell_proto::v1::{Author, SessionCreated, TaskEnded, TaskStarted, ToolFailure};
use stell_proto::{Problem, VERSION};
use stell_sandbox::Level;

pub(crate) use self::repository::Repository;
use crate::agent::Agent;
use crate::session::{Call, Session, State, Task};
use crate::shift::Shift;
use crate::site::Kind;
use crate::tools::task;
use crate::turns::{message, title_of};
use crate::worker::{is_loss, text};

/// Runs the tasks of a call, merges their work, and returns the call's result.
pub(crate) async fn delegate(shift: &Shift, call: &Call) -> Result<Data, Problem> {
    let prompts = task::prompts(&call.request.arguments).map_err(Problem::failed)?;
    let begun = tasks_of(&shift.agent, call).len();
    match announce(shift, call, &prompts, begun).await {
        Err(problem) if begun == 0 && !is_loss(&problem) => {
            return Ok(call.failed(ToolFailure::Error, problem.message));
        }
        announced => announced?,
    }
    shift.agent.slot.release();
    let ended = see_through(&shift.agent, call, Some(shift)).await?;
    Ok(call.completed(task::report(&ended), Vec::new()))
}

/// Winds up the tasks of a call whose turn is failing. Their work goes to branches.
pub(crate) async fn abandon(agent: &Arc<Agent>, call: &Call) -> Result<Data, Problem> {
    let report = task::report(&see_through(agent, call, None).await?);
    Ok(call.failed(ToolFailure::Interrupted, format!("The call was interrupted.\n\n{report}")))
}

fn tasks_of(agent: &Agent, call: &Call) -> Vec<Task> {
    let mut tasks = agent.session.read(|state| state.turn.tasks.clone());
    tasks.retain(|task| task.started.call_id == call.request.call_id);
    tasks
}

/// Logs the tasks that are not in the log yet, with the files that they start from.
async fn announce(
    shift: &Shift,
    call: &Call,
    prompts: &[String],
    begun: usize,
) -> Result<(), Problem> {
    let agent = &shift.agent;
    if begun >= prompts.len() {
        return Ok(());
    }
    // Subagents that can only read need no copy.
    let tree = match agent.level() {
        Level::ReadOnly => String::new(),
        _ => shift.files().await.sync(Vec::new()).await?.to_string(),
    };
    agent.run.admit(prompts.len() - begun)?;
    if !tree.is_empty() && agent.site.kind == Kind::Checkout && agent.site.users_git().is_some() {
        agent.run.repository.lock().await.pin(agent).await;
    }
    let started = (0..).zip(prompts).skip(begun).map(|(index, prompt)| {
        Data::TaskStarted(TaskStarted {
            call_id: call.request.call_id.clone(),
            index,
            child: agent.supervisor().sessions.new_id().to_string(),
            title: title_of(prompt),
            tree: tree.clone(),
        })
    });
    agent.session.append(started.collect::<Vec<_>>())
}

/// Waits for each task and settles it. Without a shift to merge with, nothing is merged.
async fn see_through(
    agent: &Arc<Agent>,
    call: &Call,
    shift: Option<&Shift>,
) -> Result<Vec<TaskEnded>, Problem> {
    let prompts = &task::prompts(&call.request.arguments).unwrap_or_default();
    let each = async |Task { started, ended, .. }: Task| {
        let ended = match ended {
            Some(ended) => ended,
            None => {
                let prompt = prompts.get(started.index as usize).map_or("", String::as_str);
                let child = agent.below(&open_child(agent, &started, prompt)?)?;
                finish(&child).await?;
                let ended = settle::settle(agent, shift, &child, &started).await?;
                agent.session.append([Data::TaskEnded(ended.clone())])?;
                ended
            }
        };
        worktree::clear_away(agent.supervisor(), &ended);
        Ok(ended)
    };
    try_join_all(tasks_of(agent, call).into_iter().map(each)).await
}

/// The subagent's session, with whichever of its first three events it still lacked.
fn open_child(agent: &Agent, task: &TaskStarted, prompt: &str) -> Result<Arc<Session>, Problem> {
    let id = task.child.parse()?;
    let session = agent.supervisor().sessions.open(&id, Some(&agent.session))?;
    let workspace = match task.tree.is_empty() {
        true => agent.site.workspace.clone(),
        false => worktree::place(agent, &id),
    };
    let created = SessionCreated {
        title: task.title.clone(),
        directory: text(&agent.site.counterpart(&workspace)),
        workspace: text(&workspace),
        parent: agent.session.id.to_string(),
        depth: agent.session.created().depth + 1,
        version: VERSION.to_owned(),
        ..Default::default()
    };
    let turn = agent.session.read(|state| stell_proto::v1::TurnStarted {
        mode: state.turn.mode.into(),
        ..state.turn.started.clone()
    });
    let opening =
        [Data::SessionCreated(created), Data::TurnStarted(turn), message(Author::Agent, prompt)];
    session.append_with(|state| {
        opening.into_iter().skip(state.summary.session.seq as usize).collect()
    })?;
    Ok(session)
}

/// Returns once the subagent's turn has ended and its processes are gone.
async fn finish(child: &Arc<Agent>) -> Result<(), Problem> {
    let session = &child.session;
    if session.read(State::is_active)
        && let Some(occupation) = session.occupy(&child.cancel)
    {
        child.clone().spawn(occupation);
    }
    session.vacated().await;
    match session.read(State::is_active) {
        true => {
            Err(Problem::failed(format!("the log of subagent {} cannot be written", session.id))
                .hint("free some space, then run `stell resume`"))
        }
        false => Ok(()),
    }
}
