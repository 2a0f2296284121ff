//! Reading and writing providers' JSON.
//!
//! Servers that claim one API differ in which fields they omit, null or leave empty. So events are
//! read as plain values, where all three mean the same, and not into types that would refuse them.

use serde::Serialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value, json};

pub(crate) trait Lenient {
    /// The string, or an empty one.
    fn text(&self) -> &str;
    /// The array, or an empty one.
    fn list(&self) -> &[Value];
    /// The whole number, or zero.
    fn count(&self) -> u64;
    /// The size of a context window, if this is one.
    fn window(&self) -> Option<u32>;
    /// The text of a call's arguments, whether they came as a string or as an object.
    fn arguments(&self) -> String;
    /// Adds a field to an object, if there is a value for it.
    fn offer(&mut self, field: &str, value: Option<impl Serialize>);
}

impl Lenient for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn list(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn count(&self) -> u64 {
        self.as_u64().unwrap_or_default()
    }

    fn window(&self) -> Option<u32> {
        u32::try_from(self.count()).ok().filter(|&tokens| tokens > 0)
    }

    fn arguments(&self) -> String {
        match self {
            Self::Null => String::new(),
            Self::String(text) => text.clone(),
            other => other.to_string(),
        }
    }

    fn offer(&mut self, field: &str, value: Option<impl Serialize>) {
        if let Some(value) = value {
            self[field] = json!(value);
        }
    }
}

/// Whether a text is one whole JSON object.
pub(crate) fn is_object(text: &str) -> bool {
    let text = text.trim();
    text.starts_with('{') && text.ends_with('}') && serde_json::from_str::<IgnoredAny>(text).is_ok()
}

/// Adds to a string, or starts one.
pub(crate) fn append(slot: &mut Value, more: &str) {
    match slot {
        Value::String(text) => text.push_str(more),
        _ => *slot = more.into(),
    }
}

/// Lays `extra` over an object: objects are merged, and other values replaced.
pub(crate) fn merge(object: &mut Value, extra: &Map<String, Value>) {
    for (field, value) in extra {
        match (&mut object[field], value) {
            (inner @ Value::Object(_), Value::Object(extra)) => merge(inner, extra),
            (slot, _) => *slot = value.clone(),
        }
    }
}
