//! `task_list`, `task_update`, `task_wait` and `task_cancel`: the board, while it runs.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use stell_permissions::Effect;
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{TaskCreated, TaskKind, TaskUpdated};

use super::task::may_delegate;
use super::{Nature, Tool, team};
use crate::agent::Agent;
use crate::session::{Board, Call, Stage, State, Task};
use crate::shift::Shift;
use crate::tasks::check::own;
use crate::tasks::draft::{self, given};
use crate::tasks::{self, report};
use crate::worktrees::worktree;

const MAX_WAIT: Duration = Duration::from_secs(24 * 60 * 60);

pub(super) const TOOLS: &[Tool] = &[
    Tool {
        name: "task_list",
        description: "Shows the board: each task and teammate, with its state and verdict.",
        schema: || r#"{"type":"object","properties":{}}"#.into(),
        listed: false,
        nature: Nature::Reads,
        is_offered: |agent| may_delegate(agent) || team::lead_of(agent).is_some(),
        inspect: |_| Ok((String::new(), Effect::Internal)),
        run: |shift, call| Box::pin(async { Ok(call.answered(Ok(list(&shift.agent)))) }),
    },
    Tool {
        name: "task_update",
        description: "Changes a task that has not started. One that runs can be told with send_message.",
        schema: stell_toolbox::schema_of::<Update>,
        listed: false,
        nature: Nature::Acts,
        is_offered: may_delegate,
        inspect: |arguments| {
            let Update { id, .. } = stell_toolbox::parse_arguments("task_update", arguments)?;
            Ok((id, Effect::Internal))
        },
        run: |shift, call| Box::pin(update(shift, call)),
    },
    Tool {
        name: "task_wait",
        description: "Waits for tasks in the background or teammates to finish. Mail, or a message from the user, ends the wait too.",
        schema: stell_toolbox::schema_of::<Wait>,
        listed: false,
        nature: Nature::Waits,
        is_offered: may_delegate,
        inspect: |arguments| {
            let Wait { ids, .. } = stell_toolbox::parse_arguments("task_wait", arguments)?;
            Ok((ids.unwrap_or_default().join(", "), Effect::Internal))
        },
        run: |shift, call| Box::pin(wait(shift, call)),
    },
    Tool {
        name: "task_cancel",
        description: "Stops a task, and so blocks what depends on it. Its work so far is kept on a branch.",
        schema: stell_toolbox::schema_of::<Cancel>,
        listed: false,
        nature: Nature::Waits,
        is_offered: may_delegate,
        inspect: |arguments| {
            let Cancel { id } = stell_toolbox::parse_arguments("task_cancel", arguments)?;
            Ok((id, Effect::Internal))
        },
        run: |shift, call| {
            Box::pin(async {
                let Cancel { id } = call.arguments()?;
                match shift.agent.session.read(|state| draft::number_of(&state.board, &id)) {
                    Ok(number) => Ok(call.answered(Ok(cancel(&shift.agent, &[number]).await?))),
                    Err(unknown) => Ok(call.answered(Err(unknown.message))),
                }
            })
        },
    },
];

#[derive(Deserialize, JsonSchema)]
struct Update {
    id: String,
    prompt: Option<String>,
    depends_on: Option<Vec<String>>,
    verify: Option<String>,
    model: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Wait {
    /// By default, all.
    ids: Option<Vec<String>>,
    /// Return when the first has finished.
    any: Option<bool>,
    timeout_s: Option<f64>,
}

#[derive(Deserialize, JsonSchema)]
struct Cancel {
    id: String,
}

fn list(agent: &Agent) -> String {
    let of = |agent: &Agent| agent.session.read(|state| report::of_board(&state.board));
    match (team::lead_of(agent).map(|(lead, _)| of(lead)), of(agent)) {
        (None, own) if own.is_empty() => "The board is empty.".to_owned(),
        (None, own) => own,
        (Some(shared), own) if own.is_empty() => shared,
        (Some(shared), own) => format!("{shared}\n\nYour own subagents:\n{own}"),
    }
}

async fn update(shift: &Shift, call: &Call) -> Result<Data, Problem> {
    let (update, mut answer) = (call.arguments()?, Ok("The task is updated.".to_owned()));
    shift.agent.session.append_with(|state| match revise(&shift.agent, &state.board, &update) {
        Ok(terms) => vec![Data::TaskUpdated(TaskUpdated {
            task: terms.task,
            terms: Some(terms),
            ..Default::default()
        })],
        Err(problem) => {
            answer = Err(problem.to_string());
            Vec::new()
        }
    })?;
    Ok(call.answered(answer))
}

fn revise(agent: &Agent, board: &Board, update: &Update) -> Result<TaskCreated, Problem> {
    let task =
        board.get(draft::number_of(board, &update.id)?).filter(|it| it.stage == Stage::Pending);
    let too_late =
        || Problem::invalid(format!("The task {} has already started or ended.", update.id));
    let mut terms = task.ok_or_else(too_late)?.terms.clone();
    if let Some(prompt) = given(&update.prompt) {
        prompt.clone_into(&mut terms.prompt);
    }
    if let Some(verify) = given(&update.verify) {
        terms.verify = own::command(verify)?;
    }
    if let Some(model) = given(&update.model) {
        terms.model = draft::model(&agent.run.setup, &agent.run.flags, model)?;
    }
    if let Some(ids) = &update.depends_on {
        terms.depends_on =
            ids.iter().map(|id| draft::number_of(board, id)).collect::<Result<_, _>>()?;
    }
    let (mut needed, mut seen) = (terms.depends_on.clone(), std::collections::HashSet::new());
    while let Some(number) = needed.pop() {
        if number == terms.task {
            return Err(Problem::invalid("Those dependencies would form a cycle."));
        }
        let task = board.get(number).filter(|_| seen.insert(number));
        needed.extend(task.iter().flat_map(|task| &task.terms.depends_on));
    }
    Ok(terms)
}

async fn wait(shift: &Shift, call: &Call) -> Result<Data, Problem> {
    let (agent, Wait { ids, any, timeout_s }) = (&shift.agent, call.arguments()?);
    let numbers = agent.session.read(|state| match ids.filter(|ids| !ids.is_empty()) {
        Some(ids) => ids.iter().map(|id| draft::number_of(&state.board, id)).collect(),
        None => {
            let open = state.board.tasks().iter().filter(|task| !task.is_quiet());
            Ok(open.map(|task| task.number()).collect::<Vec<_>>())
        }
    });
    let numbers = match numbers {
        Ok(numbers) => numbers,
        Err(unknown) => return Ok(call.answered(Err(unknown.message))),
    };
    let is_over = |state: &State| {
        let mut done = numbers.iter().filter_map(|it| state.board.get(*it)).map(|it| it.is_quiet());
        state.turn.has_unread_words
            || if any == Some(true) { done.any(|it| it) } else { done.all(|it| it) }
    };
    let patience =
        timeout_s.filter(|it| *it > 0.0).and_then(|it| Duration::try_from_secs_f64(it).ok());
    let _ = tokio::time::timeout(
        patience.unwrap_or(MAX_WAIT).min(MAX_WAIT),
        tasks::wait(agent, is_over),
    )
    .await;
    Ok(call.answered(Ok(headlines(agent, &numbers))))
}

/// Cancels tasks and waits for their ends.
pub(super) async fn cancel(agent: &Agent, numbers: &[u32]) -> Result<String, Problem> {
    let tasks = |state: &State| {
        numbers.iter().filter_map(|it| state.board.get(*it).cloned()).collect::<Vec<_>>()
    };
    agent.session.append_with(|state| {
        let live = tasks(state).into_iter().filter(|task| task.is_live() && !task.is_cancelled);
        let update =
            |task| Data::TaskUpdated(TaskUpdated { task, cancelled: true, ..Default::default() });
        live.map(|task| update(task.number())).collect()
    })?;
    let is_claimed = |task: &Task| matches!(task.stage, Stage::Claimed { .. });
    tasks::wait(agent, |state| tasks(state).iter().all(|it| it.is_reported() || is_claimed(it)))
        .await;
    // No end of a turn removes an idle teammate's worktree. After a crash it is not among `numbers`.
    let teammates: Vec<_> = agent.session.read(|state| {
        let all = state.board.tasks().iter();
        all.filter(|task| task.terms.kind() == TaskKind::Teammate).cloned().collect()
    });
    teammates.iter().for_each(|task| worktree::clear_away(agent, task));
    Ok(headlines(agent, numbers))
}

fn headlines(agent: &Agent, numbers: &[u32]) -> String {
    let lines = agent.session.read(|state| {
        let tasks = numbers.iter().filter_map(|number| state.board.get(*number));
        tasks.map(|task| report::headline(&state.board, task)).collect::<Vec<_>>()
    });
    if lines.is_empty() { "Nothing is running.".to_owned() } else { lines.join("\n") }
}
