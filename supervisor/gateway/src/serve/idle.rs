//! The fields that no wire type has and that a request may hold all the same, since the model's
//! answer does not depend on them. Any other is refused by name.

use serde_json::{Value, json};

use crate::json::Lenient;

/// For the provider's records and bills.
const LABELS: &[&str] =
    &["client_metadata", "metadata", "safety_identifier", "service_tier", "store", "user"];
/// stell marks the cache itself, offers every tool at once, and streams in its own way.
const HINTS: &[&str] = &[
    "cache_control",
    "defer_loading",
    "detail",
    "eager_input_streaming",
    "include_obfuscation",
    "prompt_cache_breakpoint",
    "prompt_cache_key",
    "prompt_cache_options",
    "prompt_cache_retention",
    "stream_options",
];
/// They come along when an SDK's reply is put back into the history.
const ECHOES: &[&str] = &["annotations", "caller", "parsed", "parsed_arguments", "parsed_output"];

pub(super) fn is_idle(field: &str, value: &Value) -> bool {
    match field {
        _ if value.as_array().is_some_and(Vec::is_empty) => true,
        // Each of these asks for what happens anyway.
        "n" => *value == 1,
        "top_logprobs" => *value == 0,
        "logprobs" | "background" => value.as_bool() == Some(false),
        "logit_bias" => *value == json!({}),
        "modalities" => *value == json!(["text"]),
        "truncation" => *value == "disabled",
        "context_management" => {
            value.is_object() && value["edits"].list().iter().all(|edit| edit["keep"] == "all")
        }
        _ => [LABELS, HINTS, ECHOES].iter().any(|fields| fields.contains(&field)),
    }
}
