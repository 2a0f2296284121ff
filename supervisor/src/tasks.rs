//! Subagents: putting tasks on an agent's board, and bringing their work back.
//!
//! All that is known of a task is in its parent's log. The `schedule` reads off it what is to happen
//! next, and the `foreman` does that. A subagent's answer goes through `review`, which runs its
//! `check`s and joins the merge `queue`, all within the subagent's own turn. Every step first looks
//! whether it has been done, so a crash anywhere loses nothing.

pub(crate) mod agenda;
pub(crate) mod check;
pub(crate) mod draft;
pub(crate) mod foreman;
pub(crate) mod mail;
mod opening;
mod queue;
pub(crate) mod rebase;
pub(crate) mod report;
pub(crate) mod review;
pub(crate) mod roles;
pub(crate) mod schedule;
mod settle;
pub(crate) mod workflow;

use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{TaskCreated, TaskKind, ToolFailure};
use stell_sandbox::Level;

pub(crate) use self::check::{announcement as announce_check, standing};
use self::draft::Draft;
use crate::agent::Agent;
use crate::session::{Call, State};
use crate::shift::Shift;
use crate::walls::site::Kind;
use crate::walls::worker::is_loss;

/// Puts those of a call's tasks on the board that are not there yet, and returns the numbers of all.
/// The inner error says why there are none.
pub(crate) async fn create(
    shift: &Shift,
    call: &Call,
    drafts: Vec<Draft>,
    kind: TaskKind,
) -> Result<Result<Vec<u32>, String>, Problem> {
    let (agent, id) = (&shift.agent, &call.request.call_id);
    if call.tasks.len() < drafts.len() {
        let unprepared = try_to_prepare(shift).await?;
        let mut refusal = None;
        agent.session.append_with(|state| {
            let admit = |terms: Vec<TaskCreated>| {
                let needs_no_copy = |it: &TaskCreated| {
                    it.role.as_ref().is_some_and(|it| it.read_only && it.runner.is_empty())
                };
                if let Some(problem) = unprepared.filter(|_| !terms.iter().all(needs_no_copy)) {
                    return Err(problem);
                }
                let count = terms.iter().filter(|it| it.kind() != TaskKind::Posted).count();
                agent.run.admit(count).map(|()| terms)
            };
            let origin = draft::Origin { call_id: id, kind, logged: call.tasks.len() };
            let terms = draft::enter(drafts, origin, state, &agent.run.setup, &agent.run.flags);
            let terms = terms.and_then(admit).map_err(|problem| refusal = Some(problem));
            terms.into_iter().flatten().map(Data::TaskCreated).collect()
        })?;
        if let Some(problem) = refusal {
            return Ok(Err(problem.to_string()));
        }
    }
    Ok(Ok(agent
        .session
        .read(|state| state.turn.call(id).map(|it| it.tasks.clone()))
        .unwrap_or_default()))
}

/// Sees that the last checkpoint, from which tasks start, is of the files as they are now.
pub(crate) async fn prepare(shift: &Shift) -> Result<(), Problem> {
    let agent = &shift.agent;
    // Subagents that can only read need no copy, unless they work in pods.
    let may_write = agent.level() != Level::ReadOnly;
    if may_write || !agent.run.setup.settings.runners.is_empty() {
        // Checkpoints are current while a merge is under way, and it may take long.
        if let Some(_desk) = agent.try_desk() {
            shift.files().await.sync(Vec::new()).await?;
        }
        if may_write && agent.site.kind == Kind::Checkout && agent.site.users_git().is_some() {
            agent.run.repository.lock().await.pin(agent).await;
        }
    }
    Ok(())
}

/// As `prepare`, but gives the reason why the files cannot be copied, if there is one.
pub(crate) async fn try_to_prepare(shift: &Shift) -> Result<Option<Problem>, Problem> {
    match prepare(shift).await {
        Err(problem) if is_loss(&problem) => Err(problem),
        prepared => Ok(prepared.err()),
    }
}

/// Whether the turn has found tasks on the board, and has started none yet.
pub(crate) fn has_pending(agent: &Agent) -> bool {
    let rules = schedule::Rules::of(agent);
    agent
        .session
        .read(|state| state.turn.children.is_empty() && !schedule::is_at_rest(&state.board, rules))
}

/// Waits until `is_over` holds or nothing more can happen on the board. A waiting agent holds no slot.
pub(crate) async fn wait(agent: &Agent, is_over: impl Fn(&State) -> bool) {
    let rules = schedule::Rules::of(agent);
    let is_over = |state: &State| is_over(state) || schedule::is_at_rest(&state.board, rules);
    if !agent.session.read(is_over) {
        agent.slot.release();
        agent.session.wait_for(|state| is_over(state).then_some(())).await;
    }
}

/// Waits for all tasks, or for a message after `seen`. Says whether there has been none.
pub(crate) async fn wait_for_rest(agent: &Agent, seen: u64) -> bool {
    let has_message = |state: &State| state.message_seq > seen;
    wait(agent, has_message).await;
    !agent.session.read(has_message)
}

/// The result of a call whose turn has failed. What became of its tasks is part of it.
pub(crate) fn abandoned(agent: &Agent, call: &Call) -> Data {
    match agent.session.read(|state| report::of_tasks(&state.board, &call.tasks)) {
        report if report.is_empty() => call.interrupted(),
        report => {
            call.failed(ToolFailure::Interrupted, format!("The call was interrupted.\n\n{report}"))
        }
    }
}
