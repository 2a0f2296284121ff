//! Ollama's own API. Unlike its OpenAI endpoint, this one lets a request set the context window
//! and forbid the silent dropping of messages that do not fit.

use reqwest::Url;
use serde_json::{Value, json};
use stell_proto::v1::Stop;

use super::{Dialect, Flow, Page, Reader, WindowQuery, below, openai_chat};
use crate::fault::Fault;
use crate::http::Framing;
use crate::json::{Lenient, append};
use crate::prompt::{Outcome, Picture, Prompt, Said, Shown, Speech, Turn};
use crate::reply::Draft;
use crate::{Effort, Model, Route};

/// Ollama's own default can be 4,096 tokens, which an agent fills with its first file.
const DEFAULT_WINDOW: u32 = 32_768;

pub(super) struct Ollama;

impl Dialect for Ollama {
    fn url(&self, base: &Url, _model: &str) -> Url {
        endpoint(base, "chat")
    }

    fn body(&self, route: &Route, _base: &Url, prompt: &Prompt<'_>) -> Value {
        let system = prompt.system.map(|text| json!({ "role": "system", "content": text }));
        let mut messages = Vec::from_iter(system);
        for turn in &prompt.turns {
            match turn {
                Turn::User { outcomes, shown } => {
                    messages.extend(outcomes.iter().map(result));
                    messages.extend((!shown.is_empty()).then(|| user(shown)));
                }
                Turn::Assistant(said) => messages.push(assistant(said)),
            }
        }
        let mut body = json!({
            "model": route.model(),
            "stream": true,
            "truncate": false,
            "shift": false,
            "options": { "num_ctx": route.context_window() },
        });
        body["messages"] = messages.into();
        if !prompt.tools.is_empty() {
            body["tools"] = prompt.tools.iter().map(openai_chat::tool).collect();
        }
        body["options"].offer("num_predict", prompt.max_output_tokens);
        body.offer("think", route.settings.reasoning_effort.map(think));
        body
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::new(Self)
    }

    fn framing(&self) -> Framing {
        Framing::JsonLines
    }

    fn default_window(&self) -> Option<u32> {
        Some(DEFAULT_WINDOW)
    }

    fn embeddings_url(&self, base: &Url) -> Option<Url> {
        Some(below(&root(base), "v1/embeddings"))
    }

    fn catalog_url(&self, base: &Url, _cursor: Option<&str>) -> Url {
        endpoint(base, "tags")
    }

    fn catalog_page(&self, page: &Value) -> Page {
        let names = page["models"].list().iter().map(|model| model["name"].text().to_owned());
        Page {
            models: names.map(|name| Model { name, context_window: None }).collect(),
            next: None,
        }
    }

    fn window_query(&self, base: &Url, model: &str) -> Option<WindowQuery> {
        let read = |details: &Value| {
            let info = &details["model_info"];
            info[format!("{}.context_length", info["general.architecture"].text())].window()
        };
        Some(WindowQuery { url: endpoint(base, "show"), body: json!({ "model": model }), read })
    }
}

fn endpoint(base: &Url, name: &str) -> Url {
    below(&root(base), &format!("api/{name}"))
}

/// This API has no version segment, so people write the address with `/api`, `/v1` or neither.
fn root(base: &Url) -> Url {
    let path = base.path().trim_end_matches('/');
    let mut root = base.clone();
    root.set_path(path.strip_suffix("/api").or(path.strip_suffix("/v1")).unwrap_or(path));
    root
}

fn think(effort: Effort) -> Value {
    match effort {
        Effort::None => false.into(),
        Effort::Minimal | Effort::Low => "low".into(),
        Effort::Medium => "medium".into(),
        Effort::High | Effort::XHigh => "high".into(),
        Effort::Max => "max".into(),
    }
}

fn message<'a>(role: &str, text: &str, images: impl IntoIterator<Item = &'a Picture<'a>>) -> Value {
    let mut message = json!({ "role": role, "content": text });
    let images: Vec<_> = images.into_iter().map(Picture::base64).collect();
    if !images.is_empty() {
        message["images"] = images.into();
    }
    message
}

fn user(shown: &[Shown<'_>]) -> Value {
    let (mut texts, mut images) = (Vec::new(), Vec::new());
    for shown in shown {
        match shown {
            Shown::Text(text) => texts.push(*text),
            Shown::Image(image) => images.push(image),
        }
    }
    message("user", &texts.join("\n\n"), images)
}

fn result(outcome: &Outcome<'_>) -> Value {
    let mut message = message("tool", &outcome.output, &outcome.images);
    message["tool_name"] = outcome.tool.as_ref().into();
    message["tool_call_id"] = outcome.call_id.into();
    message
}

fn assistant(said: &[Said<'_>]) -> Value {
    let mut message = json!({ "role": "assistant" });
    let mut calls = Vec::new();
    for said in said {
        match &said.speech {
            Speech::Text(text) => append(&mut message["content"], text),
            Speech::Reasoning(text) => append(&mut message["thinking"], text),
            Speech::Call(call) => calls.push(json!({
                "id": call.id,
                "function": { "name": call.tool, "arguments": call.object() },
            })),
        }
    }
    if !calls.is_empty() {
        message["tool_calls"] = calls.into();
    }
    message
}

impl Reader for Ollama {
    fn read(&mut self, line: &Value, draft: &mut Draft<'_>) -> Result<Flow, Fault> {
        let message = &line["message"];
        draft.reasoning(message["thinking"].text());
        draft.text(message["content"].text());
        for call in message["tool_calls"].list() {
            let function = &call["function"];
            draft.call(
                call["id"].text(),
                function["name"].text(),
                function["arguments"].arguments(),
            );
        }
        if line["done"] != true {
            return Ok(Flow::More);
        }
        draft.usage.input_tokens = line["prompt_eval_count"].count();
        draft.usage.output_tokens = line["eval_count"].count();
        draft.stop =
            Some(if line["done_reason"] == "length" { Stop::Truncated } else { Stop::Finished });
        draft.seal_reasoning("thinking");
        Ok(Flow::End)
    }
}
