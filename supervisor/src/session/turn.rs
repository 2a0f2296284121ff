//! One turn, as a fold over its events: what it has spent, and what is open in it.

use std::collections::HashSet;

use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{
    Decider, Mode, ModelToolCallRequested, PermissionRequested, PermissionResolved, Stop,
    TaskEnded, TaskStarted, TurnStarted, Usage, UserAsked,
};

#[derive(Debug, Default)]
pub(crate) struct Turn {
    pub(crate) started: TurnStarted,
    pub(crate) mode: Mode,
    /// The answer, or why there is none.
    pub(crate) outcome: Option<Result<String, Problem>>,
    pub(crate) steps: u32,
    pub(crate) spent: Spent,
    /// Workers lost since a step last finished.
    pub(crate) losses: u32,
    pub(crate) warnings: HashSet<String>,
    /// The calls of the last reply that have no result.
    pub(crate) calls: Vec<Call>,
    /// That reply has not ended, and may never.
    pub(crate) is_streaming: bool,
    /// How many replies in a row the output limit has cut off, and how long the last one was.
    pub(crate) cut_offs: u32,
    pub(crate) last_output: u64,
    /// Of the results since the last request.
    pub(crate) result_chars: u64,
    /// The questions about those calls.
    pub(crate) questions: Vec<Question>,
    /// The tasks of those calls.
    pub(crate) tasks: Vec<Task>,
    /// Every subagent of the turn.
    pub(crate) children: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Spent {
    pub(crate) tokens: u64,
    /// Of the requests whose price is known.
    pub(crate) cost: f64,
}

impl Spent {
    pub(crate) fn add(&mut self, tokens: u64, cost: f64) {
        *self = Self { tokens: self.tokens.saturating_add(tokens), cost: self.cost + cost };
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Call {
    pub(crate) request: ModelToolCallRequested,
    /// When it started, in milliseconds since 1970.
    pub(crate) started: Option<u64>,
    /// What an `ask_user` has asked, and been told.
    pub(crate) asked: Option<UserAsked>,
    pub(crate) answer: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Question {
    pub(crate) asked: PermissionRequested,
    /// In milliseconds since 1970.
    pub(crate) time: u64,
    pub(crate) verdict: Option<PermissionResolved>,
}

#[derive(Clone, Debug)]
pub(crate) struct Task {
    pub(crate) started: TaskStarted,
    /// After its merge: whether all of it could be written.
    pub(crate) landed: Option<bool>,
    pub(crate) ended: Option<TaskEnded>,
}

impl Turn {
    pub(super) fn new(started: &TurnStarted) -> Self {
        Self { started: started.clone(), mode: started.mode(), ..Self::default() }
    }

    pub(super) fn apply(&mut self, data: &Data, time: u64) {
        match data {
            Data::TurnCompleted(end) => self.outcome = Some(Ok(end.answer.clone())),
            Data::TurnFailed(end) => self.outcome = Some(Err(end.clone().into())),
            Data::ModeChanged(change) => self.mode = change.mode(),
            Data::WorkerLost(_) => self.losses += 1,
            Data::ModelRequested(_) => (self.is_streaming, self.result_chars) = (true, 0),
            Data::ModelToolCallRequested(request) => {
                self.calls.push(Call { request: request.clone(), ..Call::default() });
            }
            Data::ModelCompleted(reply) => {
                self.charge(reply.usage, reply.cost);
                self.cut_offs = if reply.stop() == Stop::Truncated { self.cut_offs + 1 } else { 0 };
                self.last_output = reply.usage.unwrap_or_default().output_tokens;
                (self.steps, self.losses, self.is_streaming) = (self.steps + 1, 0, false);
            }
            Data::SessionCompacted(compacted) => self.charge(compacted.usage, compacted.cost),
            Data::UserAsked(asked) => {
                self.update_call(&asked.call_id, |call| call.asked = Some(asked.clone()))
            }
            Data::UserAnswered(answer) => {
                self.update_call(&answer.call_id, |call| call.answer = Some(answer.text.clone()))
            }
            Data::PermissionRequested(asked) => {
                self.questions.push(Question { asked: asked.clone(), time, verdict: None });
            }
            Data::PermissionResolved(verdict) => {
                let mut questions = self.questions.iter_mut();
                if let Some(open) = questions.find(|open| open.asked.question == verdict.question) {
                    open.verdict = Some(verdict.clone());
                }
            }
            Data::ToolStarted(start) => {
                self.update_call(&start.call_id, |call| call.started = Some(time))
            }
            Data::ToolCompleted(end) => {
                self.end_call(&end.call_id, &end.output);
                self.losses = 0;
            }
            Data::ToolFailed(end) => self.end_call(&end.call_id, &end.output),
            Data::TaskStarted(started) => {
                self.children.push(started.child.clone());
                self.tasks.push(Task { started: started.clone(), landed: None, ended: None });
            }
            Data::TaskEnded(ended) => {
                if let Some(task) = self.task_mut(&ended.child) {
                    task.ended = Some(ended.clone());
                }
                self.losses = 0;
            }
            _ => {}
        }
    }

    fn charge(&mut self, usage: Option<Usage>, cost: Option<f64>) {
        self.spent.add(usage.unwrap_or_default().total_tokens(), cost.unwrap_or(0.0));
    }

    fn update_call(&mut self, id: &str, update: impl FnOnce(&mut Call)) {
        if let Some(call) = self.calls.iter_mut().find(|call| call.request.call_id == id) {
            update(call);
        }
    }

    fn end_call(&mut self, id: &str, output: &str) {
        self.result_chars += output.chars().count() as u64;
        self.calls.retain(|call| call.request.call_id != id);
        self.questions.retain(|question| question.asked.call_id != id);
        self.tasks.retain(|task| task.started.call_id != id);
    }

    pub(super) fn task_mut(&mut self, child: &str) -> Option<&mut Task> {
        self.tasks.iter_mut().find(|task| task.started.child == child)
    }

    pub(crate) fn task(&self, child: &str) -> Option<&Task> {
        self.tasks.iter().find(|task| task.started.child == child)
    }

    pub(crate) fn call(&self, id: &str) -> Option<&Call> {
        self.calls.iter().find(|call| call.request.call_id == id)
    }

    pub(crate) fn open_questions(&self) -> impl Iterator<Item = &Question> {
        self.questions.iter().filter(|question| question.verdict.is_none())
    }

    /// The events that close the open questions about one call, or about any.
    pub(crate) fn withdrawals(&self, call_id: Option<&str>) -> Vec<Data> {
        let open = self.open_questions().map(|question| &question.asked);
        let withdraw = |asked: &PermissionRequested| {
            Data::PermissionResolved(PermissionResolved {
                question: asked.question.clone(),
                call_id: asked.call_id.clone(),
                decided_by: Decider::Nobody.into(),
                reason: "The question was withdrawn.".to_owned(),
                ..Default::default()
            })
        };
        open.filter(|asked| call_id.is_none_or(|id| id == asked.call_id)).map(withdraw).collect()
    }
}
