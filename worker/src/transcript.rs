//! The conversation as a fold over the log, and from it what a worker does next.
//!
//! Entries form a tree, because an undo returns to an earlier one and a redo comes back.

use std::collections::HashMap;
use std::{iter, mem};

use stell_proto::v1::event::Data;
use stell_proto::v1::part::Kind;
use stell_proto::v1::{
    Event, Message, ModelCompleted, Part, Role, SessionCreated, Stop, ToolCall, ToolResult,
};

const NO_RESULT: &str = "This call has no result here: the conversation was taken back or forked.";

#[derive(Debug, Default)]
pub(crate) struct Transcript {
    pub(crate) session: SessionCreated,
    /// Empty until the first request.
    pub(crate) system: String,
    entries: Vec<Entry>,
    /// After which event which entry became the last, in order.
    heads: Vec<(u64, Option<usize>)>,
    /// Messages that no request has held yet.
    inbox: Vec<(u64, Vec<Part>)>,
    arguments: HashMap<String, String>,
    /// The calls of the last reply that have no result.
    open: Vec<ToolCall>,
    /// The last reply, if it was in this turn, held no call and nothing has followed it.
    answer: Option<(String, Stop)>,
}

#[derive(Debug)]
struct Entry {
    previous: Option<usize>,
    role: Role,
    parts: Vec<Part>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Next {
    Generate,
    Run(Vec<ToolCall>),
    Answer(String, Stop),
    /// The turn has no prompt.
    Nothing,
}

impl Transcript {
    pub(crate) fn apply(&mut self, Event { seq, data, .. }: Event) {
        match data {
            Some(Data::SessionCreated(created)) => {
                // In a fork, the events so far were its origin's, with numbers of their own.
                self.heads = vec![(seq, self.head())];
                self.session = created;
                self.inbox.clear();
            }
            Some(Data::TurnStarted(_)) => (self.open, self.answer) = (Vec::new(), None),
            Some(Data::UserMessage(message)) => {
                let images = message.images.into_iter().map(Kind::Image);
                let parts = iter::once(Kind::Text(message.text)).chain(images).map(Part::from);
                self.inbox.push((seq, parts.collect()));
            }
            Some(Data::ContextBuilt(context)) => {
                if !context.system.is_empty() {
                    self.system = context.system;
                }
                let held = self.inbox.partition_point(|(seq, _)| *seq <= context.through_seq);
                let parts: Vec<_> = self.inbox.drain(..held).flat_map(|(_, parts)| parts).collect();
                self.push(seq, Role::User, parts);
                self.answer = None;
            }
            Some(Data::ModelToolCallRequested(call)) => {
                self.arguments.insert(call.call_id, call.arguments);
            }
            Some(Data::ModelCompleted(reply)) => self.take_reply(seq, reply),
            Some(Data::ToolCompleted(done)) => {
                let (call_id, tool, output, images) =
                    (done.call_id, done.tool, done.output, done.images);
                self.take_result(seq, ToolResult { call_id, tool, output, images, failed: false });
            }
            Some(Data::ToolFailed(done)) => {
                let (call_id, tool, output, images) =
                    (done.call_id, done.tool, done.output, vec![]);
                self.take_result(seq, ToolResult { call_id, tool, output, images, failed: true });
            }
            Some(Data::RestoreStarted(restore)) => {
                if let Some(target) = restore.conversation_seq {
                    let before = self.heads.partition_point(|(seq, _)| *seq <= target);
                    self.heads.push((seq, self.heads[..before].last().and_then(|(_, head)| *head)));
                    self.inbox.clear();
                }
            }
            _ => {}
        }
    }

    fn take_reply(&mut self, seq: u64, mut reply: ModelCompleted) {
        let mut arguments = mem::take(&mut self.arguments);
        for part in &mut reply.parts {
            if let Some(Kind::Call(call)) = &mut part.kind {
                call.arguments = arguments.remove(&call.id).unwrap_or_default();
            }
        }
        self.open = reply.parts.iter().filter_map(Part::as_call).cloned().collect();
        let text = reply.parts.iter().filter_map(Part::as_text).collect();
        self.answer = self.open.is_empty().then_some((text, reply.stop()));
        self.push(seq, Role::Assistant, reply.parts);
    }

    fn take_result(&mut self, seq: u64, result: ToolResult) {
        self.open.retain(|call| call.id != result.call_id);
        self.push(seq, Role::User, vec![Kind::Result(result).into()]);
    }

    fn head(&self) -> Option<usize> {
        self.heads.last().and_then(|(_, head)| *head)
    }

    fn push(&mut self, seq: u64, role: Role, parts: Vec<Part>) {
        if !parts.is_empty() {
            self.entries.push(Entry { previous: self.head(), role, parts });
            self.heads.push((seq, Some(self.entries.len() - 1)));
        }
    }

    pub(crate) fn next(&self) -> Next {
        let is_users_word = self.head().is_some_and(|head| self.entries[head].role == Role::User);
        match &self.answer {
            _ if !self.open.is_empty() => Next::Run(self.open.clone()),
            _ if !self.inbox.is_empty() => Next::Generate,
            Some((text, stop)) => Next::Answer(text.clone(), *stop),
            None if is_users_word => Next::Generate,
            None => Next::Nothing,
        }
    }

    /// The messages of the next request. Whatever the log has been through, roles alternate, and
    /// each call has exactly one result, in the order of the calls.
    pub(crate) fn messages(&self) -> Vec<Message> {
        let lineage = iter::successors(self.head(), |&at| self.entries[at].previous);
        let lineage: Vec<_> = lineage.map(|at| &self.entries[at]).collect();
        let said = lineage.into_iter().rev().map(|entry| (entry.role, &entry.parts));
        let waiting = self.inbox.iter().map(|(_, parts)| (Role::User, parts));

        let mut messages: Vec<Message> = Vec::new();
        for (role, parts) in said.chain(waiting) {
            match messages.last_mut() {
                Some(last) if last.role() == role => last.parts.extend_from_slice(parts),
                _ => messages.push(Message { role: role.into(), parts: parts.clone() }),
            }
        }
        let mut calls = Vec::new();
        for message in &mut messages {
            if message.role() == Role::User {
                pair_results(&calls, &mut message.parts);
            }
            let asked = message.parts.iter().filter_map(Part::as_call);
            calls = asked.map(|call| (call.id.clone(), call.tool.clone())).collect();
        }
        messages.retain(|message| !message.parts.is_empty());
        messages
    }
}

fn pair_results(calls: &[(String, String)], parts: &mut Vec<Part>) {
    let mut results = HashMap::new();
    let mut words = Vec::new();
    for part in parts.drain(..) {
        match part.kind {
            Some(Kind::Result(result)) => drop(results.insert(result.call_id.clone(), result)),
            _ => words.push(part),
        }
    }
    for (call_id, tool) in calls.iter().cloned() {
        let missing =
            || ToolResult { failed: true, output: NO_RESULT.into(), ..Default::default() };
        let result = results.remove(&call_id).unwrap_or_else(missing);
        parts.push(Kind::Result(ToolResult { call_id, tool, ..result }).into());
    }
    parts.append(&mut words);
}

#[cfg(test)]
mod tests;
