//! Putting a reply together from the pieces of its blocks.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use stell_proto::v1::part::Kind;
use stell_proto::v1::{Part, Stop, ToolCall};

use crate::Progress;
use crate::dialect::{Flow, Reader};
use crate::fault::{Cause, Fault};
use crate::reply::{Draft, sealed};
use crate::wire::anthropic::{Block, BlockKind, Delta, Event, EventKind, Usage};
use crate::wire::{self, OrEmpty};

#[derive(Default)]
pub(super) struct Blocks {
    by_index: BTreeMap<u64, Growing>,
    stopped: BTreeSet<u64>,
    /// The watcher has had the reasoning of the blocks before this one.
    told: u64,
    usage: Usage,
}

struct Growing {
    block: Block<'static>,
    partial_json: String,
}

impl Reader for Blocks {
    fn read(&mut self, event: &Value, draft: &mut Draft<'_>) -> Result<Flow, Fault> {
        let event: Event<'static> = wire::lenient(event);
        let (index, delta) = (event.index.unwrap_or_default(), event.delta.unwrap_or_default());
        match (event.kind, event.content_block) {
            (EventKind::MessageStart, _) => self.count(event.message.map(|it| it.usage)),
            (EventKind::ContentBlockStart, Some(block)) => {
                self.tell_reasoning(index, draft);
                show(block.text.text(), block.thinking.text(), draft);
                self.by_index.insert(index, Growing::from(block));
                draft.announce(self.ended_calls(draft.announced()));
            }
            (EventKind::ContentBlockStop, _) => {
                self.stopped.insert(index);
                self.tell_reasoning(index.saturating_add(1), draft);
                draft.announce(self.ended_calls(draft.announced()));
            }
            (EventKind::ContentBlockDelta, _) => {
                show(delta.text.text(), delta.thinking.text(), draft);
                let text = || Growing::from(Block::of(BlockKind::Text));
                self.by_index.entry(index).or_insert_with(text).add(&delta);
            }
            (EventKind::MessageDelta, _) => {
                self.count(event.usage);
                draft.stop = stop(delta.stop_reason.text())?.or(draft.stop);
                if let Some(sequence) = delta.stop_sequence {
                    draft.stop_sequence = Some(sequence.into_owned());
                }
            }
            (EventKind::MessageStop, _) => return Ok(Flow::End),
            _ => {}
        }
        Ok(Flow::More)
    }

    fn finish(&mut self, draft: &mut Draft<'_>) {
        for growing in self.by_index.values() {
            match growing.block.kind {
                BlockKind::Text => draft.push(Kind::Text(growing.block.text.text().into()), None),
                BlockKind::ToolUse => draft.push(Kind::Call(growing.call()), None),
                _ => draft.parts.extend(growing.reasoning()),
            }
        }
        draft.usage = self.usage.into();
    }
}

impl Blocks {
    /// The calls from `first` on to which no more can come. Arguments that have not begun leave no
    /// broken JSON to tell by, so a call without any must have both stopped and been followed.
    fn ended_calls(&self, first: usize) -> impl Iterator<Item = (ToolCall, Option<String>)> {
        let calls = self.by_index.iter().filter(|(_, it)| it.block.kind == BlockKind::ToolUse);
        calls.skip(first).map_while(|(index, growing)| {
            let has_stopped = self.stopped.contains(index);
            let is_followed = self.by_index.keys().next_back() != Some(index);
            let has_ended = match growing.partial_json.as_str() {
                "" => has_stopped && is_followed,
                _ => has_stopped || is_followed,
            };
            has_ended.then(|| (growing.call(), None))
        })
    }

    fn tell_reasoning(&mut self, before: u64, draft: &Draft<'_>) {
        let end = self.told.max(before);
        let ended = self.by_index.range(self.told..end).filter_map(|(_, it)| it.reasoning());
        ended.for_each(|part| draft.tell(part));
        self.told = end;
    }

    fn count(&mut self, usage: Option<Usage>) {
        self.usage = usage.unwrap_or_default().or(self.usage);
    }
}

impl From<Block<'static>> for Growing {
    fn from(block: Block<'static>) -> Self {
        Self { block, partial_json: String::new() }
    }
}

impl Growing {
    fn add(&mut self, delta: &Delta<'_>) {
        let Block { text, thinking, signature, .. } = &mut self.block;
        let fields =
            [(text, &delta.text), (thinking, &delta.thinking), (signature, &delta.signature)];
        for (field, more) in fields {
            if let Some(more) = more {
                field.get_or_insert_default().to_mut().push_str(more);
            }
        }
        self.partial_json.push_str(delta.partial_json.text());
    }

    fn call(&self) -> ToolCall {
        let Block { id, name, input, .. } = &self.block;
        let arguments = match (self.partial_json.as_str(), input) {
            // A server may have put the text of the object in its place.
            ("", Some(input)) => {
                serde_json::from_str(input.get()).unwrap_or_else(|_| input.get().to_owned())
            }
            (streamed, _) => streamed.to_owned(),
        };
        ToolCall { id: id.text().to_owned(), tool: name.text().to_owned(), arguments }
    }

    fn reasoning(&self) -> Option<Part> {
        let Block { kind, thinking, signature, .. } = &self.block;
        let seal = match kind {
            BlockKind::Thinking if signature.text().is_empty() => None,
            BlockKind::Thinking => {
                Some(wire::write(&Block { signature: signature.clone(), ..Block::of(*kind) }))
            }
            BlockKind::RedactedThinking => Some(wire::write(&self.block)),
            _ => return None,
        };
        Some(sealed(Kind::Reasoning(thinking.text().to_owned()), seal))
    }
}

fn show(text: &str, thinking: &str, draft: &Draft<'_>) {
    match (text, thinking) {
        ("", "") => {}
        ("", thinking) => (draft.watcher)(Progress::Reasoning(thinking.to_owned())),
        (text, _) => (draft.watcher)(Progress::Text(text.to_owned())),
    }
}

fn stop(reason: &str) -> Result<Option<Stop>, Fault> {
    Ok(Some(match reason {
        "" => return Ok(None),
        "max_tokens" | "model_context_window_exceeded" | "pause_turn" => Stop::Truncated,
        "refusal" => Stop::Refused,
        "schema_enforcement_failed" => {
            return Err(Fault::new(Cause::Passing, format!("the reply broke off: {reason}")));
        }
        _ => Stop::Finished,
    }))
}
