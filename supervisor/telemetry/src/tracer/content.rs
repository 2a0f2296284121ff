//! Prompts, replies and arguments in the shapes of the conventions, cut to size.

use serde_json::{Value, json};

const MAX_TEXT_BYTES: usize = 8 << 10;
/// Each level is up to three in protobuf, whose readers refuse a whole batch at a hundred.
const MAX_DEPTH: usize = 16;

pub(super) fn capped(text: &str) -> String {
    match text.floor_char_boundary(MAX_TEXT_BYTES) {
        end if end < text.len() => format!("{}…", &text[..end]),
        _ => text.to_owned(),
    }
}

pub(super) fn message(role: &str, text: &str) -> Value {
    json!({ "role": role, "parts": [{ "type": "text", "content": capped(text) }] })
}

/// An object, unless they are none, or too long or too deep for one.
pub(super) fn arguments(text: &str) -> Value {
    let text = capped(text);
    let parsed = serde_json::from_str::<Value>(&text).ok();
    parsed.filter(|it| it.is_object() && depth(it) <= MAX_DEPTH).unwrap_or(Value::String(text))
}

fn depth(value: &Value) -> usize {
    let deepest = match value {
        Value::Array(items) => items.iter().map(depth).max(),
        Value::Object(fields) => fields.values().map(depth).max(),
        _ => None,
    };
    deepest.map_or(0, |deepest| deepest + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_that_would_burden_a_collector_become_capped_text() {
        assert_eq!(arguments(r#"{"path": ["a"]}"#), json!({ "path": ["a"] }));
        let deep = format!(r#"{{"a": {}{}}}"#, "[".repeat(40), "]".repeat(40));
        assert_eq!(arguments(&deep), deep);
        let long = arguments(&json!({ "content": "語".repeat(9000) }).to_string());
        let long = long.as_str().unwrap();
        assert!(long.ends_with("語…") && long.len() <= MAX_TEXT_BYTES + "…".len());
    }
}
