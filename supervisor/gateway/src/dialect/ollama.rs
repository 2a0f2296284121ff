//! Ollama's own API. Unlike its OpenAI endpoint, this one lets a request set the context window
//! and forbid the silent dropping of messages that do not fit.

use reqwest::Url;
use serde_json::{Value, json};
use stell_proto::v1::{Stop, ToolCall};

use super::{Dialect, Flow, Page, Reader, WindowQuery, below, openai_chat};
use crate::fault::Fault;
use crate::http::Framing;
use crate::json::Lenient;
use crate::prompt::{Choice, Need, Outcome, Picture, Prompt, Said, Shown, Speech, Turn};
use crate::reply::Draft;
use crate::wire::ollama::{Call, Invocation, Message, Options, Request};
use crate::wire::{self, Role, Text, extend, filled};
use crate::{Effort, Model, Route};

/// Ollama's own default can be 4,096 tokens, which an agent fills with its first file.
const DEFAULT_WINDOW: u32 = 32_768;
/// The field in which reasoning comes, and its seal.
const THINKING: &str = "thinking";

pub(super) struct Ollama;

impl Dialect for Ollama {
    fn url(&self, base: &Url, _model: &str) -> Url {
        endpoint(base, "chat")
    }

    fn body(&self, route: &Route, _base: &Url, prompt: &Prompt<'_>) -> String {
        let system = prompt.system.map(|text| message(Role::System, text.into(), []));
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
        let options = prompt.options;
        // It has no choice of tools, so the way to forbid them is to offer none.
        let tools = prompt.offers().filter(|_| options.choice != Choice::None);
        let schema = options.shape.as_ref().map(|shape| shape.schema.clone());
        wire::write(&Request {
            model: route.model(),
            stream: true,
            truncate: false,
            shift: false,
            options: Options {
                num_ctx: route.context_window(),
                num_predict: prompt.max_output_tokens,
                temperature: options.temperature,
                top_p: options.top_p,
                top_k: options.top_k,
                seed: options.seed,
                frequency_penalty: options.frequency_penalty,
                presence_penalty: options.presence_penalty,
                stop: filled(&options.stop),
            },
            messages,
            tools: filled(tools.map(openai_chat::tool)),
            think: prompt.effort.map(think),
            format: schema.map(|schema| schema.unwrap_or_else(|| wire::raw(&"json"))),
        })
    }

    fn lacks(&self) -> &'static [Need] {
        &[Need::ForcedCall, Need::SerialCalls, Need::StrictTools, Need::Verbosity]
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

fn message<'a>(
    role: Role,
    text: Text<'a>,
    images: impl IntoIterator<Item = &'a Picture<'a>>,
) -> Message<'a> {
    let images = filled(images.into_iter().map(Picture::base64));
    Message { role, content: Some(text), images, ..Message::default() }
}

fn user<'a>(shown: &'a [Shown<'a>]) -> Message<'a> {
    let (mut texts, mut images) = (Vec::new(), Vec::new());
    for shown in shown {
        match shown {
            Shown::Text(text) => texts.push(*text),
            Shown::Image(image) => images.push(image),
        }
    }
    message(Role::User, wire::paragraphs(&texts), images)
}

fn result<'a>(outcome: &'a Outcome<'a>) -> Message<'a> {
    Message {
        tool_name: Some(&*outcome.tool),
        tool_call_id: Some(outcome.call_id),
        ..message(Role::Tool, Text::Borrowed(&outcome.output), &outcome.images)
    }
}

fn assistant<'a>(said: &'a [Said<'_>]) -> Message<'a> {
    let mut message = Message { role: Role::Assistant, ..Message::default() };
    for said in said {
        match &said.speech {
            Speech::Text(text) => extend(&mut message.content, text),
            Speech::Reasoning(text) => extend(&mut message.thinking, text),
            Speech::Call(call) => {
                let function = Invocation { name: &call.tool, arguments: call.object() };
                message.tool_calls.get_or_insert_default().push(Call { id: call.id, function });
            }
        }
    }
    message
}

impl Reader for Ollama {
    fn read(&mut self, line: &Value, draft: &mut Draft<'_>) -> Result<Flow, Fault> {
        let message = &line["message"];
        let (text, calls) = (message["content"].text(), message["tool_calls"].list());
        draft.reasoning(message[THINKING].text());
        if !(text.is_empty() && calls.is_empty()) {
            draft.end_reasoning(THINKING);
        }
        draft.text(text);
        for call in calls {
            let function = &call["function"];
            let [id, tool] = [&call["id"], &function["name"]].map(|it| it.text().to_owned());
            draft.call(ToolCall { id, tool, arguments: function["arguments"].arguments() }, None);
        }
        if line["done"] != true {
            return Ok(Flow::More);
        }
        draft.usage.input_tokens = line["prompt_eval_count"].count();
        draft.usage.output_tokens = line["eval_count"].count();
        draft.stop =
            Some(if line["done_reason"] == "length" { Stop::Truncated } else { Stop::Finished });
        draft.seal_reasoning(THINKING);
        Ok(Flow::End)
    }
}
