//! Google's Gemini API, through `streamGenerateContent`.

use reqwest::Url;
use serde_json::{Value, json};
use stell_proto::v1::{Stop, ToolCall, Usage};

use super::{Dialect, Flow, Page, Reader, below};
use crate::fault::{Cause, Fault};
use crate::json::Lenient;
use crate::prompt::{
    Choice, Need, Offer, Options, Outcome, Picture, Prompt, Said, Shown, Speech, Turn,
    portable_name,
};
use crate::reply::Draft;
use crate::wire::gemini::{
    Blob, Config, Content, Declaration, FunctionCall, FunctionResponse, Part, Request, Returned,
    Tools,
};
use crate::wire::{self, filled};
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

    fn body(&self, _route: &Route, _base: &Url, prompt: &Prompt<'_>) -> String {
        let tools = filled(prompt.offers().map(tool));
        let system = prompt.system.map(|system| Content { role: None, parts: vec![text(system)] });
        wire::write(&Request {
            generation_config: config(prompt),
            system_instruction: system,
            contents: prompt.turns.iter().map(content).collect(),
            tools: tools.map(|function_declarations| [Tools { function_declarations }]),
            tool_config: calling(prompt.options).map(|it| json!({ "functionCallingConfig": it })),
        })
    }

    fn lacks(&self) -> &'static [Need] {
        &[Need::SerialCalls, Need::Verbosity]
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

fn config<'a>(prompt: &'a Prompt<'_>) -> Config<'a> {
    let options = prompt.options;
    Config {
        max_output_tokens: prompt.max_output_tokens,
        thinking_config: prompt.effort.map(thinking),
        temperature: options.temperature,
        top_p: options.top_p,
        top_k: options.top_k,
        seed: options.seed,
        frequency_penalty: options.frequency_penalty,
        presence_penalty: options.presence_penalty,
        stop_sequences: filled(&options.stop),
        response_mime_type: options.shape.as_ref().map(|_| "application/json"),
        response_json_schema: options.shape.as_ref().and_then(|shape| shape.schema.clone()),
    }
}

/// A call that is forced fits its schema too.
fn calling(options: &Options) -> Option<Value> {
    Some(match &options.choice {
        Choice::Auto if options.strict_tools.is_empty() => return None,
        Choice::Auto => json!({ "mode": "VALIDATED" }),
        Choice::None => json!({ "mode": "NONE" }),
        Choice::Any => json!({ "mode": "ANY" }),
        Choice::Tool(name) => {
            json!({ "mode": "ANY", "allowedFunctionNames": [portable_name(name)] })
        }
    })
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

fn tool(Offer { name, description, schema, .. }: Offer<'_>) -> Declaration<'_> {
    Declaration { name, description, parameters_json_schema: schema }
}

fn content<'a>(turn: &'a Turn<'_>) -> Content<'a> {
    match turn {
        Turn::User { outcomes, shown } => {
            let shown = shown.iter().map(|shown| match shown {
                Shown::Text(words) => text(words),
                Shown::Image(picture) => image(picture),
            });
            Content {
                role: Some("user"),
                parts: outcomes.iter().map(result).chain(shown).collect(),
            }
        }
        Turn::Assistant(said) => {
            let first_call = said.iter().position(|said| said.call().is_some());
            let parts = said.iter().enumerate().map(|(index, said)| Part {
                thought_signature: said.seal().or((Some(index) == first_call).then_some(UNSIGNED)),
                ..part(said)
            });
            Content { role: Some("model"), parts: parts.collect() }
        }
    }
}

fn text(text: &str) -> Part<'_> {
    Part { text: Some(text), ..Part::default() }
}

fn image<'a>(image: &'a Picture<'_>) -> Part<'a> {
    let blob = Blob { mime_type: image.media_type, data: image.base64() };
    Part { inline_data: Some(blob), ..Part::default() }
}

fn result<'a>(outcome: &'a Outcome<'_>) -> Part<'a> {
    let output = &*outcome.output;
    let response = FunctionResponse {
        id: outcome.call_id,
        name: &outcome.tool,
        response: if outcome.failed { Returned::Error(output) } else { Returned::Output(output) },
        parts: filled(outcome.images.iter().map(image)),
    };
    Part { function_response: Some(response), ..Part::default() }
}

fn part<'a>(said: &'a Said<'_>) -> Part<'a> {
    match &said.speech {
        Speech::Text(words) => text(words),
        Speech::Reasoning(words) => Part { thought: Some(true), ..text(words) },
        Speech::Call(call) => {
            let call = FunctionCall { id: call.id, name: &call.tool, args: call.object() };
            Part { function_call: Some(call), ..Part::default() }
        }
    }
}

impl Reader for Gemini {
    fn read(&mut self, event: &Value, draft: &mut Draft<'_>) -> Result<Flow, Fault> {
        let candidate = &event["candidates"][0];
        for part in candidate["content"]["parts"].list() {
            let signature = part["thoughtSignature"].text();
            match &part["functionCall"] {
                Value::Null if part["thought"] == true => draft.reasoning(part["text"].text()),
                Value::Null => draft.text(part["text"].text()),
                call => {
                    let [id, tool] = ["id", "name"].map(|field| call[field].text().to_owned());
                    let seal = (!signature.is_empty()).then(|| signature.to_owned());
                    draft.call(ToolCall { id, tool, arguments: call["args"].arguments() }, seal);
                }
            }
            // The signature of streamed text comes on an empty last piece, but is for the whole.
            draft.seal(signature);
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
