//! Providers' JSON as plain values, for what has no type in `wire`.
//!
//! Servers that claim one API differ in which fields they omit, null or leave empty. Here all three
//! mean the same.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use crate::wire::{self, Json};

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

/// Lays `extra` over the text of an object. Only the fields that it names are taken apart.
pub(crate) fn overlay(body: String, extra: Option<&Map<String, Value>>) -> String {
    let Some(extra) = extra else { return body };
    let Ok(mut fields) = serde_json::from_str::<BTreeMap<String, Json<'_>>>(&body) else {
        return body;
    };
    for (name, value) in extra {
        let own = fields.get(name).and_then(|own| serde_json::from_str(own.get()).ok());
        let mut own = own.unwrap_or(Value::Null);
        merge(&mut own, value);
        fields.insert(name.clone(), wire::raw(&own));
    }
    wire::write(&fields)
}

/// Objects are merged, and other values replaced.
fn merge(own: &mut Value, extra: &Value) {
    match (own, extra) {
        (Value::Object(own), Value::Object(extra)) => {
            for (name, value) in extra {
                merge(own.entry(name).or_insert(Value::Null), value);
            }
        }
        (own, extra) => *own = extra.clone(),
    }
}
