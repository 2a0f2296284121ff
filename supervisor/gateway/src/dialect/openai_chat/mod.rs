//! OpenAI's Chat Completions, and the many servers that speak something close to it.

mod calls;
mod request;

use reqwest::Url;
use serde_json::Value;
use stell_proto::v1::part::Kind;
use stell_proto::v1::{Part, Stop};

use self::calls::Calls;
pub(super) use self::request::tool;
use super::{Dialect, Flow, Reader, below};
use crate::Route;
use crate::fault::{Cause, Fault};
use crate::json::{Lenient, append};
use crate::prompt::{Need, Prompt};
use crate::reply::{Draft, sealed};
use crate::wire::chat::{Completion, Message};
use crate::wire::{self, Content, OrEmpty};

/// The names under which reasoning comes. The seal of such reasoning is the name.
pub(crate) const REASONING_FIELDS: [&str; 2] = ["reasoning_content", "reasoning"];

pub(super) struct OpenAiChat;

impl Dialect for OpenAiChat {
    fn url(&self, base: &Url, _model: &str) -> Url {
        below(base, "chat/completions")
    }

    fn body(&self, route: &Route, base: &Url, prompt: &Prompt<'_>) -> String {
        wire::write(&request::of(route, base, prompt))
    }

    fn lacks(&self) -> &'static [Need] {
        &[]
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::<Chunks>::default()
    }
}

#[derive(Default)]
struct Chunks {
    reasoning_field: Option<&'static str>,
    /// OpenRouter's form of signed reasoning.
    details: Vec<Value>,
    /// Text or a call has come, so the reasoning before it is whole.
    has_answered: bool,
    calls: Calls,
    /// A refusal ends with the same reason as an answer.
    refused: bool,
}

impl Reader for Chunks {
    fn read(&mut self, chunk: &Value, draft: &mut Draft<'_>) -> Result<Flow, Fault> {
        let Completion { choices, usage, .. } = wire::lenient(chunk);
        let choice = choices.into_iter().next().unwrap_or_default();
        self.add(choice.delta.unwrap_or_default(), draft);
        if let Some(usage) = usage {
            draft.usage = usage.into();
        }
        draft.stop = Some(match choice.finish_reason.text() {
            "" => return Ok(Flow::More),
            "length" | "model_length" => Stop::Truncated,
            "content_filter" => Stop::Refused,
            reason @ ("error" | "abort" | "insufficient_system_resource") => {
                let words = choice.error.and_then(|error| error.message).unwrap_or(reason.into());
                return Err(Fault::new(Cause::Passing, format!("the reply broke off: {words}")));
            }
            _ if self.refused => Stop::Refused,
            _ => Stop::Finished,
        });
        Ok(Flow::More)
    }

    fn finish(&mut self, draft: &mut Draft<'_>) {
        if let Some(field) = self.reasoning_field {
            draft.seal_reasoning(field);
        }
        if let Some(details) = self.sealed_details() {
            draft.parts.insert(0, details);
        }
        draft.parts.extend(self.calls.take());
    }
}

impl Chunks {
    fn add(&mut self, delta: Message<'_>, draft: &mut Draft<'_>) {
        // A server that fills both fields puts the same text in each.
        let thoughts = [delta.reasoning_content.text(), delta.reasoning.text()];
        let mut thoughts = REASONING_FIELDS.into_iter().zip(thoughts);
        if let Some((field, text)) = thoughts.find(|(_, text)| !text.is_empty()) {
            self.reasoning_field = Some(field);
            draft.reasoning(text);
        }
        if let Some(details) = &delta.reasoning_details {
            let details = serde_json::from_str(details.get()).unwrap_or(Value::Null);
            details.list().iter().for_each(|detail| self.add_detail(detail));
        }

        let text = if let Some(Content::Text(text)) = &delta.content { &**text } else { "" };
        let (refusal, calls) = (delta.refusal.text(), delta.tool_calls.unwrap_or_default());
        if !(text.is_empty() && refusal.is_empty() && calls.is_empty()) {
            self.end_reasoning(draft);
        }
        draft.text(text);
        draft.text(refusal);
        self.refused |= !refusal.is_empty();
        calls.iter().for_each(|piece| self.calls.add(piece));
        draft.announce(self.calls.ended(draft.announced()));
    }

    fn end_reasoning(&mut self, draft: &mut Draft<'_>) {
        if let Some(field) = self.reasoning_field {
            draft.end_reasoning(field);
        }
        if !std::mem::replace(&mut self.has_answered, true)
            && let Some(details) = self.sealed_details()
        {
            draft.tell(details);
        }
    }

    fn sealed_details(&self) -> Option<Part> {
        let seal = (!self.details.is_empty()).then(|| wire::write(&self.details))?;
        Some(sealed(Kind::Reasoning(String::new()), Some(seal)))
    }

    fn add_detail(&mut self, piece: &Value) {
        let continues = |last: &&mut Value| {
            let is_same = last["type"] == piece["type"] && last["index"] == piece["index"];
            is_same && last["signature"].text().is_empty() && piece["data"].is_null()
        };
        let Some(fields) = piece.as_object() else { return };
        let Some(last) = self.details.last_mut().filter(continues) else {
            return self.details.push(piece.clone());
        };
        for (field, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
            match field.as_str() {
                "text" | "summary" => append(&mut last[field], value.text()),
                _ => last[field] = value.clone(),
            }
        }
    }
}
