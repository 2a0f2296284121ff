//! A session as a fold over its log, and from that what a worker does next.
//!
//! The events that an undo has taken back never get here: the supervisor leaves them out.

use std::{iter, mem};

use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::part::Kind;
use stell_proto::v1::{
    Author, Event, Mode, ModelCompleted, Part, PlanStep, RestoreStarted, SessionCompacted,
    SessionCreated, Stop, ToolCall, ToolFailure, ToolResult, UserMessage,
};

use crate::compaction;
use crate::conversation::{Conversation, Entry, Source};
use crate::habits::{Flaw, Habits, is_call_markup};

const ONE_SIDED: &str = "The user has used undo or redo on the files alone, or on this conversation \
    alone. The two may no longer match: read a file again before you rely on it.";

#[derive(Debug, Default)]
pub(crate) struct Transcript {
    pub(crate) session: SessionCreated,
    /// Empty until the first request.
    pub(crate) system: String,
    pub(crate) conversation: Conversation,
    /// Messages that no request has held yet.
    pub(crate) inbox: Vec<Entry>,
    pub(crate) plan: Vec<PlanStep>,
    /// The messages that make up the current request: those of the last turn that had any.
    pub(crate) request: Vec<u64>,
    pub(crate) turn: Turn,
}

#[derive(Debug, Default)]
pub(crate) struct Turn {
    pub(crate) mode: Mode,
    /// Compactions since the last reply.
    pub(crate) compactions: usize,
    step: Step,
    habits: Habits,
    /// The text of replies that were cut off, which the answer continues.
    begun: String,
    has_prompt: bool,
    wants_compaction: bool,
    /// What a turn that was started only to compact has to say.
    compaction_report: Option<String>,
}

#[derive(Debug, Default)]
enum Step {
    /// The turn has had no request.
    #[default]
    Fresh,
    /// A request is out, or was when the last worker ended. Calls that only read may already run.
    Streaming { calls: Vec<ToolCall>, early: Vec<(u64, ToolResult, Option<ToolFailure>)> },
    /// The calls of the last reply that have no result.
    Calling(Vec<ToolCall>),
    /// The last reply held no call.
    Said { text: String, stop: Stop, flaw: Option<Flaw> },
}

#[derive(Debug, PartialEq)]
pub(crate) enum Next {
    Generate,
    Run(Vec<ToolCall>),
    Nudge(&'static str),
    Compact,
    End(Result<String, Problem>),
}

impl Transcript {
    pub(crate) fn apply(&mut self, Event { seq, data, .. }: Event) {
        match data {
            Some(Data::SessionCreated(created)) => {
                // In a fork, the events so far were its origin's. Their numbers must not meet its own.
                let shift = |seq: &mut u64| *seq += 1 << 48;
                self.conversation
                    .entries
                    .iter_mut()
                    .map(|entry| &mut entry.seq)
                    .chain(&mut self.request)
                    .for_each(shift);
                (self.session, self.inbox) = (created, Vec::new());
            }
            Some(Data::TurnStarted(started)) => {
                self.turn = Turn { mode: started.mode(), ..Turn::default() }
            }
            Some(Data::ModeChanged(change)) => self.turn.mode = change.mode(),
            Some(Data::PlanUpdated(plan)) => self.plan = plan.steps,
            Some(Data::UserMessage(message)) => self.take_message(seq, message),
            Some(Data::RestoreStarted(restore)) => self.take_restore(seq, &restore),
            Some(Data::CompactionRequested(_)) => self.turn.wants_compaction = true,
            Some(Data::SessionCompacted(compacted)) => self.take_compaction(seq, &compacted),
            Some(Data::ContextBuilt(context)) => {
                if !context.system.is_empty() {
                    self.system = context.system;
                }
                let held = self.inbox.partition_point(|entry| entry.seq <= context.through_seq);
                self.inbox.drain(..held).for_each(|entry| self.conversation.push(entry));
                self.turn.step = Step::Streaming { calls: Vec::new(), early: Vec::new() };
            }
            Some(Data::ModelToolCallRequested(call)) => {
                if let Step::Streaming { calls, early } = &mut self.turn.step {
                    early.retain(|(_, result, _)| result.call_id != call.call_id);
                    calls.push(ToolCall {
                        id: call.call_id,
                        tool: call.tool,
                        arguments: call.arguments,
                    });
                }
            }
            Some(Data::ModelCompleted(reply)) => self.take_reply(seq, reply),
            Some(Data::ToolCompleted(done)) => {
                let (call_id, output, images) = (done.call_id, done.output, done.images);
                self.take_result(
                    seq,
                    ToolResult { call_id, output, images, ..Default::default() },
                    None,
                );
            }
            Some(Data::ToolFailed(done)) => {
                let (cause, call_id, output) = (done.cause(), done.call_id, done.output);
                self.take_result(
                    seq,
                    ToolResult { call_id, output, failed: true, ..Default::default() },
                    Some(cause),
                );
            }
            _ => {}
        }
    }

    fn take_message(&mut self, seq: u64, message: UserMessage) {
        let (author, turn) = (message.author(), &mut self.turn);
        if author == Author::Stell {
            turn.habits.note_nudge(&message.text);
        } else {
            if !mem::replace(&mut turn.has_prompt, true) {
                self.request.clear();
            }
            self.request.push(seq);
            (turn.habits, turn.begun) = Default::default();
        }
        let images = message.images.into_iter().map(Kind::Image);
        let parts = iter::once(Kind::Text(message.text)).chain(images).map(Part::from);
        self.inbox.push(Entry::new(seq, Source::Message(author), parts.collect()));
    }

    fn take_restore(&mut self, seq: u64, restore: &RestoreStarted) {
        if restore.conversation_seq.is_some() {
            self.inbox.clear();
        }
        if restore.conversation_seq.is_some() != restore.files_seq.is_some() {
            self.inbox.push(Entry::of_text(seq, Source::Message(Author::Stell), ONE_SIDED.into()));
        }
    }

    fn take_compaction(&mut self, seq: u64, compacted: &SessionCompacted) {
        if !compacted.summary.is_empty() {
            self.conversation = Conversation::of(compaction::outcome(self, seq, compacted));
            self.conversation.anchor(compacted.tokens_after);
            self.turn.compactions += 1;
        }
        if mem::take(&mut self.turn.wants_compaction) && matches!(self.turn.step, Step::Fresh) {
            self.turn.compaction_report = Some(compaction::report(compacted));
        }
    }

    fn take_reply(&mut self, seq: u64, mut reply: ModelCompleted) {
        let (calls, early) = match mem::take(&mut self.turn.step) {
            Step::Streaming { calls, early } => (calls, early),
            _ => Default::default(),
        };
        // A stream that was retried has announced calls that are not in its reply, or twice.
        let mut open = Vec::new();
        for part in &mut reply.parts {
            let Some(Kind::Call(call)) = &mut part.kind else { continue };
            let Some(announced) = calls.iter().rfind(|announced| announced.id == call.id) else {
                continue;
            };
            if call.arguments.is_empty() {
                call.arguments.clone_from(&announced.arguments);
            }
            open.push(announced.clone());
        }
        let turn = &mut self.turn;
        (turn.compactions, turn.compaction_report) = (0, None);
        turn.habits.begin_step();
        turn.step = match open.is_empty() {
            true => turn.said(reply.parts.iter().filter_map(Part::as_text).collect(), reply.stop()),
            false => Step::Calling(open),
        };
        self.conversation.push(Entry::new(seq, Source::Reply, reply.parts));
        if let Some(usage) = reply.usage.filter(|usage| usage.input_tokens > 0) {
            self.conversation.anchor(usage.total_tokens());
        }
        for (seq, result, failure) in early {
            self.take_result(seq, result, failure);
        }
    }

    fn take_result(&mut self, seq: u64, result: ToolResult, failure: Option<ToolFailure>) {
        match &mut self.turn.step {
            Step::Streaming { early, .. } => early.push((seq, result, failure)),
            Step::Calling(open) => {
                let Some(at) = open.iter().position(|call| call.id == result.call_id) else {
                    return;
                };
                let call = open.remove(at);
                self.turn.habits.note_result(&call, &result.output, failure);
                self.conversation.push(Entry::of_result(seq, &call, result));
                if open.is_empty() {
                    self.turn.habits.end_step();
                    self.turn.begun.clear();
                }
            }
            _ => {}
        }
    }

    pub(crate) fn next(&self) -> Next {
        let turn = &self.turn;
        let flaw = match &turn.step {
            Step::Calling(open) if !open.is_empty() => return Next::Run(open.clone()),
            Step::Said { flaw, .. } => *flaw,
            _ => None,
        };
        match (turn.habits.advice(flaw), &turn.step) {
            _ if turn.wants_compaction => Next::Compact,
            (Err(problem), _) => Next::End(Err(problem)),
            (Ok(Some(nudge)), _) => Next::Nudge(nudge),
            _ if let Some(report) = turn.compaction_report.clone().filter(|_| !turn.has_prompt) => {
                Next::End(Ok(report))
            }
            _ if !self.inbox.is_empty() => Next::Generate,
            (_, Step::Said { text, stop: Stop::Refused, .. }) => Next::End(Err(Problem::failed(
                format!("the model refused to answer. {text}").trim_end(),
            ))),
            (_, Step::Said { text, .. }) => Next::End(Ok(text.clone())),
            _ if self.conversation.awaits_reply() => Next::Generate,
            _ => Next::End(Err(Problem::failed("the turn has no prompt to answer")
                .hint("send one with `stell exec --session`"))),
        }
    }
}

impl Turn {
    fn said(&mut self, text: String, stop: Stop) -> Step {
        let flaw = match stop {
            Stop::Truncated => Some(Flaw::CutOff),
            _ => is_call_markup(&text).then_some(Flaw::Markup),
        };
        let text = mem::take(&mut self.begun) + &text;
        if flaw == Some(Flaw::CutOff) {
            self.begun.clone_from(&text);
        }
        flaw.inspect(|_| self.habits.note_flaw());
        Step::Said { text, stop, flaw }
    }
}

#[cfg(test)]
mod tests;
