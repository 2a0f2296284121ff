//! What a model is shown, and how large that is. It holds only what the next request will hold, so a
//! worker's memory does not grow with its session.

use std::collections::HashMap;
use std::slice;

use stell_proto::v1::part::Kind;
use stell_proto::v1::{Author, ContextSize, Message, Part, Role, ToolCall, ToolResult};
use stell_toolbox::Risk;

use crate::tokens;

const NO_RESULT: &str = "This call has no result here: the conversation was taken back or forked.";

#[derive(Debug, Default)]
pub(crate) struct Conversation {
    pub(crate) entries: Vec<Entry>,
    /// How many entries the provider has counted, and its figure for them with the system and tools.
    anchor: Option<(usize, u64)>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Entry {
    /// The event that it came from.
    pub(crate) seq: u64,
    pub(crate) source: Source,
    pub(crate) parts: Vec<Part>,
    pub(crate) tokens: u64,
    /// Recalled memories go with the next request, and cause none.
    pub(crate) is_memory: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Source {
    Message(Author),
    Reply,
    Result(Touch),
    Summary,
    /// What a compaction has brought back word for word.
    Keepsakes,
    /// A file that was read before a compaction, and brought back after it.
    Recalled {
        path: String,
    },
}

/// What a call did to files that its arguments name. Paths are as the model gave them.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Touch {
    Nothing,
    Read(String),
    Wrote(Vec<String>),
}

impl Touch {
    pub(crate) fn of(call: &ToolCall) -> Self {
        match stell_toolbox::inspect(&call.tool, &call.arguments).map(|call| call.risk) {
            Ok(Risk::Write(paths)) => Self::Wrote(paths),
            Ok(Risk::Convert([_, product])) => Self::Wrote(vec![product]),
            Ok(Risk::Read(mut paths)) if call.tool == "read_file" => {
                paths.pop().map_or(Self::Nothing, Self::Read)
            }
            _ => Self::Nothing,
        }
    }
}

impl Entry {
    pub(crate) fn new(seq: u64, source: Source, parts: Vec<Part>) -> Self {
        Self { seq, source, tokens: tokens::in_parts(&parts), parts, is_memory: false }
    }

    pub(crate) fn of_text(seq: u64, source: Source, text: String) -> Self {
        Self::new(seq, source, vec![Kind::Text(text).into()])
    }

    pub(crate) fn of_result(seq: u64, touch: Touch, result: ToolResult) -> Self {
        Self::new(seq, Source::Result(touch), vec![Kind::Result(result).into()])
    }

    /// The files that it shows or has changed.
    pub(crate) fn paths(&self) -> &[String] {
        match &self.source {
            Source::Result(Touch::Read(path)) | Source::Recalled { path } => slice::from_ref(path),
            Source::Result(Touch::Wrote(paths)) => paths,
            _ => &[],
        }
    }

    fn role(&self) -> Role {
        if self.source == Source::Reply { Role::Assistant } else { Role::User }
    }
}

impl Conversation {
    pub(crate) fn of(entries: Vec<Entry>) -> Self {
        Self { entries, anchor: None }
    }

    pub(crate) fn push(&mut self, entry: Entry) {
        self.entries.extend((!entry.parts.is_empty()).then_some(entry));
    }

    /// Takes the provider's count of all that is here now.
    pub(crate) fn anchor(&mut self, tokens: u64) {
        self.anchor = Some((self.entries.len(), tokens));
    }

    /// How many entries stand before the messages at the end.
    pub(crate) fn answered(&self) -> usize {
        let is_message = |entry: &&Entry| matches!(entry.source, Source::Message(_));
        self.entries.len() - self.entries.iter().rev().take_while(is_message).count()
    }

    pub(crate) fn awaits_reply(&self) -> bool {
        self.entries.last().is_some_and(|entry| entry.role() == Role::User)
    }

    /// Fills in a size that has its system text and tools, for a request that also holds `waiting`.
    pub(crate) fn measure(&self, waiting: &[Entry], mut size: ContextSize) -> ContextSize {
        for entry in self.entries.iter().chain(waiting) {
            *match entry.source {
                Source::Reply => &mut size.replies,
                Source::Result(_) | Source::Recalled { .. } => &mut size.results,
                Source::Message(_) | Source::Summary | Source::Keepsakes => &mut size.prompts,
            } += entry.tokens;
        }
        let mut parts = [
            &mut size.system,
            &mut size.tools,
            &mut size.prompts,
            &mut size.replies,
            &mut size.results,
        ];
        let estimate = parts.iter().map(|part| **part).sum::<u64>().max(1);
        let total = self.anchor.map_or(estimate, |(counted, tokens)| {
            let tail: u64 =
                self.entries[counted..].iter().chain(waiting).map(|entry| entry.tokens).sum();
            // Some servers count only what they had not cached, and one may say anything.
            tokens.saturating_add(tail).clamp(estimate / 2, estimate * 8)
        });
        parts.iter_mut().for_each(|part| **part = **part * total / estimate);
        size.results = total - (size.system + size.tools + size.prompts + size.replies);
        ContextSize { total, ..size }
    }

    /// Whatever the log has been through, roles alternate, and each call has exactly one result, in
    /// the order of the calls.
    pub(crate) fn messages(&self, waiting: &[Entry]) -> Vec<Message> {
        let mut messages: Vec<Message> = Vec::new();
        for entry in self.entries.iter().chain(waiting) {
            match messages.last_mut() {
                Some(last) if last.role() == entry.role() => {
                    last.parts.extend_from_slice(&entry.parts)
                }
                _ => {
                    messages.push(Message { role: entry.role().into(), parts: entry.parts.clone() })
                }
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
