//! A session's board, with what each task has taken.

use stell_proto::v1::{BoardTask, ListTasksResponse, TaskState};

use super::{effort, trace};
use crate::session::{Board, Session, Stage, Task};
use crate::supervisor::Supervisor;
use crate::tasks::schedule;
use crate::words::title_of;

pub(crate) fn tasks(supervisor: &Supervisor, session: &Session) -> ListTasksResponse {
    let mut tasks: Vec<_> = session.read(|state| {
        state.board.tasks().iter().map(|task| describe(&state.board, task)).collect()
    });
    let trace = trace(supervisor, &session.id);
    for agent in trace.agents.iter().filter(|agent| agent.depth == 1) {
        let place = (agent.task as usize).checked_sub(1);
        let Some(task) = place.and_then(|place| tasks.get_mut(place)) else { continue };
        task.screenshots.clone_from(&agent.screenshots);
        task.repairs += agent.repairs;
        task.elapsed_ms += agent.elapsed_ms;
        effort::add(&mut task.effort, agent.total);
    }
    // Those are the places of tasks that damage has taken from the log.
    tasks.retain(|task| task.task != 0);
    ListTasksResponse { tasks, warnings: trace.warnings, ..Default::default() }
}

fn describe(board: &Board, task: &Task) -> BoardTask {
    let (terms, end) = (&task.terms, task.end().cloned().unwrap_or_default());
    let (state, claimed_by) = match task.stage {
        Stage::Pending if schedule::is_claimable(board, task) => (TaskState::Open, 0),
        Stage::Pending => (TaskState::Pending, 0),
        Stage::Claimed { by } => (TaskState::Claimed, by),
        Stage::Running => (TaskState::Running, 0),
        Stage::Ended { .. } if task.is_teammate() => (TaskState::Idle, 0),
        Stage::Ended { .. } => (TaskState::Ended, 0),
    };
    BoardTask {
        task: terms.task,
        id: terms.id.clone(),
        kind: terms.kind,
        title: title_of(&terms.prompt),
        depends_on: terms.depends_on.clone(),
        verify: terms.verify.clone(),
        agent: terms.role.as_ref().map(|role| role.name.clone()).unwrap_or_default(),
        state: state.into(),
        claimed_by,
        session: task.child().map(str::to_owned),
        outcome: end.outcome,
        verdict: end.verdict,
        evidence: end.evidence,
        branches: end.branches,
        note: end.note,
        effort: Some(effort::none()),
        ..BoardTask::default()
    }
}
