//! The JSON of each API. Where the local gateway serves an API too, one set of types goes both
//! ways: a dialect writes the requests and reads the events, and `serve` does the opposite.
//!
//! For writing, the types borrow, so a history goes to bytes without being copied first. An object
//! whose fields depend on its `type` is one struct with all of them: serde reads a tagged enum
//! through a buffer of its own, which `reading` could make neither lenient nor strict.

pub(crate) mod anthropic;
pub(crate) mod chat;
pub(crate) mod gemini;
pub(crate) mod ollama;
mod reading;
pub(crate) mod responses;

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use serde::de::value::SeqAccessDeserializer;
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value};

pub(crate) use self::reading::{Misfit, lenient, strict};
use crate::json::Lenient;

const ALWAYS_JSON: &str = "a wire type has only string keys";

pub(crate) type Text<'a> = Cow<'a, str>;
/// JSON that is passed on unread.
pub(crate) type Json<'a> = Cow<'a, RawValue>;
/// A list that must be there, and that stell never fills.
pub(crate) type Empty = [(); 0];

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Role {
    System,
    Developer,
    User,
    Assistant,
    Tool,
    #[default]
    #[serde(other)]
    Other,
}

/// A list, or a string that stands for a list of one text.
#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum Content<'a, T> {
    Text(Text<'a>),
    List(Vec<T>),
}

/// A call's arguments. Most APIs ask for the text of an object, and some servers send the object.
#[derive(Serialize, Deserialize)]
#[serde(untagged, from = "Verbatim")]
pub(crate) enum Arguments<'a> {
    Text(Text<'a>),
    Object(Value),
}

/// Any value, as it came.
#[derive(Deserialize)]
struct Verbatim(Value);

/// A field that is not there reads as an empty one.
pub(crate) trait OrEmpty {
    fn text(&self) -> &str;
}

impl OrEmpty for Option<Text<'_>> {
    fn text(&self) -> &str {
        self.as_deref().unwrap_or_default()
    }
}

pub(crate) fn write(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect(ALWAYS_JSON)
}

pub(crate) fn raw<'a>(value: &impl Serialize) -> Json<'a> {
    Cow::Owned(to_raw_value(value).expect(ALWAYS_JSON))
}

/// The text itself, if it is JSON.
pub(crate) fn json(text: &str) -> Option<Json<'_>> {
    serde_json::from_str::<&RawValue>(text).ok().map(Cow::Borrowed)
}

/// The text itself if it is a JSON object, and otherwise an empty one.
pub(crate) fn object(text: &str) -> Json<'_> {
    // Half of a surrogate pair passes for raw JSON, and a provider would refuse every later request.
    let is_sound = !text.contains("\\u") || serde_json::from_str::<Value>(text).is_ok();
    let given = json(text).filter(|json| is_sound && json.get().starts_with('{'));
    given.unwrap_or_else(|| raw(&Map::new()))
}

/// The items, unless there are none. Providers refuse some lists if they are empty.
pub(crate) fn filled<T>(items: impl IntoIterator<Item = T>) -> Option<Vec<T>> {
    Some(Vec::from_iter(items)).filter(|items| !items.is_empty())
}

/// Adds to a text, or starts one. Only a second piece costs a copy.
pub(crate) fn extend<'a>(slot: &mut Option<Text<'a>>, more: &'a str) {
    match slot {
        Some(text) => text.to_mut().push_str(more),
        None => *slot = Some(more.into()),
    }
}

pub(crate) fn paragraphs<'a>(texts: &[&'a str]) -> Text<'a> {
    match texts {
        [only] => Cow::Borrowed(*only),
        _ => texts.join("\n\n").into(),
    }
}

impl<'a, T> Content<'a, T> {
    pub(crate) fn list(&self) -> &[T] {
        match self {
            Self::Text(_) => &[],
            Self::List(items) => items,
        }
    }

    /// `item` gives a string the form that it has in a list.
    pub(crate) fn into_list(self, item: impl FnOnce(Text<'a>) -> T) -> Vec<T> {
        match self {
            Self::Text(text) => vec![item(text)],
            Self::List(items) => items,
        }
    }
}

impl<T> Default for Content<'_, T> {
    fn default() -> Self {
        Self::List(Vec::new())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Content<'_, T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(TextOrList(PhantomData))
    }
}

struct TextOrList<C>(PhantomData<C>);

impl<'de, 'a, T: Deserialize<'de>> Visitor<'de> for TextOrList<Content<'a, T>> {
    type Value = Content<'a, T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string or a list")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Content::Text(text.to_owned().into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(items)).map(Content::List)
    }
}

impl Arguments<'_> {
    pub(crate) fn to_text(&self) -> String {
        match self {
            Self::Text(text) => text.to_string(),
            Self::Object(object) => object.arguments(),
        }
    }
}

impl From<Verbatim> for Arguments<'_> {
    fn from(Verbatim(value): Verbatim) -> Self {
        match value {
            Value::String(text) => Self::Text(text.into()),
            other => Self::Object(other),
        }
    }
}
