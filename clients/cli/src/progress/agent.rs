//! What one agent is doing, as its own events tell it.

use std::time::{Duration, SystemTime};

use stell_proto::name_of;
use stell_proto::v1::event::Data;
use stell_proto::v1::{
    ContextSize, ModelCompleted, TaskEnded, TaskKind, TaskOutcome, TaskStarted, ToolFailure,
    Verdict,
};
use stell_wording::words;

use super::review::Review;
use super::step::{Kind, Step};
use crate::terminal::units;

/// Enough of a stream to fill a wide terminal's line.
const TAIL_BYTES: usize = 1024;
/// The tool whose output the user wants a glimpse of, and which may take long.
const SHELL: &str = "run_shell";

#[derive(Debug)]
pub(super) struct Agent {
    /// Empty for a task that has not started.
    pub(super) session: String,
    pub(super) title: String,
    /// Unset for the watched session.
    pub(super) origin: Option<Origin>,
    pub(super) activity: Activity,
    /// The calls of its last reply that have no result yet.
    pub(super) calls: Vec<Call>,
    /// A subagent's workspace.
    pub(super) worktree: Option<String>,
    /// The size of its last request.
    pub(super) context: Option<ContextSize>,
    review: Review,
    started: Option<SystemTime>,
    ended: Option<SystemTime>,
}

/// A subagent's task, and who gave it.
#[derive(Debug, Default)]
pub(super) struct Origin {
    pub(super) parent: usize,
    /// Empty if no call made it.
    pub(super) call_id: Option<String>,
    pub(super) id: String,
    pub(super) kind: TaskKind,
    /// Empty for its parent's.
    pub(super) model: String,
    /// The places of the tasks that it depends on.
    pub(super) needs: Vec<usize>,
}

impl Origin {
    pub(super) fn new(parent: usize, id: &str) -> Self {
        Self { parent, id: id.to_owned(), ..Self::default() }
    }

    /// A task that was given no id gets one such as `t3`, which says nothing.
    pub(super) fn is_named(&self) -> bool {
        !self.id.trim_start_matches('t').bytes().all(|byte| byte.is_ascii_digit())
    }
}

#[derive(Debug)]
pub(super) enum Activity {
    /// Its task has not started.
    Pending,
    /// By a teammate, as the words say.
    Claimed(String),
    /// No worker has taken it up.
    Queued,
    /// Between requests, or in its calls.
    Working,
    Thinking(Tail),
    Writing(Tail),
    Waiting(String),
    Checking(String),
    /// It has answered, and its work is not yet merged.
    Finishing,
    /// A teammate between two turns.
    Idle,
    Ended(TaskOutcome, Verdict),
}

#[derive(Debug)]
pub(super) struct Call {
    pub(super) id: String,
    pub(super) tool: String,
    pub(super) summary: String,
    /// Unset until it starts.
    pub(super) output: Option<Tail>,
}

/// The end of a text that keeps growing.
#[derive(Debug, Default)]
pub(super) struct Tail(pub(super) String);

impl Tail {
    fn push(&mut self, more: &str) {
        self.0.push_str(more);
        self.0.drain(..self.0.ceil_char_boundary(self.0.len().saturating_sub(TAIL_BYTES)));
    }
}

impl Agent {
    pub(super) fn new(session: &str, title: &str, origin: Option<Origin>) -> Self {
        Self {
            session: session.to_owned(),
            title: title.to_owned(),
            origin,
            activity: Activity::Queued,
            calls: Vec::new(),
            worktree: None,
            context: None,
            review: Review::default(),
            started: None,
            ended: None,
        }
    }

    pub(super) fn elapsed(&self, now: SystemTime) -> Option<Duration> {
        Some(units::between(self.started?, self.ended.unwrap_or(now)))
    }

    pub(super) fn has_ended(&self) -> bool {
        matches!(self.activity, Activity::Idle | Activity::Ended(..))
    }

    /// Its session exists, and may yet do something.
    pub(super) fn is_live(&self) -> bool {
        self.started.is_some() && !matches!(self.activity, Activity::Ended(..))
    }

    pub(super) fn start(&mut self, start: &TaskStarted) {
        (self.session, self.title) = (start.child.clone(), start.title.clone());
        self.activity = Activity::Queued;
        let Some(origin) = &mut self.origin else { return };
        origin.call_id = Some(start.call_id.clone());
        if start.after_seq > 0 {
            origin.kind = TaskKind::Teammate;
        }
    }

    pub(super) fn conclude(&mut self, end: &TaskEnded, time: SystemTime) {
        self.calls.clear();
        self.ended.get_or_insert(time);
        self.activity = match (end.outcome(), self.origin.as_ref().map(|origin| origin.kind)) {
            (TaskOutcome::Discarded, _) => {
                (self.started, self.context) = (None, None);
                Activity::Pending
            }
            (_, Some(TaskKind::Teammate)) => Activity::Idle,
            (outcome, _) => Activity::Ended(outcome, end.verdict()),
        };
    }

    /// Says whether it was a teammate until now.
    pub(super) fn dismiss(&mut self) -> bool {
        let teammate = self.origin.as_mut().filter(|origin| origin.kind == TaskKind::Teammate);
        if matches!(self.activity, Activity::Idle) {
            self.activity = Activity::Ended(TaskOutcome::Unspecified, Verdict::Unspecified);
        }
        teammate.map(|origin| origin.kind = TaskKind::Background).is_some()
    }

    pub(super) fn apply(&mut self, data: &Data, time: SystemTime) -> Option<Step> {
        self.review.apply(data).or(self.apply_to_work(data, time))
    }

    fn apply_to_work(&mut self, data: &Data, time: SystemTime) -> Option<Step> {
        match data {
            Data::SessionCreated(created) if self.origin.is_some() => {
                self.worktree = Some(created.workspace.clone());
            }
            Data::TurnStarted(_) => (self.started, self.ended) = (Some(time), None),
            Data::VerifyStarted(check) => self.activity = Activity::Checking(check.command.clone()),
            Data::VerifyCompleted(_) => self.activity = Activity::Finishing,
            Data::TurnCompleted(_) | Data::TurnFailed(_) => {
                self.activity = Activity::Finishing;
                self.ended = Some(time);
            }
            Data::ModeChanged(change) => {
                let mode = words::mode(change.mode());
                return Some(Step::new(Kind::Note, format!("the mode is now {mode}")));
            }
            Data::WorkerStarted(_) => self.activity = Activity::Working,
            Data::WorkerLost(lost) => {
                self.activity = Activity::Waiting("a new worker takes over".to_owned());
                return Some(Step::new(Kind::Delay, format!("lost its worker: {}", lost.cause)));
            }
            Data::ContextBuilt(built) => self.context = built.size,
            Data::ModelRequested(_) => {
                self.activity = Activity::Thinking(Tail::default());
                self.calls.clear();
            }
            Data::ModelWaiting(wait) => {
                let reason = match Duration::from_millis(wait.delay_ms) {
                    Duration::ZERO => wait.reason.clone(),
                    delay => format!("{} ({})", wait.reason, units::duration(delay)),
                };
                let step = Step::new(Kind::Delay, format!("waiting: {reason}"));
                self.activity = Activity::Waiting(reason);
                return Some(step);
            }
            Data::ModelDelta(delta) => self.stream(&delta.reasoning, &delta.text),
            Data::ModelCompleted(reply) => {
                self.activity = Activity::Working;
                return remark(reply);
            }
            _ => return Step::of_event(data).or_else(|| self.apply_to_call(data)),
        }
        None
    }

    fn stream(&mut self, reasoning: &str, text: &str) {
        let tail = |text| {
            let mut tail = Tail::default();
            tail.push(text);
            tail
        };
        match (&mut self.activity, text) {
            (Activity::Thinking(thoughts), "") => thoughts.push(reasoning),
            (Activity::Writing(written), _) => written.push(text),
            (activity, "") => *activity = Activity::Thinking(tail(reasoning)),
            (activity, _) => *activity = Activity::Writing(tail(text)),
        }
    }

    fn apply_to_call(&mut self, data: &Data) -> Option<Step> {
        match data {
            Data::ModelToolCallRequested(call) => {
                self.call(&call.call_id, &call.tool).summary.clone_from(&call.summary);
                None
            }
            Data::ToolStarted(start) => {
                let call = self.call(&start.call_id, &start.tool);
                call.summary.clone_from(&start.summary);
                call.output = Some(Tail::default());
                (call.tool == SHELL).then(|| Step::new(Kind::Began, call.label()))
            }
            Data::ToolDelta(delta) => {
                let call = self.calls.iter_mut().find(|call| call.id == delta.call_id)?;
                call.output.as_mut()?.push(&delta.text);
                None
            }
            Data::ToolCompleted(result) => {
                let has_failed = words::tells_of_failure(&result.tool, &result.output);
                let kind = if has_failed { Kind::Failed } else { Kind::Done };
                let step = Step::new(kind, self.end_call(&result.call_id, &result.tool));
                let output = if result.tool == SHELL { result.output.as_str() } else { "" };
                Some(step.took(result.duration_ms).with_end_of(output).kept_in(&result.file))
            }
            Data::ToolFailed(result) => {
                let label = self.end_call(&result.call_id, &result.tool);
                let (step, output) = (Step::new(Kind::Failed, label), &result.output);
                Some(match result.cause() {
                    ToolFailure::Error | ToolFailure::Unspecified => {
                        step.took(result.duration_ms).with_start_of(output)
                    }
                    // Its output is only advice for the model.
                    cause @ ToolFailure::Interrupted => step.noting(name_of(cause)),
                    cause => step.noting(name_of(cause)).with_start_of(output),
                })
            }
            _ => None,
        }
    }

    fn call(&mut self, id: &str, tool: &str) -> &mut Call {
        let place = self.calls.iter().position(|call| call.id == id).unwrap_or_else(|| {
            let (id, tool) = (id.to_owned(), tool.to_owned());
            self.calls.push(Call { id, tool, summary: String::new(), output: None });
            self.calls.len() - 1
        });
        &mut self.calls[place]
    }

    fn end_call(&mut self, id: &str, tool: &str) -> String {
        let label = self.call(id, tool).label();
        self.calls.retain(|call| call.id != id);
        label
    }
}

impl Call {
    pub(super) fn label(&self) -> String {
        format!("{} {}", self.tool, self.summary)
    }
}

/// What the model says along with its calls. A reply without calls is the answer, which is no step.
fn remark(reply: &ModelCompleted) -> Option<Step> {
    let text: String = reply.parts.iter().filter_map(|part| part.as_text()).collect();
    let has_calls = reply.parts.iter().any(|part| part.as_call().is_some());
    (has_calls && !text.trim().is_empty()).then(|| Step::new(Kind::Said, text.trim()))
}
