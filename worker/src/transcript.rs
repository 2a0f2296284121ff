//! A session as a fold over its log.
//!
//! The events that an undo has taken back never get here: the supervisor leaves them out.

mod next;
pub(crate) mod windows;

use std::{iter, mem};

use stell_proto::v1::event::Data;
use stell_proto::v1::part::Kind;
use stell_proto::v1::{
    Author, Event, ModelCompleted, Part, PlanStep, RestoreStarted, SessionCompacted,
    SessionCreated, Stop, ToolCall, ToolFailure, ToolResult, UserMessage,
};

pub(crate) use self::next::Next;
use self::next::{Step, Turn};
use self::windows::Windows;
use crate::compaction::{self, keepsakes::Keepsakes};
use crate::conversation::{Conversation, Entry, Source, Touch};
use crate::tokens;

/// What is left of a prompt that was too large for the window, once another has come.
const STUB_TOKENS: u64 = 200;
const FORKED: &str = "This call is your parent's, and its result goes there. You are a fork of that \
    agent: the conversation so far is its own, and your task follows.";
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
    pub(crate) keepsakes: Keepsakes,
    pub(crate) windows: Windows,
    pub(crate) turn: Turn,
    /// The last prompt has failed for its size, and no request has been built since.
    is_prompt_too_large: bool,
}

impl Transcript {
    pub(crate) fn apply(&mut self, Event { seq, data, .. }: Event) {
        let Some(data) = data else { return };
        self.keepsakes.apply(seq, &data);
        self.windows.apply(&data);
        match data {
            Data::SessionCreated(created) => self.take_creation(seq, created),
            Data::TurnStarted(started) => self.turn = Turn::new(started.mode()),
            Data::TurnFailed(failed) => {
                self.is_prompt_too_large |= failed.message.starts_with(compaction::PROMPT_TOO_LARGE)
            }
            Data::ModeChanged(change) => self.turn.mode = change.mode(),
            Data::PlanUpdated(plan) => self.plan = plan.steps,
            Data::UserMessage(message) => self.take_message(seq, message),
            Data::SkillLoaded(skill) if skill.call_id.is_empty() => self.notify(seq, skill.text),
            Data::InstructionsLoaded(file) => self.notify(seq, file.text),
            Data::MemoryRecalled(memories) if !memories.text.is_empty() => {
                let entry = Entry::of_text(seq, Source::Message(Author::Stell), memories.text);
                self.inbox.push(Entry { is_memory: true, ..entry });
            }
            Data::RestoreStarted(restore) => self.take_restore(seq, &restore),
            Data::HookCompleted(hook) if hook.blocked => {
                self.inbox.retain(|entry| entry.seq != hook.message_seq);
            }
            Data::CompactionRequested(_) => self.turn.wants_compaction = true,
            Data::SessionCompacted(compacted) => self.take_compaction(seq, &compacted),
            Data::ContextBuilt(context) => {
                if !context.system.is_empty() {
                    self.system = context.system;
                }
                let held = self.inbox.partition_point(|entry| entry.seq <= context.through_seq);
                self.inbox.drain(..held).for_each(|entry| self.conversation.push(entry));
                self.turn.step = Step::Streaming { calls: Vec::new(), early: Vec::new() };
                self.is_prompt_too_large = false;
            }
            Data::ModelToolCallRequested(call) => {
                if let Step::Streaming { calls, early } = &mut self.turn.step {
                    early.retain(|(_, result, _)| result.call_id != call.call_id);
                    calls.push(ToolCall {
                        id: call.call_id,
                        tool: call.tool,
                        arguments: call.arguments,
                    });
                }
            }
            Data::ModelCompleted(reply) => self.take_reply(seq, reply),
            Data::ToolCompleted(done) => {
                let (call_id, output, images) = (done.call_id, done.output, done.images);
                self.take_result(
                    seq,
                    ToolResult { call_id, output, images, ..Default::default() },
                    None,
                );
            }
            Data::ToolFailed(done) => {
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

    /// In a fork, the events so far were its origin's.
    fn take_creation(&mut self, seq: u64, created: SessionCreated) {
        // Their numbers must not meet its own.
        let entries = self.conversation.entries.iter_mut().map(|entry| &mut entry.seq);
        let seqs = entries.chain(&mut self.request).chain(self.keepsakes.seqs_mut());
        seqs.for_each(|seq| *seq += 1 << 48);
        if let Step::Calling(open) = mem::take(&mut self.turn.step)
            && !created.parent.is_empty()
        {
            for ToolCall { id: call_id, .. } in open {
                let result = ToolResult { call_id, output: FORKED.into(), ..Default::default() };
                self.conversation.push(Entry::of_result(seq, Touch::Nothing, result));
            }
        }
        (self.session, self.inbox) = (created, Vec::new());
    }

    fn notify(&mut self, seq: u64, text: String) {
        if !text.is_empty() {
            self.inbox.push(Entry::of_text(seq, Source::Message(Author::Stell), text));
        }
    }

    /// The messages that the next reply will be the first to follow.
    pub(crate) fn unanswered(&self) -> impl Iterator<Item = &Entry> {
        self.conversation.entries[self.conversation.answered()..].iter().chain(&self.inbox)
    }

    fn begin_request(&mut self) {
        self.request.clear();
        self.keepsakes.note_new_request();
        // Left whole, it would fail every later prompt too.
        if mem::take(&mut self.is_prompt_too_large) {
            let answered = self.conversation.answered();
            for entry in self.conversation.entries[answered..].iter_mut().chain(&mut self.inbox) {
                if let Source::Message(Author::User | Author::Agent) = entry.source {
                    let text: String = entry.parts.iter().filter_map(Part::as_text).collect();
                    let stub = tokens::fit(&text, STUB_TOKENS);
                    *entry = Entry::of_text(entry.seq, entry.source.clone(), stub);
                }
            }
        }
    }

    fn take_message(&mut self, seq: u64, message: UserMessage) {
        let author = message.author();
        if author == Author::Stell {
            self.turn.habits.note_nudge(&message.text);
        } else {
            if !mem::replace(&mut self.turn.has_prompt, true) {
                self.begin_request();
            }
            self.request.push(seq);
            (self.turn.habits, self.turn.begun) = Default::default();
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
            self.notify(seq, ONE_SIDED.into());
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
        let text: String = reply.parts.iter().filter_map(Part::as_text).collect();
        // Reasoning that led to nothing is left out, so that the request still awaits its reply.
        let is_blank = open.is_empty() && text.trim().is_empty() && reply.stop() != Stop::Truncated;
        self.turn.take_reply(&text, open, reply.stop());
        if !is_blank {
            self.conversation.push(Entry::new(seq, Source::Reply, reply.parts));
        }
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
                self.keepsakes.note_result(seq, &call, result.failed);
                let touch = if result.failed { Touch::Nothing } else { Touch::of(&call) };
                self.conversation.push(Entry::of_result(seq, touch, result));
                if open.is_empty() {
                    self.turn.habits.end_step();
                }
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests;
