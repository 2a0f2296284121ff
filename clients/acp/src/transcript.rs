//! A fold of a session's events, and those of its subagents, into what an editor shows.

mod calls;
mod outbox;
mod subagents;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use agent_client_protocol::v1::schema::{
    Notice, NoticeSeverity, Plan, PlanEntry, PlanEntryPriority, PlanEntryStatus, SessionUpdate,
    StopReason, UsageUpdate,
};
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{
    Author, Event, PlanStep, Purpose, SessionCreated, StepStatus, Stop, TurnFailed, TurnFailure,
    UserMessage,
};

use self::calls::{Card, Key};
pub(crate) use self::calls::{Question, QuestionId, Request};
use self::outbox::Outbox;
use self::subagents::Task;
use crate::markdown::block;
use crate::place::Place;

#[derive(Debug, Default)]
pub(crate) struct Transcript {
    top: String,
    place: Place,
    has_notices: bool,
    /// The past has been read. Of the past, only what lasts is shown.
    pub(crate) is_live: bool,
    /// The questions that wait, oldest first.
    pub(crate) questions: Vec<Question>,
    pub(crate) turn: Turn,
    agents: HashMap<String, Agent>,
    own_prompts: Vec<RangeInclusive<u64>>,
    /// Each turn repeats those about the settings.
    warnings: HashSet<String>,
    out: Outbox,
}

/// The last turn of the top session.
#[derive(Debug, Default)]
pub(crate) struct Turn {
    /// Of its `turn.started`.
    pub(crate) seq: u64,
    pub(crate) ending: Option<Result<StopReason, Problem>>,
    /// A prompt's response will tell of its failure.
    pub(crate) is_awaited: bool,
    last_stop: Option<Stop>,
    window: u64,
}

#[derive(Debug, Default)]
struct Agent {
    /// The last event that was folded.
    seq: u64,
    created: SessionCreated,
    /// What it is doing, or about to.
    cards: HashMap<Key, Card>,
    /// For a subagent at work.
    task: Option<Task>,
    /// The subagent whose work it took in last.
    merging: String,
}

impl Transcript {
    pub(crate) fn new(top: &str, place: Place, has_notices: bool) -> Self {
        Self { top: top.to_owned(), place, has_notices, ..Self::default() }
    }

    /// The last event of the top session that was folded.
    pub(crate) fn seq(&self) -> u64 {
        self.agents.get(&self.top).map_or(0, |agent| agent.seq)
    }

    /// What the editor has yet to be sent.
    pub(crate) fn take_updates(&mut self) -> Vec<SessionUpdate> {
        self.out.take()
    }

    /// The editor has shown a prompt of its own, after which words start a new message.
    pub(crate) fn leave_message(&mut self) {
        self.out.leave_message();
    }

    /// The first prompt among these events is the editor's own, and needs no echo.
    pub(crate) fn skip_prompt(&mut self, among: RangeInclusive<u64>) {
        self.own_prompts.push(among);
    }

    /// A paragraph of stell's own, in Markdown.
    pub(crate) fn say(&mut self, text: &str) {
        self.out.paragraph(text);
    }

    pub(crate) fn warn(&mut self, text: &str) {
        if self.has_notices {
            self.out.push(SessionUpdate::Notice(Notice::new(NoticeSeverity::Warning, text)));
        } else {
            self.say(&format!("Warning: {text}"));
        }
    }

    fn warn_once(&mut self, text: &str) {
        if self.is_live && self.warnings.insert(text.to_owned()) {
            self.warn(text);
        }
    }

    pub(crate) fn apply(&mut self, event: &Event) {
        let (Some(data), agent) = (&event.data, self.agent(&event.session)) else { return };
        // A stream that is opened anew starts each subagent from its beginning.
        if (1..=agent.seq).contains(&event.seq) {
            return;
        }
        agent.seq = agent.seq.max(event.seq);
        match data {
            Data::SessionCreated(created) => agent.created = created.clone(),
            Data::MergeStarted(merge) => agent.merging.clone_from(&merge.child),
            Data::SessionWarning(warning) => self.warn_once(&warning.message),
            Data::TaskStarted(task) => self.start_task(event, task),
            Data::TaskEnded(task) => self.end_task(event, task),
            _ => {}
        }
        self.follow_calls(event, data);
        if event.session == self.top {
            self.follow_conversation(event.seq, data);
        }
    }

    fn agent(&mut self, session: &str) -> &mut Agent {
        self.agents.entry(session.to_owned()).or_default()
    }

    fn follow_conversation(&mut self, seq: u64, data: &Data) {
        match data {
            Data::TurnStarted(_) => {
                self.turn = Turn { seq, is_awaited: self.turn.is_awaited, ..Turn::default() };
            }
            Data::UserMessage(message) => self.echo(seq, message),
            Data::ContextBuilt(context) => {
                self.turn.window = context.size.unwrap_or_default().window
            }
            Data::ModelRequested(_) => self.out.begin_reply(self.is_live),
            Data::ModelDelta(delta) => self.out.stream(delta),
            Data::ModelWaiting(_) => self.out.restart_reply(self.is_live),
            Data::ModelCompleted(reply) => {
                self.out.end_reply(&reply.parts);
                self.turn.last_stop = Some(reply.stop());
                if let (Some(usage), size @ 1..) = (reply.usage, self.turn.window) {
                    let used = UsageUpdate::new(usage.total_tokens(), size);
                    self.out.push(SessionUpdate::UsageUpdate(used));
                }
            }
            Data::PlanUpdated(plan) => {
                self.out
                    .push(SessionUpdate::Plan(Plan::new(plan.steps.iter().map(entry).collect())));
            }
            Data::SessionCompacted(it) if !it.summary.is_empty() => self.say(&format!(
                "Compacted the conversation from {} to {} tokens.",
                it.tokens_before, it.tokens_after
            )),
            Data::RestoreStarted(restore) if restore.redo => {
                self.say("The last undo was taken back.")
            }
            Data::RestoreStarted(_) => self.say("Earlier work was undone."),
            Data::TurnCompleted(completed) => {
                // No model leads a workflow, so its answer is stell's own.
                if self.turn.last_stop.is_none() {
                    self.say(&completed.answer);
                }
                self.end_turn(Ok(StopReason::EndTurn));
            }
            Data::TurnFailed(failed) => self.fail_turn(failed),
            _ => {}
        }
    }

    fn echo(&mut self, seq: u64, message: &UserMessage) {
        let UserMessage { text, images, .. } = message;
        if message.purpose() == Purpose::Shell {
            return self.out.user(block(text));
        } else if message.author() != Author::User {
            return;
        } else if let Some(own) = self.own_prompts.iter().position(|among| among.contains(&seq)) {
            self.own_prompts.remove(own);
            return;
        }
        self.out.user(format!("{text}{}", "\n\n(an image)".repeat(images.len())));
    }

    fn fail_turn(&mut self, failed: &TurnFailed) {
        let problem = Problem::from(failed.clone());
        let reason = match (failed.cause(), self.turn.last_stop) {
            (TurnFailure::Cancelled, _) => return self.end_turn(Ok(StopReason::Cancelled)),
            (TurnFailure::Limit, _) => Some(StopReason::MaxTurnRequests),
            (_, Some(Stop::Refused)) => Some(StopReason::Refusal),
            (_, Some(Stop::Truncated)) => Some(StopReason::MaxTokens),
            _ => None,
        };
        if reason.is_some() || !self.turn.is_awaited {
            self.say(&format!("Stopped: {problem}"));
        }
        self.end_turn(reason.ok_or(problem));
    }

    fn end_turn(&mut self, ending: Result<StopReason, Problem>) {
        self.out.end_reply(&[]);
        self.turn.ending = Some(ending);
    }
}

fn entry(step: &PlanStep) -> PlanEntry {
    let status = match step.status() {
        StepStatus::Completed => PlanEntryStatus::Completed,
        StepStatus::InProgress => PlanEntryStatus::InProgress,
        StepStatus::Pending | StepStatus::Unspecified => PlanEntryStatus::Pending,
    };
    PlanEntry::new(&step.text, PlanEntryPriority::Medium, status)
}
