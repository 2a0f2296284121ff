//! What the span of a request to a model says.

use stell_proto::v1::{ModelCompleted, Part, Stop, Usage};

use super::content;
use crate::{Span, key};

/// The provider and the model's own name, of a `PROVIDER/MODEL`.
pub(super) fn split(model: &str) -> (&str, &str) {
    match model.split_once('/').unwrap_or(("unknown", model)) {
        // Of the well-known providers, the conventions call only this one by another name.
        ("gemini", model) => ("gcp.gemini", model),
        names => names,
    }
}

pub(super) fn note_model(span: &mut Span, model: &str) {
    let (provider, model) = split(model);
    span.subject = model.to_owned();
    span.set(key::PROVIDER, provider);
    span.set(key::REQUEST_MODEL, model);
}

pub(super) fn note_reply(span: &mut Span, reply: &ModelCompleted) {
    // A fallback may have answered.
    let (provider, model) = split(&reply.model);
    span.set(key::PROVIDER, provider);
    span.set(key::RESPONSE_MODEL, model);
    let reason = match reply.stop() {
        Stop::Truncated => "length",
        Stop::Refused => "content_filter",
        _ if reply.parts.iter().any(|part| part.as_call().is_some()) => "tool_call",
        _ => "stop",
    };
    span.set("gen_ai.response.finish_reasons", vec![reason]);
    note_spending(span, reply.usage.unwrap_or_default(), reply.cost);

    let text: String = reply.parts.iter().filter_map(Part::as_text).collect();
    if !text.is_empty() {
        span.quote(key::OUTPUT, vec![content::message("assistant", &text)]);
    }
}

pub(super) fn note_spending(span: &mut Span, usage: Usage, cost: Option<f64>) {
    let counts = [
        (key::INPUT_TOKENS, usage.input_tokens),
        (key::OUTPUT_TOKENS, usage.output_tokens),
        (key::CACHE_READ_TOKENS, usage.cache_read_tokens),
        (key::CACHE_WRITE_TOKENS, usage.cache_write_tokens),
        (key::REASONING_TOKENS, usage.reasoning_tokens),
    ];
    // Zero is also what a provider that does not count leaves.
    for (key, tokens) in counts.into_iter().filter(|(_, tokens)| *tokens > 0) {
        span.set(key, tokens);
    }
    if let Some(cost) = cost {
        span.set(key::COST, cost);
    }
}
