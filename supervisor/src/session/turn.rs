//! One turn, as a fold over its events: what it has spent, and what is open in it.

use std::collections::HashSet;

use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{
    Author, Decider, Mode, PermissionRequested, PermissionResolved, Purpose, Stop, TaskKind,
    TurnStarted, Usage,
};

use super::Call;
use crate::words::title_of;

#[derive(Debug, Default)]
pub(crate) struct Turn {
    /// Counts from 1 in each session.
    pub(crate) number: u32,
    pub(crate) started: TurnStarted,
    pub(crate) mode: Mode,
    /// The first line of its prompt.
    pub(crate) title: String,
    /// The user or another agent has written since the last request.
    pub(crate) has_unread_words: bool,
    /// The answer, or why there is none.
    pub(crate) outcome: Option<Result<String, Problem>>,
    pub(crate) steps: u32,
    pub(crate) spent: Spent,
    /// Workers lost since a step last finished.
    pub(crate) losses: u32,
    pub(crate) warnings: HashSet<String>,
    /// Rules that its skills allow.
    pub(crate) granted: Vec<String>,
    /// The occasions whose hooks have run. A compaction makes room for another `PreCompact`.
    pub(crate) hooks: HashSet<String>,
    /// How often a hook has kept the agent from stopping.
    pub(crate) go_ons: u32,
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
    /// Every subagent that has worked in the turn.
    pub(crate) children: Vec<String>,
    /// How many of `agents.max_count` it has used.
    pub(crate) admitted: usize,
    /// It has made, changed, started or ended a task.
    pub(crate) has_used_board: bool,
    /// The turn before it failed, and this one has done nothing about that.
    pub(crate) is_interlude: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Spent {
    pub(crate) steps: u32,
    pub(crate) tokens: u64,
    /// Of the requests whose price is known.
    pub(crate) cost: f64,
}

impl Spent {
    pub(crate) fn add(&mut self, steps: u32, tokens: u64, cost: f64) {
        self.steps += steps;
        self.tokens = self.tokens.saturating_add(tokens);
        self.cost += cost;
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Question {
    pub(crate) asked: PermissionRequested,
    /// In milliseconds since 1970.
    pub(crate) time: u64,
    pub(crate) verdict: Option<PermissionResolved>,
}

impl Turn {
    pub(super) fn followed_by(&self, started: &TurnStarted) -> Self {
        let mut next = Self { started: started.clone(), mode: started.mode(), ..Self::default() };
        (next.number, next.is_interlude) = (self.number + 1, self.is_unanswered());
        // A teammate has several turns in one of the top session's, and they all count.
        if started.top_turn_seq != 0 && started.top_turn_seq == self.started.top_turn_seq {
            (next.spent, next.admitted) = (self.spent, self.admitted);
            next.children.clone_from(&self.children);
        }
        next
    }

    /// Whether `stell resume` has something to go on with.
    pub(crate) fn is_unanswered(&self) -> bool {
        self.is_interlude || matches!(self.outcome, Some(Err(_)))
    }

    pub(super) fn apply(&mut self, data: &Data, time: u64) {
        self.has_used_board |= matches!(
            data,
            Data::TaskCreated(_) | Data::TaskUpdated(_) | Data::TaskStarted(_) | Data::TaskEnded(_)
        );
        match data {
            Data::TurnCompleted(end) => self.outcome = Some(Ok(end.answer.clone())),
            Data::TurnFailed(end) => self.outcome = Some(Err(end.clone().into())),
            Data::UserMessage(message) if message.author() != Author::Stell => {
                self.has_unread_words = true;
                if self.title.is_empty() {
                    self.title = title_of(&message.text);
                }
            }
            Data::SessionWarning(warning) => _ = self.warnings.insert(warning.message.clone()),
            Data::ModeChanged(change) => self.mode = change.mode(),
            Data::WorkerLost(_) => self.losses += 1,
            Data::ModelRequested(_) => {
                (self.is_streaming, self.is_interlude, self.has_unread_words) =
                    (true, false, false);
                self.result_chars = 0;
            }
            Data::ModelToolCallRequested(request) => {
                self.calls.push(Call { request: request.clone(), ..Call::default() });
            }
            Data::ModelCompleted(reply) => {
                self.charge(1, reply.usage, reply.cost);
                self.cut_offs = if reply.stop() == Stop::Truncated { self.cut_offs + 1 } else { 0 };
                self.last_output = reply.usage.unwrap_or_default().output_tokens;
                (self.steps, self.losses, self.is_streaming) = (self.steps + 1, 0, false);
            }
            Data::SessionCompacted(compacted) => {
                self.charge(0, compacted.usage, compacted.cost);
                self.hooks.remove("PreCompact");
            }
            Data::UserAsked(asked) => self.update_call(&asked.call_id, |call| {
                (call.asked, call.answer) = (Some(asked.clone()), None)
            }),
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
            Data::HookCompleted(hook) => {
                self.hooks.insert(hook.event.clone());
                self.update_call(&hook.call_id, |call| {
                    call.hook = Some(hook.clone());
                    if !hook.arguments.is_empty() {
                        call.request.arguments.clone_from(&hook.arguments);
                        call.request.summary =
                            crate::tools::summary(&call.request.tool, &hook.arguments);
                    }
                });
            }
            Data::SkillLoaded(skill) => self.granted.extend_from_slice(&skill.granted),
            Data::UserMessage(message) => {
                self.go_ons += u32::from(message.purpose() == Purpose::GoOn)
            }
            Data::TaskCreated(terms) => {
                self.update_call(&terms.call_id, |call| call.tasks.push(terms.task));
                self.admitted += usize::from(terms.kind() != TaskKind::Posted);
                self.is_interlude = false;
            }
            Data::TaskStarted(started) => {
                self.admitted += usize::from(started.after_seq > 0);
                if !self.children.contains(&started.child) {
                    self.children.push(started.child.clone());
                }
            }
            Data::TaskEnded(_) => self.losses = 0,
            _ => {}
        }
    }

    fn charge(&mut self, steps: u32, usage: Option<Usage>, cost: Option<f64>) {
        self.spent.add(steps, usage.unwrap_or_default().total_tokens(), cost.unwrap_or(0.0));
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
