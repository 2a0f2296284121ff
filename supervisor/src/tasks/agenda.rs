//! A turn that no model leads: a workflow, or several attempts at one prompt.

use stell_proto::Problem;
use stell_proto::v1::{Overrides, Purpose, TaskKind, TurnCompleted};
use tonic::Code;

use super::draft::Draft;
use super::report;
use crate::agent::Agent;
use crate::session::{LEAD, Task};
use crate::shift::Shift;
use crate::words::notice;

/// The tasks of such a turn.
#[derive(Debug, Default)]
pub(crate) struct Agenda {
    pub(crate) drafts: Vec<Draft>,
    pub(crate) kind: TaskKind,
}

impl Agenda {
    pub(crate) fn of_attempts(prompt: &str, flags: &Overrides, has_history: bool) -> Self {
        let mut models = flags.across.iter().cycle();
        let attempt = |number| Draft {
            prompt: prompt.to_owned(),
            id: Some(format!("attempt-{number}")),
            verify: Some(flags.verify.clone()),
            model: models.next().cloned(),
            fork: Some(has_history),
            ..Draft::default()
        };
        Self { drafts: (1..=flags.best_of).map(attempt).collect(), kind: TaskKind::Attempt }
    }
}

/// Waits for the turn's `count` tasks, and answers for them.
pub(crate) async fn run(shift: &Shift, count: u32) -> Result<TurnCompleted, Problem> {
    let agent = &shift.agent;
    if tasks(agent).len() != count as usize {
        return Err(
            Problem::failed("a crash has cut off the start of the turn").hint("run it again")
        );
    }
    super::wait(agent, |_| false).await;
    let tasks = tasks(agent);
    let numbers: Vec<_> = tasks.iter().map(Task::number).collect();
    conclude(agent, &tasks, agent.session.read(|state| report::of_tasks(&state.board, &numbers)))
}

/// Those of the open turn.
pub(crate) fn tasks(agent: &Agent) -> Vec<Task> {
    agent.session.read(|state| {
        let is_of_turn = |task: &&Task| task.created_seq > state.summary.session.turn_seq;
        state.board.tasks().iter().filter(is_of_turn).cloned().collect()
    })
}

/// Fails unless the turn's tasks have been merged. The next turn's model gets the answer.
pub(crate) fn conclude(
    agent: &Agent,
    tasks: &[Task],
    answer: String,
) -> Result<TurnCompleted, Problem> {
    let (session, count) = (&agent.session, tasks.len());
    let told = format!("Subagents have worked on that.\n\n{answer}");
    let told = notice(Purpose::Report, LEAD.into(), told);
    session.append_with(|state| Vec::from_iter((!state.board.is_summed_up).then_some(told)))?;
    let landed = tasks.iter().filter(|task| task.has_landed() == Some(true)).count();
    let failure = match (agent.run.flags.best_of > 0, count - landed) {
        (true, _) if landed == 0 => "no attempt could be merged".to_owned(),
        (false, missing @ 1..) => format!("{missing} of {count} tasks were not merged"),
        _ => return Ok(TurnCompleted { answer }),
    };
    let code = agent.run.request().err().map_or(Code::FailedPrecondition, |limit| limit.code);
    Err(Problem::new(code, format!("{failure}\n\n{answer}")))
}
