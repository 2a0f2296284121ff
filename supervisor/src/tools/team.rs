//! Teams: teammates that last, their mail, and the tasks that they claim.

use schemars::JsonSchema;
use serde::Deserialize;
use stell_permissions::Effect;
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{MailSent, TaskKind, TaskUpdated};
use stell_toolbox::{Error, parse_arguments};

use super::task::{self, may_delegate};
use super::{Nature, Tool, board};
use crate::agent::Agent;
use crate::session::{Board, Call, LEAD, Stage, Task};
use crate::shift::Shift;
use crate::tasks::draft::{self, Draft, given};
use crate::tasks::{self, report, schedule};
use crate::words::title_of;

const MAX_MAIL_BYTES: usize = 20_000;

pub(super) const TOOLS: &[Tool] = &[
    Tool {
        name: "team_create",
        description: "Starts named teammates, each in a worktree of its own, and returns at once. A teammate's work is merged and reported to you whenever it ends a turn. It then rests until mail comes, also in your later turns.",
        schema: stell_toolbox::schema_of::<Team>,
        listed: false,
        nature: Nature::Waits,
        is_offered: may_lead,
        inspect: |arguments| Ok(task::inspect(&teammates(arguments)?)),
        run: |shift, call| {
            Box::pin(create(shift, call, teammates(&call.request.arguments), TaskKind::Teammate))
        },
    },
    Tool {
        name: "task_post",
        description: "Puts tasks on the board for your teammates to claim. They are told of each once its dependencies are merged.",
        schema: stell_toolbox::schema_of::<Post>,
        listed: false,
        nature: Nature::Waits,
        is_offered: may_lead,
        inspect: |arguments| Ok((task::inspect(&posts(arguments)?).0, Effect::Internal)),
        run: |shift, call| {
            Box::pin(create(shift, call, posts(&call.request.arguments), TaskKind::Posted))
        },
    },
    Tool {
        name: "task_claim",
        description: "Makes a posted task yours, unless a teammate was first. It counts as done when your turn ends and your work is merged.",
        schema: stell_toolbox::schema_of::<Claim>,
        listed: false,
        nature: Nature::Waits,
        is_offered: |agent| lead_of(agent).is_some(),
        inspect: |arguments| {
            let Claim { id } = parse_arguments("task_claim", arguments)?;
            Ok((id.unwrap_or_default(), Effect::Internal))
        },
        run: |shift, call| Box::pin(claim(shift, call)),
    },
    Tool {
        name: "send_message",
        description: "Sends mail to a teammate or a running task, which gets it at its next step. It wakes a teammate that rests.",
        schema: stell_toolbox::schema_of::<Letter>,
        listed: false,
        nature: Nature::Waits,
        is_offered: |agent| may_delegate(agent) || lead_of(agent).is_some(),
        inspect: |arguments| {
            let Letter { to, text } = parse_arguments("send_message", arguments)?;
            if !(1..=MAX_MAIL_BYTES).contains(&text.trim().len()) {
                let problem = format!("`text` must have 1 to {MAX_MAIL_BYTES} bytes");
                return Err(Error::Arguments { tool: "send_message".into(), problem });
            }
            Ok((title_of(&format!("{to}: {text}")), Effect::Internal))
        },
        run: |shift, call| Box::pin(send(shift, call)),
    },
    Tool {
        name: "team_stop",
        description: "Ends a teammate for good, or all of them. Work that is not merged is kept on a branch.",
        schema: stell_toolbox::schema_of::<Stop>,
        listed: false,
        nature: Nature::Waits,
        is_offered: may_lead,
        inspect: |arguments| {
            let Stop { name } = parse_arguments("team_stop", arguments)?;
            Ok((name.unwrap_or_default(), Effect::Internal))
        },
        run: |shift, call| Box::pin(stop(shift, call)),
    },
];

#[derive(Deserialize, JsonSchema)]
struct Team {
    teammates: Vec<Teammate>,
}

#[derive(Deserialize, JsonSchema)]
struct Teammate {
    name: String,
    /// Its part, and what to do first.
    prompt: String,
    /// A command that must pass for each of its turns to be merged.
    verify: Option<String>,
    agent: Option<String>,
    model: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Post {
    tasks: Vec<Posted>,
}

#[derive(Deserialize, JsonSchema)]
struct Posted {
    prompt: String,
    id: Option<String>,
    depends_on: Option<Vec<String>>,
    verify: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Claim {
    /// By default, the first that is free.
    id: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Letter {
    /// A name or a task's id, `lead`, or `all` for every teammate.
    to: String,
    text: String,
}

#[derive(Deserialize, JsonSchema)]
struct Stop {
    name: Option<String>,
}

fn may_lead(agent: &Agent) -> bool {
    agent.parent.is_none() && may_delegate(agent)
}

/// For a teammate: its lead, and its own place on the lead's board.
pub(super) fn lead_of(agent: &Agent) -> Option<(&Agent, Task)> {
    agent.parent.as_deref().zip(agent.task().filter(|task| task.terms.kind() == TaskKind::Teammate))
}

fn teammates(arguments: &str) -> Result<Vec<Draft>, Error> {
    let Team { teammates } = parse_arguments("team_create", arguments)?;
    let draft = |Teammate { name, prompt, verify, agent, model }| Draft {
        prompt,
        id: Some(name),
        verify,
        agent,
        model,
        ..Draft::default()
    };
    checked("team_create", teammates.into_iter().map(draft).collect())
}

fn posts(arguments: &str) -> Result<Vec<Draft>, Error> {
    let Post { tasks } = parse_arguments("task_post", arguments)?;
    let draft = |Posted { prompt, id, depends_on, verify }| Draft {
        prompt,
        id,
        depends_on,
        verify,
        ..Draft::default()
    };
    checked("task_post", tasks.into_iter().map(draft).collect())
}

fn checked(tool: &str, drafts: Vec<Draft>) -> Result<Vec<Draft>, Error> {
    let order =
        if drafts.is_empty() { Err("the list is empty".to_owned()) } else { draft::order(&drafts) };
    order.map(|_| drafts).map_err(|problem| Error::Arguments { tool: tool.into(), problem })
}

async fn create(
    shift: &Shift,
    call: &Call,
    drafts: Result<Vec<Draft>, Error>,
    kind: TaskKind,
) -> Result<Data, Problem> {
    let created = tasks::create(shift, call, drafts.map_err(Problem::failed)?, kind).await?;
    let list = |_| shift.agent.session.read(|state| report::of_board(&state.board));
    Ok(call.answered(created.map(list)))
}

/// The log has one writer, so looking and claiming are one act.
async fn claim(shift: &Shift, call: &Call) -> Result<Data, Problem> {
    let (Claim { id }, mut answer) = (call.arguments()?, Err(String::new()));
    let Some((lead, own)) = lead_of(&shift.agent) else { return Ok(call.interrupted()) };
    let claimed_by = own.number();
    lead.session.append_with(|state| {
        let found = claimable(&state.board, given(&id), claimed_by);
        answer = found.clone().map(|task| {
            let (terms, check) = (&task.terms, task.check().map(|it| tasks::announce_check(&it)));
            format!(
                "The task {} is yours.\n\n{}\n\n{}",
                terms.id,
                terms.prompt,
                check.unwrap_or_default()
            )
        });
        let free = found.ok().filter(|task| task.stage == Stage::Pending);
        let update =
            |task: &Task| TaskUpdated { task: task.number(), claimed_by, ..Default::default() };
        Vec::from_iter(free.map(update).map(Data::TaskUpdated))
    })?;
    Ok(call.answered(answer))
}

/// One that the teammate holds counts too, so that a crash does not make it claim a second.
fn claimable<'a>(board: &'a Board, id: Option<&str>, by: u32) -> Result<&'a Task, String> {
    let is_open = |task: &&Task| schedule::is_claimable(board, task);
    let Some(id) = id else {
        let found = board.claimed_by(by).next().or_else(|| board.tasks().iter().find(is_open));
        return found.ok_or_else(|| "No task is free.".to_owned());
    };
    let number = draft::number_of(board, id).map_err(|unknown| unknown.message)?;
    match board.get(number) {
        Some(task) if is_open(&task) || task.stage == (Stage::Claimed { by }) => Ok(task),
        task => Err(format!(
            "Not yours. {}.",
            task.map(|it| report::headline(board, it)).unwrap_or_default()
        )),
    }
}

async fn send(shift: &Shift, call: &Call) -> Result<Data, Problem> {
    let (agent, Letter { to, text }) = (&*shift.agent, call.arguments()?);
    let is_own_task = agent.session.read(|state| state.board.named(&to).is_some());
    let (lead, from, own) = match lead_of(agent).filter(|_| !is_own_task) {
        Some((lead, own)) => (lead, own.terms.id.clone(), own.number()),
        None => (agent, "lead".to_owned(), LEAD),
    };
    if own == LEAD {
        tasks::try_to_prepare(shift).await?;
    }
    let origin = |to| {
        format!("{}/{}/{}/{to}", agent.session.id, call.request.call_id, call.started.unwrap_or(0))
    };
    let mut answer = Ok("It is sent.".to_owned());
    lead.session.append_with(|state| {
        let board = &state.board;
        let recipients = recipients(board, to.trim(), own, |to| board.has_sent(&origin(to)));
        let recipients = recipients.map_err(|mistake| answer = Err(mistake)).unwrap_or_default();
        let unsent = recipients.into_iter().filter(|to| !board.has_sent(&origin(*to)));
        let mail = |to| MailSent { from: from.clone(), to, text: text.clone(), origin: origin(to) };
        unsent.map(mail).map(Data::MailSent).collect()
    })?;
    Ok(call.answered(answer))
}

fn recipients(
    board: &Board,
    to: &str,
    sender: u32,
    has_it: impl Fn(u32) -> bool,
) -> Result<Vec<u32>, String> {
    let mut numbers = match to {
        "lead" => vec![LEAD],
        "all" => board.teammates().map(Task::number).collect(),
        id => {
            let number = draft::number_of(board, id).map_err(|unknown| unknown.message)?;
            let listens = |task: &Task| task.is_live() && task.terms.kind() != TaskKind::Posted;
            match board.get(number).filter(|task| !listens(task) && !has_it(number)) {
                Some(task) => {
                    return Err(format!("It takes no mail. {}.", report::headline(board, task)));
                }
                None => vec![number],
            }
        }
    };
    numbers.retain(|number| *number != sender);
    if numbers.is_empty() {
        Err("There is nobody to send that to.".to_owned())
    } else {
        Ok(numbers)
    }
}

async fn stop(shift: &Shift, call: &Call) -> Result<Data, Problem> {
    let Stop { name } = call.arguments()?;
    let numbers =
        shift.agent.session.read(|state| match given(&name).filter(|name| *name != "all") {
            Some(name) => draft::number_of(&state.board, name).map(|number| vec![number]),
            None => {
                let is_there =
                    |task: &&Task| task.terms.kind() == TaskKind::Teammate && task.is_live();
                Ok(state.board.tasks().iter().filter(is_there).map(Task::number).collect())
            }
        });
    match numbers {
        Ok(numbers) => Ok(call.answered(Ok(board::cancel(&shift.agent, &numbers).await?))),
        Err(unknown) => Ok(call.answered(Err(unknown.message))),
    }
}
