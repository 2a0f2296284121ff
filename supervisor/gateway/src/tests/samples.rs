//! One reply in the words of each API. It reasons, says [`TEXT`], and reads the files `a` and `b`.

use serde_json::{Value, json};

use super::server::Answer;
use crate::Api;

pub(crate) const APIS: [Api; 5] =
    [Api::OpenAiChat, Api::OpenAiResponses, Api::Anthropic, Api::Gemini, Api::Ollama];
pub(crate) const TEXT: &str = "Reading 两个 🦀";
pub(super) const THOUGHT: &str = "Both files.";
pub(super) const SIGNATURE: &str = "c2lnbmVk";

pub(super) fn answer(api: Api) -> Answer {
    Answer::ok(body(api))
}

pub(crate) fn body(api: Api) -> String {
    frame(api, &events(api))
}

pub(super) fn frame(api: Api, events: &[Value]) -> String {
    let framed = events.iter().map(|event| match (api, event["type"].as_str()) {
        (Api::Ollama, _) => format!("{event}\n"),
        (Api::Gemini, _) => format!("data: {event}\r\n\r\n"),
        (_, Some(name)) => format!("event: {name}\ndata: {event}\n\n"),
        (_, None) => format!(": still here\n\ndata: {event}\n\n"),
    });
    framed.chain((api == Api::OpenAiChat).then(|| "data: [DONE]\n\n".to_owned())).collect()
}

pub(super) fn events(api: Api) -> Vec<Value> {
    match api {
        Api::OpenAiChat => chat(),
        Api::OpenAiResponses => responses(),
        Api::Anthropic => anthropic(),
        Api::Gemini => gemini(),
        Api::Ollama => ollama(),
        Api::Script => Vec::new(),
    }
}

pub(super) fn delta(delta: Value) -> Value {
    json!({ "choices": [{ "delta": delta, "finish_reason": null }], "usage": null })
}

pub(super) fn finish(reason: &str) -> Value {
    json!({ "choices": [{ "delta": {}, "finish_reason": reason }] })
}

#[rustfmt::skip]
fn chat() -> Vec<Value> {
    let piece = |piece: Value| delta(json!({ "tool_calls": [piece] }));
    vec![
        delta(json!({ "role": "assistant", "content": null, "reasoning_content": THOUGHT })),
        delta(json!({ "content": "Reading " })),
        delta(json!({ "content": "两个 🦀" })),
        piece(json!({ "index": 0, "id": "one", "function": { "name": "read", "arguments": "{\"path\":" } })),
        piece(json!({ "index": 1, "id": "two", "function": { "name": "read", "arguments": "" } })),
        piece(json!({ "index": 0, "function": { "arguments": "\"a\"}" } })),
        piece(json!({ "index": 1, "function": { "arguments": "{\"path\":\"b\"}" } })),
        finish("tool_calls"),
        json!({ "choices": [], "usage": { "prompt_tokens": 100, "completion_tokens": 20, "prompt_tokens_details": { "cached_tokens": 60 } } }),
    ]
}

#[rustfmt::skip]
fn responses() -> Vec<Value> {
    let done = |item: Value| json!({ "type": "response.output_item.done", "item": item });
    let usage = json!({ "input_tokens": 100, "output_tokens": 20, "input_tokens_details": { "cached_tokens": 60 } });
    vec![
        json!({ "type": "response.created", "response": { "error": null } }),
        json!({ "type": "response.reasoning_summary_text.delta", "delta": THOUGHT }),
        done(json!({ "type": "reasoning", "id": "rs", "summary": [{ "type": "summary_text", "text": THOUGHT }], "encrypted_content": SIGNATURE, "status": null })),
        json!({ "type": "response.output_text.delta", "delta": "Reading " }),
        json!({ "type": "response.output_text.delta", "delta": "两个 🦀" }),
        done(json!({ "type": "message", "phase": "commentary", "content": [{ "type": "output_text", "text": TEXT }] })),
        done(json!({ "type": "function_call", "call_id": "one", "name": "read", "arguments": "{\"path\":\"a\"}" })),
        done(json!({ "type": "function_call", "call_id": "two", "name": "read", "arguments": "{\"path\":\"b\"}" })),
        json!({ "type": "response.completed", "response": { "status": "completed", "output": [], "usage": usage } }),
    ]
}

#[rustfmt::skip]
fn anthropic() -> Vec<Value> {
    let start = |index: u8, block: Value| json!({ "type": "content_block_start", "index": index, "content_block": block });
    let more = |index: u8, delta: Value| json!({ "type": "content_block_delta", "index": index, "delta": delta });
    let usage = json!({ "input_tokens": 30, "cache_read_input_tokens": 60, "cache_creation_input_tokens": 10, "output_tokens": 1 });
    vec![
        json!({ "type": "message_start", "message": { "usage": usage } }),
        json!({ "type": "ping" }),
        start(0, json!({ "type": "thinking", "thinking": "" })),
        more(0, json!({ "type": "thinking_delta", "thinking": THOUGHT })),
        more(0, json!({ "type": "signature_delta", "signature": SIGNATURE })),
        start(1, json!({ "type": "redacted_thinking", "data": "b3BhcXVl" })),
        start(2, json!({ "type": "text", "text": "" })),
        more(2, json!({ "type": "text_delta", "text": "Reading " })),
        more(2, json!({ "type": "text_delta", "text": "两个 🦀" })),
        start(3, json!({ "type": "tool_use", "id": "one", "name": "read", "input": {} })),
        more(3, json!({ "type": "input_json_delta", "partial_json": "{\"path\":" })),
        more(3, json!({ "type": "input_json_delta", "partial_json": "\"a\"}" })),
        start(4, json!({ "type": "tool_use", "id": "two", "name": "read", "input": { "path": "b" } })),
        json!({ "type": "message_delta", "delta": { "stop_reason": "tool_use" }, "usage": { "input_tokens": null, "output_tokens": 20 } }),
        json!({ "type": "message_stop" }),
    ]
}

#[rustfmt::skip]
fn gemini() -> Vec<Value> {
    let parts = |parts: Value| json!({ "candidates": [{ "content": { "parts": parts } }] });
    let usage = json!({ "promptTokenCount": 100, "cachedContentTokenCount": 60, "candidatesTokenCount": 15, "thoughtsTokenCount": 5 });
    vec![
        parts(json!([{ "text": THOUGHT, "thought": true }, { "text": "Reading " }])),
        parts(json!([{ "text": "两个 🦀" }])),
        parts(json!([
            { "functionCall": { "id": "one", "name": "read", "args": { "path": "a" } }, "thoughtSignature": SIGNATURE },
            { "functionCall": { "id": "two", "name": "read", "args": { "path": "b" } } },
        ])),
        json!({ "candidates": [{ "content": { "parts": [{ "text": "" }] }, "finishReason": "STOP" }], "usageMetadata": usage }),
    ]
}

#[rustfmt::skip]
fn ollama() -> Vec<Value> {
    let line = |message: Value| json!({ "message": message, "done": false });
    let call = |id: &str, path: &str| json!({ "id": id, "function": { "name": "read", "arguments": { "path": path } } });
    vec![
        line(json!({ "content": "", "thinking": THOUGHT })),
        line(json!({ "content": "Reading " })),
        line(json!({ "content": "两个 🦀", "tool_calls": [call("one", "a"), call("two", "b")] })),
        json!({ "message": { "content": "" }, "done": true, "done_reason": "stop", "prompt_eval_count": 100, "eval_count": 20 }),
    ]
}
