//! Anthropic's Messages API.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use reqwest::Url;
use serde_json::{Value, json};
use stell_proto::v1::part::Kind;
use stell_proto::v1::{Stop, ToolCall, Usage};

use super::{Dialect, Flow, Page, Reader, below, listed_models};
use crate::fault::{Cause, Fault};
use crate::json::{Lenient, append};
use crate::prompt::{
    Binding, Outcome, Picture, Prompt, Said, Shown, Speech, Tool, Turn, portable_name,
};
use crate::reply::Draft;
use crate::{Effort, Progress, Route};

const VERSION: &str = "2023-06-01";
/// The API requires a limit.
const DEFAULT_MAX_TOKENS: u32 = 32_000;

pub(super) struct Anthropic;

impl Dialect for Anthropic {
    fn url(&self, base: &Url, _model: &str) -> Url {
        below(base, "messages")
    }

    fn body(&self, route: &Route, _base: &Url, prompt: &Prompt<'_>) -> Value {
        let room = route.context_window().map_or(u32::MAX, |window| window.div_ceil(4));
        let max_tokens = prompt.max_output_tokens.unwrap_or(DEFAULT_MAX_TOKENS.min(room));
        let mut body = json!({ "model": route.model(), "max_tokens": max_tokens, "stream": true });
        let mut messages: Vec<_> = prompt.turns.iter().map(message).collect();
        body.offer("system", prompt.system.map(|system| [text(system)]));
        // A request without tools is not continued, so the surcharge for caching it would be lost.
        if !prompt.tools.is_empty() {
            body["tools"] = prompt.tools.iter().map(tool).collect();
            // The end of the last request is marked too, since a mark looks back only 20 blocks.
            let ends =
                messages.iter_mut().rev().step_by(2).take(2).map(|message| &mut message["content"]);
            ends.chain(body.get_mut("system")).for_each(mark_for_cache);
        }
        body["messages"] = messages.into();
        match route.settings.reasoning_effort {
            None => {}
            Some(Effort::None) => body["thinking"] = json!({ "type": "disabled" }),
            Some(effort) => {
                let effort = if effort == Effort::Minimal { Effort::Low } else { effort };
                body["thinking"] = json!({ "type": "adaptive", "display": "summarized" });
                body["output_config"] = json!({ "effort": effort });
            }
        }
        body
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::<Blocks>::default()
    }

    fn headers(&self, key: Option<&str>) -> Vec<(&'static str, String)> {
        let key = key.map(|key| ("x-api-key", key.to_owned()));
        key.into_iter().chain([("anthropic-version", VERSION.to_owned())]).collect()
    }

    fn binding(&self) -> Binding {
        Binding::Prefix
    }

    fn embeddings_url(&self, _base: &Url) -> Option<Url> {
        None
    }

    fn catalog_url(&self, base: &Url, cursor: Option<&str>) -> Url {
        let mut url = below(base, "models");
        url.query_pairs_mut()
            .append_pair("limit", "1000")
            .extend_pairs(cursor.map(|id| ("after_id", id)));
        url
    }

    fn catalog_page(&self, page: &Value) -> Page {
        let next = page["last_id"].as_str().filter(|_| page["has_more"] == true);
        Page { models: listed_models(page), next: next.map(str::to_owned) }
    }
}

fn mark_for_cache(blocks: &mut Value) {
    if let Some(last) = blocks.as_array_mut().and_then(|blocks| blocks.last_mut()) {
        last["cache_control"] = json!({ "type": "ephemeral" });
    }
}

fn tool(tool: &Tool<'_>) -> Value {
    json!({ "name": tool.name, "description": tool.description, "input_schema": tool.schema })
}

fn message(turn: &Turn<'_>) -> Value {
    let (role, content) = match turn {
        Turn::User { outcomes, shown } => {
            let shown = shown.iter().map(|shown| match shown {
                Shown::Text(words) => text(words),
                Shown::Image(picture) => image(picture),
            });
            ("user", outcomes.iter().map(result).chain(shown).collect())
        }
        Turn::Assistant(said) => ("assistant", said.iter().filter_map(block).collect()),
    };
    Value::from_iter([("role", Value::from(role)), ("content", content)])
}

fn text(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

fn image(image: &Picture<'_>) -> Value {
    let source =
        json!({ "type": "base64", "media_type": image.media_type, "data": image.base64() });
    json!({ "type": "image", "source": source })
}

fn result(outcome: &Outcome<'_>) -> Value {
    let mut result = json!({ "type": "tool_result", "tool_use_id": call_id(outcome.call_id) });
    result["content"] =
        [text(&outcome.output)].into_iter().chain(outcome.images.iter().map(image)).collect();
    result.offer("is_error", outcome.failed.then_some(true));
    result
}

/// The seal of thinking is its block without the text.
fn block(said: &Said<'_>) -> Option<Value> {
    Some(match &said.speech {
        Speech::Text(words) => text(words),
        Speech::Reasoning(thinking) => {
            let mut block = Value::Object(serde_json::from_str(said.seal()?).ok()?);
            block.offer("thinking", (block["type"] == "thinking").then_some(thinking));
            block
        }
        Speech::Call(call) => {
            json!({
                "type": "tool_use",
                "id": call_id(call.id),
                "name": call.tool,
                "input": call.object(),
            })
        }
    })
}

/// Other providers' ids may hold dots and colons, which this API refuses.
fn call_id(id: &str) -> Cow<'_, str> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
    if id.chars().all(is_allowed) { id.into() } else { portable_name(id) }
}

#[derive(Default)]
struct Blocks {
    by_index: BTreeMap<u64, Value>,
    stopped: BTreeSet<u64>,
    /// The latest figure of each kind. Later events repeat only some.
    usage: Value,
}

impl Reader for Blocks {
    fn read(&mut self, event: &Value, draft: &mut Draft<'_>) -> Result<Flow, Fault> {
        let (index, delta) = (event["index"].count(), &event["delta"]);
        match event["type"].text() {
            "message_start" => self.count(&event["message"]["usage"]),
            "content_block_start" if event["content_block"].is_object() => {
                show(&event["content_block"], draft);
                self.by_index.insert(index, event["content_block"].clone());
                draft.announce(self.ended_calls(draft.announced()));
            }
            "content_block_stop" => {
                self.stopped.insert(index);
                draft.announce(self.ended_calls(draft.announced()));
            }
            "content_block_delta" => {
                show(delta, draft);
                let block = self.by_index.entry(index).or_insert_with(|| json!({ "type": "text" }));
                for field in ["text", "thinking", "signature", "partial_json"] {
                    append(&mut block[field], delta[field].text());
                }
            }
            "message_delta" => {
                self.count(&event["usage"]);
                draft.stop = stop(delta["stop_reason"].text())?.or(draft.stop);
            }
            "message_stop" => return Ok(Flow::End),
            _ => {}
        }
        Ok(Flow::More)
    }

    fn finish(&mut self, draft: &mut Draft<'_>) {
        for block in self.by_index.values() {
            let field = |name: &str| block[name].text().to_owned();
            match block["type"].text() {
                "text" => draft.push(Kind::Text(field("text")), None),
                "thinking" => {
                    let signature = Some(field("signature")).filter(|text| !text.is_empty());
                    let seal =
                        signature.map(|text| json!({ "type": "thinking", "signature": text }));
                    draft.push(
                        Kind::Reasoning(field("thinking")),
                        seal.map(|seal| seal.to_string()),
                    );
                }
                "redacted_thinking" => {
                    draft.push(Kind::Reasoning(String::new()), Some(block.to_string()))
                }
                "tool_use" => draft.push(Kind::Call(call(block)), None),
                _ => {}
            }
        }
        let count = |kind: &str| self.usage[kind].count();
        let (read, written) =
            (count("cache_read_input_tokens"), count("cache_creation_input_tokens"));
        draft.usage = Usage {
            input_tokens: count("input_tokens").saturating_add(read).saturating_add(written),
            output_tokens: count("output_tokens"),
            cache_read_tokens: read,
            cache_write_tokens: written,
            reasoning_tokens: 0,
        };
    }
}

impl Blocks {
    /// The calls from `first` on to which no more can come. Arguments that have not begun leave no
    /// broken JSON to tell by, so a call without any must have both stopped and been followed.
    fn ended_calls(&self, first: usize) -> impl Iterator<Item = ToolCall> {
        let blocks = self.by_index.iter().filter(|(_, block)| block["type"] == "tool_use");
        blocks.skip(first).map_while(|(index, block)| {
            let has_stopped = self.stopped.contains(index);
            let is_followed = self.by_index.keys().next_back() != Some(index);
            let has_ended = match block["partial_json"].text() {
                "" => has_stopped && is_followed,
                _ => has_stopped || is_followed,
            };
            has_ended.then(|| call(block))
        })
    }

    fn count(&mut self, usage: &Value) {
        for (kind, tokens) in usage.as_object().into_iter().flatten() {
            self.usage.offer(kind, tokens.as_u64());
        }
    }
}

fn call(block: &Value) -> ToolCall {
    let arguments = match block["partial_json"].text() {
        "" => block["input"].arguments(),
        streamed => streamed.to_owned(),
    };
    ToolCall { id: block["id"].text().to_owned(), tool: block["name"].text().to_owned(), arguments }
}

fn show(piece: &Value, draft: &Draft<'_>) {
    match (piece["text"].text(), piece["thinking"].text()) {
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
