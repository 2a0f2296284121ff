//! OpenAI's Chat Completions, and the many servers that speak something close to it.

mod calls;

use reqwest::Url;
use serde_json::{Value, json};
use stell_proto::v1::part::Kind;
use stell_proto::v1::{Stop, Usage};

use self::calls::Calls;
use super::{Dialect, Flow, Reader, below};
use crate::Route;
use crate::fault::{Cause, Fault};
use crate::json::{Lenient, append};
use crate::prompt::{Outcome, Picture, Prompt, Said, Shown, Speech, Tool, Turn};
use crate::reply::{Draft, sealed};

/// The names under which reasoning comes. The seal of such reasoning is the name.
const REASONING_FIELDS: [&str; 2] = ["reasoning_content", "reasoning"];

pub(super) struct OpenAiChat;

impl Dialect for OpenAiChat {
    fn url(&self, base: &Url, _model: &str) -> Url {
        below(base, "chat/completions")
    }

    fn body(&self, route: &Route, base: &Url, prompt: &Prompt<'_>) -> Value {
        let system = prompt.system.map(|text| json!({ "role": "system", "content": text }));
        let mut messages = Vec::from_iter(system);
        for turn in &prompt.turns {
            match turn {
                Turn::User { outcomes, shown } => {
                    messages.extend(outcomes.iter().map(result));
                    messages.extend(user(outcomes, shown));
                }
                Turn::Assistant(said) => messages.push(assistant(said)),
            }
        }
        let mut body = json!({
            "model": route.model(),
            "stream": true,
            "stream_options": { "include_usage": true },
        });
        body["messages"] = messages.into();
        if !prompt.tools.is_empty() {
            body["tools"] = prompt.tools.iter().map(tool).collect();
        }
        body.offer(limit_field(base), prompt.max_output_tokens);
        body.offer("reasoning_effort", route.settings.reasoning_effort);
        body
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::<Chunks>::default()
    }
}

/// OpenAI's newer models refuse the old name, and several other servers know only that one.
fn limit_field(base: &Url) -> &'static str {
    let host = base.host_str().unwrap_or_default();
    let is_openai = host.ends_with(".openai.com") || host.ends_with(".azure.com");
    if is_openai { "max_completion_tokens" } else { "max_tokens" }
}

pub(super) fn tool(tool: &Tool<'_>) -> Value {
    let function =
        json!({ "name": tool.name, "description": tool.description, "parameters": tool.schema });
    json!({ "type": "function", "function": function })
}

fn result(outcome: &Outcome<'_>) -> Value {
    json!({ "role": "tool", "tool_call_id": outcome.call_id, "content": outcome.output })
}

/// A result can hold only text, so its images follow in the user's message.
fn user(outcomes: &[Outcome<'_>], shown: &[Shown<'_>]) -> Option<Value> {
    let text = |text: &str| json!({ "type": "text", "text": text });
    let image = |image: &Picture<'_>| {
        json!({
            "type": "image_url",
            "image_url": { "url": image.data_url() },
        })
    };
    let mut parts = Vec::new();
    for outcome in outcomes.iter().filter(|outcome| !outcome.images.is_empty()) {
        parts.push(text(&format!("From the call {}:", outcome.call_id)));
        parts.extend(outcome.images.iter().map(image));
    }
    parts.extend(shown.iter().map(|shown| match shown {
        Shown::Text(words) => text(words),
        Shown::Image(picture) => image(picture),
    }));
    // Not every chat template can read a list of parts, so text alone goes as one string.
    let texts: Option<Vec<_>> = parts.iter().map(|part| part["text"].as_str()).collect();
    let content = match texts {
        Some(texts) if texts.is_empty() => return None,
        Some(texts) => Value::from(texts.join("\n\n")),
        None => Value::from(parts),
    };
    Some(json!({ "role": "user", "content": content }))
}

fn assistant(said: &[Said<'_>]) -> Value {
    let mut message = json!({ "role": "assistant", "content": null });
    let mut calls = Vec::new();
    for said in said {
        let sealed_json = || said.seal().and_then(|seal| serde_json::from_str::<Value>(seal).ok());
        match (&said.speech, said.seal()) {
            (Speech::Text(text), _) => append(&mut message["content"], text),
            (Speech::Reasoning(text), Some(field)) if REASONING_FIELDS.contains(&field) => {
                append(&mut message[field], text);
            }
            (Speech::Reasoning(_), _) => message.offer("reasoning_details", sealed_json()),
            (Speech::Call(call), _) => {
                let function = json!({ "name": call.tool, "arguments": call.arguments });
                let mut call = json!({ "id": call.id, "type": "function", "function": function });
                call.offer("extra_content", sealed_json());
                calls.push(call);
            }
        }
    }
    if !calls.is_empty() {
        message["tool_calls"] = calls.into();
    }
    message
}

#[derive(Default)]
struct Chunks {
    reasoning_field: Option<&'static str>,
    /// OpenRouter's form of signed reasoning.
    details: Vec<Value>,
    calls: Calls,
    /// A refusal ends with the same reason as an answer.
    refused: bool,
}

impl Reader for Chunks {
    fn read(&mut self, chunk: &Value, draft: &mut Draft<'_>) -> Result<Flow, Fault> {
        let choice = &chunk["choices"][0];
        let delta = &choice["delta"];
        // A server that fills both fields puts the same text in each.
        if let Some(field) =
            REASONING_FIELDS.into_iter().find(|field| !delta[field].text().is_empty())
        {
            self.reasoning_field = Some(field);
            draft.reasoning(delta[field].text());
        }
        delta["reasoning_details"].list().iter().for_each(|detail| self.add_detail(detail));
        draft.text(delta["content"].text());
        if !delta["refusal"].text().is_empty() {
            draft.text(delta["refusal"].text());
            self.refused = true;
        }
        delta["tool_calls"].list().iter().for_each(|piece| self.calls.add(piece));
        draft.announce(self.calls.ended(draft.announced()));
        if chunk["usage"].is_object() {
            draft.usage = usage(&chunk["usage"]);
        }
        draft.stop = Some(match choice["finish_reason"].text() {
            "" => return Ok(Flow::More),
            "length" | "model_length" => Stop::Truncated,
            "content_filter" => Stop::Refused,
            reason @ ("error" | "abort" | "insufficient_system_resource") => {
                let words = choice["error"]["message"].as_str().unwrap_or(reason);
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
        if !self.details.is_empty() {
            let details = Value::from(std::mem::take(&mut self.details)).to_string();
            draft.parts.insert(0, sealed(Kind::Reasoning(String::new()), Some(details)));
        }
        draft.parts.extend(self.calls.take());
    }
}

impl Chunks {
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

fn usage(usage: &Value) -> Usage {
    let prompt = &usage["prompt_tokens_details"];
    Usage {
        input_tokens: usage["prompt_tokens"].count(),
        output_tokens: usage["completion_tokens"].count(),
        cache_read_tokens: prompt["cached_tokens"]
            .count()
            .max(usage["prompt_cache_hit_tokens"].count()),
        cache_write_tokens: prompt["cache_write_tokens"].count(),
        reasoning_tokens: usage["completion_tokens_details"]["reasoning_tokens"].count(),
    }
}
