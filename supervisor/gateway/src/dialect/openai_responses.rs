//! OpenAI's Responses API, used without any state on the server.

use reqwest::Url;
use serde_json::{Value, json};
use stell_proto::v1::part::Kind;
use stell_proto::v1::{Stop, ToolCall, Usage};

use super::{Dialect, Flow, Reader, below};
use crate::fault::Fault;
use crate::json::Lenient;
use crate::prompt::{Outcome, Picture, Prompt, Said, Shown, Speech, Tool, Turn};
use crate::reply::Draft;
use crate::{Effort, Progress, Route};

pub(super) struct OpenAiResponses;

impl Dialect for OpenAiResponses {
    fn url(&self, base: &Url, _model: &str) -> Url {
        below(base, "responses")
    }

    fn body(&self, route: &Route, _base: &Url, prompt: &Prompt<'_>) -> Value {
        let mut input = Vec::new();
        for turn in &prompt.turns {
            match turn {
                Turn::User { outcomes, shown } => {
                    input.extend(outcomes.iter().map(result));
                    input.extend(user(shown));
                }
                Turn::Assistant(said) => input.extend(said.iter().filter_map(item)),
            }
        }
        let mut body = json!({ "model": route.model(), "stream": true, "store": false });
        body.offer("instructions", prompt.system);
        body["input"] = input.into();
        if !prompt.tools.is_empty() {
            body["tools"] = prompt.tools.iter().map(tool).collect();
        }
        body.offer("max_output_tokens", prompt.max_output_tokens);
        match route.settings.reasoning_effort {
            None => {}
            Some(Effort::None) => body["reasoning"] = json!({ "effort": "none" }),
            Some(effort) => {
                body["reasoning"] = json!({ "effort": effort, "summary": "auto" });
                body["include"] = json!(["reasoning.encrypted_content"]);
            }
        }
        body
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::<Items>::default()
    }
}

fn tool(tool: &Tool<'_>) -> Value {
    json!({
        "type": "function",
        "name": tool.name,
        "description": tool.description,
        "parameters": tool.schema,
        // The default is strict, under which a model fills in every optional argument.
        "strict": false,
    })
}

fn text(text: &str) -> Value {
    json!({ "type": "input_text", "text": text })
}

fn image(image: &Picture<'_>) -> Value {
    json!({ "type": "input_image", "image_url": image.data_url(), "detail": "auto" })
}

fn user(shown: &[Shown<'_>]) -> Option<Value> {
    let content = shown.iter().map(|shown| match shown {
        Shown::Text(words) => text(words),
        Shown::Image(picture) => image(picture),
    });
    let content = Value::from_iter(content);
    (!shown.is_empty()).then(|| json!({ "type": "message", "role": "user", "content": content }))
}

fn result(outcome: &Outcome<'_>) -> Value {
    let output: Value = match &outcome.images[..] {
        [] => outcome.output.as_ref().into(),
        images => [text(&outcome.output)].into_iter().chain(images.iter().map(image)).collect(),
    };
    json!({ "type": "function_call_output", "call_id": outcome.call_id, "output": output })
}

/// The seal of reasoning is its whole item, and that of a message is its phase.
fn item(said: &Said<'_>) -> Option<Value> {
    match &said.speech {
        Speech::Reasoning(_) => serde_json::from_str(said.seal()?).ok(),
        Speech::Text(text) => {
            let mut message = json!({ "type": "message", "role": "assistant", "content": text });
            message.offer("phase", said.seal());
            Some(message)
        }
        Speech::Call(call) => Some(json!({
            "type": "function_call",
            "call_id": call.id,
            "name": call.tool,
            "arguments": call.arguments,
        })),
    }
}

/// Deltas are only shown. The reply is made of the whole items that follow them.
#[derive(Default)]
struct Items(Vec<Value>);

impl Reader for Items {
    fn read(&mut self, event: &Value, draft: &mut Draft<'_>) -> Result<Flow, Fault> {
        let delta = || event["delta"].text().to_owned();
        let response = &event["response"];
        match event["type"].text().trim_start_matches("response.") {
            "output_text.delta" | "refusal.delta" => (draft.watcher)(Progress::Text(delta())),
            "reasoning_summary_text.delta" | "reasoning_text.delta" => {
                (draft.watcher)(Progress::Reasoning(delta()));
            }
            "output_item.done" => {
                let is_next =
                    event["output_index"].as_u64().is_none_or(|index| index == self.0.len() as u64);
                self.0.push(event["item"].clone());
                if is_next {
                    draft.announce(self.ended_calls(draft.announced()));
                }
            }
            "failed" => {
                return Err(match &response["error"] {
                    Value::Null => Fault::of_stream("the response failed"),
                    error => Fault::of_stream(&error.to_string()),
                });
            }
            "completed" | "incomplete" => {
                draft.usage = usage(&response["usage"]);
                let is_cut =
                    event["type"] == "response.incomplete" || response["status"] == "incomplete";
                draft.stop = Some(match response["incomplete_details"]["reason"].text() {
                    "content_filter" => Stop::Refused,
                    _ if is_cut => Stop::Truncated,
                    _ => Stop::Finished,
                });
                // An item that was cut off is never done, and appears only in the response.
                let listed = response["output"].list();
                let items = if listed.len() > self.0.len() { listed } else { &self.0 };
                items.iter().for_each(|item| add(item, draft));
                return Ok(Flow::End);
            }
            _ => {}
        }
        Ok(Flow::More)
    }
}

impl Items {
    /// The calls from `first` on, up to one that was cut off.
    fn ended_calls(&self, first: usize) -> impl Iterator<Item = ToolCall> {
        let items = self.0.iter().filter(|item| item["type"] == "function_call").skip(first);
        items.take_while(|item| item["status"] != "incomplete").map(call)
    }
}

fn call(item: &Value) -> ToolCall {
    let field = |name: &str| item[name].text().to_owned();
    ToolCall { id: field("call_id"), tool: field("name"), arguments: item["arguments"].arguments() }
}

fn add(item: &Value, draft: &mut Draft<'_>) {
    let content = item["content"].list();
    match item["type"].text() {
        "message" => {
            if content.iter().any(|part| part["type"] == "refusal") {
                draft.stop = Some(Stop::Refused);
            }
            let text =
                content.iter().flat_map(|part| [part["text"].text(), part["refusal"].text()]);
            draft.push(Kind::Text(text.collect()), item["phase"].as_str().map(str::to_owned));
        }
        "reasoning" => {
            let texts =
                item["summary"].list().iter().chain(content).map(|part| part["text"].text());
            // Without its encrypted content an item only refers to what the server has not stored.
            let seal = (!item["encrypted_content"].text().is_empty()).then(|| {
                let fields = item.as_object().into_iter().flatten();
                let fields = fields.filter(|(field, value)| *field != "status" && !value.is_null());
                Value::from_iter(fields.map(|(field, value)| (field, value.clone()))).to_string()
            });
            draft.push(Kind::Reasoning(texts.collect::<Vec<_>>().join("\n\n")), seal);
        }
        "function_call" => draft.push(Kind::Call(call(item)), None),
        _ => {}
    }
}

fn usage(usage: &Value) -> Usage {
    Usage {
        input_tokens: usage["input_tokens"].count(),
        output_tokens: usage["output_tokens"].count(),
        cache_read_tokens: usage["input_tokens_details"]["cached_tokens"].count(),
        cache_write_tokens: usage["input_tokens_details"]["cache_write_tokens"].count(),
        reasoning_tokens: usage["output_tokens_details"]["reasoning_tokens"].count(),
    }
}
