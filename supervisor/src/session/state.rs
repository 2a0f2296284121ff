//! What the supervisor must know of a session, as a fold over its events. Whatever a crash leaves
//! unfinished can be read off it. The conversation is not here: that is the worker's.

use std::collections::HashSet;
use std::mem;

use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{
    Change, CheckpointCreated, Decider, Event, Mode, ModelToolCallRequested, PermissionRequested,
    PermissionResolved, SessionCreated, Stop, TaskEnded, TaskStarted, TurnStarted, UserAsked,
};
use stell_store::Summary;

#[derive(Debug, Default)]
pub(crate) struct State {
    pub(crate) summary: Summary,
    pub(crate) created: SessionCreated,
    /// The last turn, open or not.
    pub(crate) turn: Turn,
    /// Rules that the user has allowed for the session.
    pub(crate) grants: Vec<String>,
    /// The last `user.message`.
    pub(crate) message_seq: u64,
    pub(crate) first_tree: Option<String>,
    pub(crate) last_tree: Option<String>,
    /// A merge or an undo that has begun and not ended.
    pub(crate) writing: Option<Writing>,
}

#[derive(Debug, Default)]
pub(crate) struct Turn {
    pub(crate) started: TurnStarted,
    pub(crate) mode: Mode,
    /// The answer, or why there is none.
    pub(crate) outcome: Option<Result<String, Problem>>,
    pub(crate) steps: u32,
    pub(crate) tokens: u64,
    /// Workers lost since a step last finished.
    pub(crate) losses: u32,
    pub(crate) warnings: HashSet<String>,
    /// The calls of the last reply that have no result.
    pub(crate) calls: Vec<Call>,
    /// The output limit cut the last reply off.
    pub(crate) truncated: bool,
    /// The questions about those calls.
    pub(crate) questions: Vec<Question>,
    /// The tasks of those calls.
    pub(crate) tasks: Vec<Task>,
    /// Every subagent of the turn.
    pub(crate) children: Vec<String>,
    /// Calls that count once their reply is complete.
    announced: Vec<Call>,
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

#[derive(Clone, Debug)]
pub(crate) struct Writing {
    pub(crate) from: String,
    pub(crate) to: String,
    /// The subagent whose work this is. `None` for an undo.
    pub(crate) child: Option<String>,
}

impl State {
    pub(crate) fn is_active(&self) -> bool {
        self.summary.session.is_active()
    }

    pub(crate) fn apply(&mut self, event: &Event) {
        self.summary.apply(event);
        let Some(data) = &event.data else { return };
        match data {
            Data::SessionCreated(created) => self.created = created.clone(),
            Data::TurnStarted(started) => {
                self.turn =
                    Turn { started: started.clone(), mode: started.mode(), ..Turn::default() };
            }
            Data::UserMessage(_) => self.message_seq = event.seq,
            Data::PermissionResolved(verdict) => self.grants.extend_from_slice(&verdict.granted),
            Data::MergeStarted(merge) => {
                let (from, to) = (merge.from_tree.clone(), merge.to_tree.clone());
                self.writing = Some(Writing { from, to, child: Some(merge.child.clone()) });
            }
            Data::RestoreStarted(restore) => {
                let (from, to) = (restore.from_tree.clone(), restore.to_tree.clone());
                self.writing = Some(Writing { from, to, child: None });
            }
            Data::CheckpointCreated(point) => self.take_checkpoint(point),
            _ => {}
        }
        self.turn.apply(data, event.millis());
    }

    fn take_checkpoint(&mut self, point: &CheckpointCreated) {
        if !point.tree.is_empty() {
            self.first_tree.get_or_insert_with(|| point.tree.clone());
            self.last_tree = Some(point.tree.clone());
        }
        if matches!(point.cause(), Change::Merge | Change::Restore)
            && let Some(Writing { to, child: Some(child), .. }) = self.writing.take()
            && let Some(task) = self.turn.task_mut(&child)
        {
            task.landed = Some(point.tree == to);
        }
    }
}

impl Turn {
    fn apply(&mut self, data: &Data, time: u64) {
        match data {
            Data::TurnCompleted(end) => self.outcome = Some(Ok(end.answer.clone())),
            Data::TurnFailed(end) => self.outcome = Some(Err(end.clone().into())),
            Data::ModeChanged(change) => self.mode = change.mode(),
            Data::WorkerLost(_) => self.losses += 1,
            Data::ModelRequested(_) => self.announced.clear(),
            Data::ModelToolCallRequested(request) => {
                self.announced.push(Call { request: request.clone(), ..Call::default() });
            }
            Data::ModelCompleted(reply) => {
                self.calls = mem::take(&mut self.announced);
                self.truncated = reply.stop() == Stop::Truncated;
                self.tokens =
                    self.tokens.saturating_add(reply.usage.unwrap_or_default().total_tokens());
                (self.steps, self.losses) = (self.steps + 1, 0);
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
                let mut calls = self.calls.iter_mut();
                if let Some(call) = calls.find(|call| call.request.call_id == start.call_id) {
                    call.started = Some(time);
                }
            }
            Data::ToolCompleted(end) => {
                self.forget_call(&end.call_id);
                self.losses = 0;
            }
            Data::ToolFailed(end) => self.forget_call(&end.call_id),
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

    fn forget_call(&mut self, id: &str) {
        self.calls.retain(|call| call.request.call_id != id);
        self.questions.retain(|question| question.asked.call_id != id);
        self.tasks.retain(|task| task.started.call_id != id);
    }

    fn task_mut(&mut self, child: &str) -> Option<&mut Task> {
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
