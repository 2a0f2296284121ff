//! Google's Gemini API, through `streamGenerateContent`.

use reqwest::Url;
use serde_json::{Value, json};
use stell_proto::v1::{Stop, Usage};

use super::{Dialect, Flow, Page, Reader, below};
use crate::fault::{Cause, Fault};
use crate::json::Lenient;
use crate::prompt::{Outcome, Picture, Prompt, Said, Shown, Speech, Tool, Turn};
use crate::reply::Draft;
use crate::{Effort, Model, Route};

/// Google's stand-in for the signature of a call that another model made.
const UNSIGNED: &str = "skip_thought_signature_validator";

pub(super) struct Gemini;

impl Dialect for Gemini {
    fn url(&self, base: &Url, model: &str) -> Url {
        let model = model.trim_start_matches("models/");
        let mut url = below(base, &format!("models/{model}:streamGenerateContent"));
        url.set_query(Some("alt=sse"));
        url
    }

    fn body(&self, route: &Route, _base: &Url, prompt: &Prompt<'_>) -> Value {
        let mut body = json!({ "generationConfig": {} });
        body.offer(
            "systemInstruction",
            prompt.system.map(|text| json!({ "parts": [{ "text": text }] })),
        );
        body["contents"] = prompt.turns.iter().map(content).collect();
        if !prompt.tools.is_empty() {
            let declarations = Value::from_iter(prompt.tools.iter().map(tool));
            body["tools"] = json!([{ "functionDeclarations": declarations }]);
        }
        let config = &mut body["generationConfig"];
        config.offer("maxOutputTokens", prompt.max_output_tokens);
        config.offer("thinkingConfig", route.settings.reasoning_effort.map(thinking));
        body
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::new(Self)
    }

    fn headers(&self, key: Option<&str>) -> Vec<(&'static str, String)> {
        Vec::from_iter(key.map(|key| ("x-goog-api-key", key.to_owned())))
    }

    fn embeddings_url(&self, _base: &Url) -> Option<Url> {
        None
    }

    fn catalog_url(&self, base: &Url, cursor: Option<&str>) -> Url {
        let mut url = below(base, "models");
        let cursor = cursor.map(|token| ("pageToken", token));
        url.query_pairs_mut().append_pair("pageSize", "1000").extend_pairs(cursor);
        url
    }

    fn catalog_page(&self, page: &Value) -> Page {
        let models = page["models"].list().iter().map(|model| Model {
            name: model["name"].text().trim_start_matches("models/").to_owned(),
            context_window: model["inputTokenLimit"].window(),
        });
        let next = page["nextPageToken"].as_str().filter(|token| !token.is_empty());
        Page { models: models.collect(), next: next.map(str::to_owned) }
    }
}

fn thinking(effort: Effort) -> Value {
    let level = match effort {
        Effort::None => return json!({ "thinkingBudget": 0 }),
        Effort::Minimal => "MINIMAL",
        Effort::Low => "LOW",
        Effort::Medium => "MEDIUM",
        Effort::High => "HIGH",
        Effort::XHigh | Effort::Max => "XHIGH",
    };
    json!({ "includeThoughts": true, "thinkingLevel": level })
}

fn tool(tool: &Tool<'_>) -> Value {
    json!({
        "name": tool.name,
        "description": tool.description,
        "parametersJsonSchema": tool.schema,
    })
}

fn content(turn: &Turn<'_>) -> Value {
    let (role, parts) = match turn {
        Turn::User { outcomes, shown } => {
            let shown = shown.iter().map(|shown| match shown {
                Shown::Text(text) => json!({ "text": text }),
                Shown::Image(picture) => image(picture),
            });
            ("user", outcomes.iter().map(result).chain(shown).collect())
        }
        Turn::Assistant(said) => {
            let first_call = said.iter().position(|said| said.call().is_some());
            let parts = said.iter().enumerate().map(|(index, said)| {
                part(said, said.seal().or((Some(index) == first_call).then_some(UNSIGNED)))
            });
            ("model", parts.collect())
        }
    };
    Value::from_iter([("role", Value::from(role)), ("parts", parts)])
}

fn image(image: &Picture<'_>) -> Value {
    json!({ "inlineData": { "mimeType": image.media_type, "data": image.base64() } })
}

fn result(outcome: &Outcome<'_>) -> Value {
    let field = if outcome.failed { "error" } else { "output" };
    let mut response = json!({
        "id": outcome.call_id,
        "name": outcome.tool,
        "response": { field: outcome.output },
    });
    if !outcome.images.is_empty() {
        response["parts"] = outcome.images.iter().map(image).collect();
    }
    Value::from_iter([("functionResponse", response)])
}

fn part(said: &Said<'_>, signature: Option<&str>) -> Value {
    let mut part = match &said.speech {
        Speech::Text(text) => json!({ "text": text }),
        Speech::Reasoning(text) => json!({ "text": text, "thought": true }),
        Speech::Call(call) => {
            json!({ "functionCall": { "id": call.id, "name": call.tool, "args": call.object() } })
        }
    };
    part.offer("thoughtSignature", signature);
    part
}

impl Reader for Gemini {
    fn read(&mut self, event: &Value, draft: &mut Draft<'_>) -> Result<Flow, Fault> {
        let candidate = &event["candidates"][0];
        for part in candidate["content"]["parts"].list() {
            match &part["functionCall"] {
                Value::Null if part["thought"] == true => draft.reasoning(part["text"].text()),
                Value::Null => draft.text(part["text"].text()),
                call => {
                    draft.call(call["id"].text(), call["name"].text(), call["args"].arguments())
                }
            }
            // The signature of streamed text comes on an empty last piece, but is for the whole.
            draft.seal(part["thoughtSignature"].text());
        }
        if event["usageMetadata"]["promptTokenCount"].is_u64() {
            draft.usage = usage(&event["usageMetadata"]);
        }
        draft.stop = Some(match candidate["finishReason"].text() {
            "" if event["promptFeedback"]["blockReason"].is_string() => Stop::Refused,
            "" | "FINISH_REASON_UNSPECIFIED" => return Ok(Flow::More),
            "STOP" => Stop::Finished,
            "MAX_TOKENS" | "CONTINUATION" => Stop::Truncated,
            "SAFETY" | "RECITATION" | "LANGUAGE" | "BLOCKLIST" | "PROHIBITED_CONTENT" | "SPII" => {
                Stop::Refused
            }
            reason => {
                let words =
                    format!("the reply broke off: {reason} {}", candidate["finishMessage"].text());
                return Err(Fault::new(Cause::Passing, words));
            }
        });
        Ok(Flow::More)
    }
}

fn usage(usage: &Value) -> Usage {
    let thoughts = usage["thoughtsTokenCount"].count();
    Usage {
        input_tokens: usage["promptTokenCount"].count(),
        output_tokens: usage["candidatesTokenCount"].count().saturating_add(thoughts),
        cache_read_tokens: usage["cachedContentTokenCount"].count(),
        cache_write_tokens: 0,
        reasoning_tokens: thoughts,
    }
}
