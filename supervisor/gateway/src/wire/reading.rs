//! The two ways to read a wire type.
//!
//! A provider's event is read leniently. Servers that claim one API differ in which fields they
//! omit, null or give another type, and all three mean the same. A caller's request is read
//! strictly: a field or a `type` that no wire type knows would be lost, so it is named instead.

use serde::de::value::StrDeserializer;
use serde::de::{self, DeserializeOwned, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::{Deserializer, forward_to_deserialize_any};
use serde_json::Value;

use crate::json::Lenient;

const UNTRANSLATABLE: &str = "cannot be translated";

/// What is wrong with a request, and where.
#[derive(Debug, thiserror::Error)]
#[error("{words}")]
pub(crate) struct Misfit {
    /// Each step with its sign, as in `.messages[0].role`.
    steps: String,
    words: String,
}

pub(crate) fn lenient<T: DeserializeOwned + Default>(value: &Value) -> T {
    T::deserialize(Reading { value, rigour: Rigour::Lenient }).unwrap_or_default()
}

/// `is_idle` says of an unknown field whether it may go unread.
pub(crate) fn strict<T: DeserializeOwned>(
    value: &Value,
    is_idle: fn(&str, &Value) -> bool,
) -> Result<T, Misfit> {
    T::deserialize(Reading { value, rigour: Rigour::Strict { is_idle } })
}

impl Misfit {
    /// Empty for the request as a whole.
    pub(crate) fn path(&self) -> &str {
        self.steps.trim_start_matches('.')
    }

    fn new(words: impl ToString) -> Self {
        Self { steps: String::new(), words: words.to_string() }
    }

    fn under(self, step: String) -> Self {
        Self { steps: step + self.steps.as_str(), ..self }
    }
}

impl de::Error for Misfit {
    fn custom<T: std::fmt::Display>(words: T) -> Self {
        Self::new(words)
    }
}

#[derive(Clone, Copy)]
enum Rigour {
    Lenient,
    Strict { is_idle: fn(&str, &Value) -> bool },
}

#[derive(Clone, Copy)]
struct Reading<'de> {
    value: &'de Value,
    rigour: Rigour,
}

/// Leniently, what is not of the type that is asked for is that type's empty value.
macro_rules! or_empty {
    ($($method:ident: $visit:ident($read:expr),)*) => {
        $(fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
            match self.rigour {
                Rigour::Lenient => visitor.$visit($read(self.value)),
                Rigour::Strict { .. } => self.deserialize_any(visitor),
            }
        })*
    };
}

impl<'de> Deserializer<'de> for Reading<'de> {
    type Error = Misfit;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        match (self.value, self.rigour) {
            (Value::Array(_), _) => visitor.visit_seq(self.items()),
            (value, Rigour::Lenient) => visitor.visit_str(value.text()),
            (value, Rigour::Strict { .. }) => value.deserialize_any(visitor).map_err(Misfit::new),
        }
    }

    or_empty! {
        deserialize_bool: visit_bool(is_true),
        deserialize_u64: visit_u64(Value::count),
        deserialize_string: visit_str(Value::text),
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        if self.value.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        match self.rigour {
            Rigour::Lenient => visitor.visit_seq(self.items()),
            Rigour::Strict { .. } => self.deserialize_any(visitor),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        known: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        let given = self.value.as_object().into_iter().flatten();
        let mut given = given.filter(|(_, value)| !value.is_null());
        let read = visitor.visit_map(Fields { rest: given.clone(), name: "", current: self })?;
        let Rigour::Strict { is_idle } = self.rigour else { return Ok(read) };
        // Only now, since an unknown `type` says more than the fields that come with it.
        match given.find(|(name, value)| !known.contains(&name.as_str()) && !is_idle(name, value)) {
            Some((name, _)) => Err(Misfit::new(UNTRANSLATABLE).under(format!(".{name}"))),
            None if !self.value.is_object() => Err(Misfit::new("expected an object")),
            None => Ok(read),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &'static str,
        known: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        let word = self.value.text();
        if matches!(self.rigour, Rigour::Strict { .. }) && !known.contains(&word) {
            return Err(Misfit::new(format!("{} {UNTRANSLATABLE}", self.value)));
        }
        visitor.visit_enum(StrDeserializer::<Misfit>::new(word))
    }

    /// Raw JSON, and whatever else is taken as it came.
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        self.value.deserialize_newtype_struct(name, visitor).map_err(Misfit::new)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        visitor.visit_unit()
    }

    forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 u32 f32 f64 char str bytes byte_buf unit unit_struct tuple
        tuple_struct map identifier
    }
}

fn is_true(value: &Value) -> bool {
    value.as_bool() == Some(true)
}

impl<'de> Reading<'de> {
    fn items(self) -> Items<'de> {
        Items { rest: self.value.list().iter().enumerate(), rigour: self.rigour }
    }
}

struct Items<'de> {
    rest: std::iter::Enumerate<std::slice::Iter<'de, Value>>,
    rigour: Rigour,
}

impl<'de> SeqAccess<'de> for Items<'de> {
    type Error = Misfit;

    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, Misfit> {
        let Some((index, value)) = self.rest.next() else { return Ok(None) };
        let item = seed.deserialize(Reading { value, rigour: self.rigour });
        item.map(Some).map_err(|misfit| misfit.under(format!("[{index}]")))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.rest.len())
    }
}

struct Fields<'de, I> {
    rest: I,
    name: &'de str,
    current: Reading<'de>,
}

impl<'de, I: Iterator<Item = (&'de String, &'de Value)>> MapAccess<'de> for Fields<'de, I> {
    type Error = Misfit;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, Misfit> {
        let Some((name, value)) = self.rest.next() else { return Ok(None) };
        (self.name, self.current.value) = (name.as_str(), value);
        seed.deserialize(StrDeserializer::<Misfit>::new(name)).map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Misfit> {
        seed.deserialize(self.current).map_err(|misfit| misfit.under(format!(".{}", self.name)))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::wire::chat::{Completion, Request};
    use crate::wire::{OrEmpty, write};

    #[test]
    fn an_odd_field_of_an_event_costs_only_itself() {
        let delta = json!({
            "role": 7, "content": { "a": 1 }, "reasoning": "Hm.", "refusal": [], "new": true,
            "tool_calls": [null, { "type": "new", "function": { "arguments": { "a": null } } }],
        });
        let chunk =
            json!({ "id": 1, "created": 1.5, "choices": [{ "delta": delta }], "usage": null });

        let chunk: Completion<'_> = lenient(&chunk);

        let delta = chunk.choices[0].delta.as_ref().unwrap();
        assert_eq!((delta.reasoning.text(), delta.refusal.text()), ("Hm.", ""));
        let call = &delta.tool_calls.as_ref().unwrap()[1];
        assert_eq!(call.function.arguments.as_ref().unwrap().to_text(), r#"{"a":null}"#);
        assert!(chunk.usage.is_none());
    }

    #[test]
    fn what_a_request_would_lose_is_named_with_its_place() {
        let read = |request: Value| strict::<Request<'_>>(&request, |name, _| name == "idle");
        let with_part = |part: Value| json!({ "messages": [{}, { "content": [part] }] });
        for (request, path, words) in [
            (json!({ "new": 0 }), "new", "cannot be translated"),
            (json!({ "stream": "yes" }), "stream", "expected a boolean"),
            (json!({ "messages": [[]] }), "messages[0]", "expected an object"),
            (
                with_part(json!({ "x": 1, "type": "file" })),
                "messages[1].content[0].type",
                "\"file\"",
            ),
        ] {
            let misfit = read(request).err().unwrap();
            assert!(misfit.path() == path && misfit.words.contains(words), "{misfit:?}");
        }

        let tool =
            json!({ "type": "function", "function": { "name": "t", "parameters": { "a": null } } });
        let request = read(json!({ "idle": 1, "new": null, "tools": [tool] })).unwrap();
        assert_eq!(write(&request.tools), json!([tool]).to_string());
    }
}
