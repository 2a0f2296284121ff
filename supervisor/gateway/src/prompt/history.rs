//! Any list of messages, turned into one that the strictest provider takes: turns alternate,
//! nothing is blank, arguments are objects, and each call has exactly one result.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};
use stell_proto::v1::part::Kind;
use stell_proto::v1::{Image, Message, Opaque, Part, Role, ToolCall, ToolResult};

use super::portable_name;
use crate::json::is_object;
use crate::wire::{self, Json};

const GO_ON: &str = "Continue.";
const NO_RESULT: &str = "This call was interrupted and has no result.";
const NO_OUTPUT: &str = "(no output)";
const NO_IMAGE: &str = "(an image is left out here, because this model is not sent images)";

#[derive(Hash)]
pub(crate) enum Turn<'a> {
    /// The outcomes answer the calls of the turn before, in their order.
    User {
        outcomes: Vec<Outcome<'a>>,
        shown: Vec<Shown<'a>>,
    },
    Assistant(Vec<Said<'a>>),
}

#[derive(Hash)]
pub(crate) enum Shown<'a> {
    Text(&'a str),
    Image(Picture<'a>),
}

#[derive(Hash)]
pub(crate) struct Picture<'a> {
    pub(crate) media_type: &'a str,
    data: &'a [u8],
}

#[derive(Hash)]
pub(crate) struct Outcome<'a> {
    pub(crate) call_id: &'a str,
    pub(crate) tool: Cow<'a, str>,
    pub(crate) output: Cow<'a, str>,
    pub(crate) failed: bool,
    pub(crate) images: Vec<Picture<'a>>,
}

#[derive(Hash)]
pub(crate) struct Said<'a> {
    pub(crate) speech: Speech<'a>,
    pub(super) opaque: Option<&'a Opaque>,
}

#[derive(Hash)]
pub(crate) enum Speech<'a> {
    Text(&'a str),
    /// Sent only with a seal, and so only to its origin.
    Reasoning(&'a str),
    Call(Call<'a>),
}

#[derive(Hash)]
pub(crate) struct Call<'a> {
    pub(crate) id: &'a str,
    pub(crate) tool: Cow<'a, str>,
    /// The text of a JSON object.
    pub(crate) arguments: &'a str,
}

pub(super) fn tidy(messages: &[Message]) -> Vec<Turn<'_>> {
    let mut turns = Vec::new();
    let mut heard = Vec::new();
    for message in messages {
        if message.role() != Role::Assistant {
            heard.extend(message.parts.iter().filter_map(|part| part.kind.as_ref()));
            continue;
        }
        let mut said: Vec<_> = message.parts.iter().filter_map(Said::of).collect();
        // Reasoning that led to nothing is refused.
        while said.pop_if(|said| matches!(said.speech, Speech::Reasoning(_))).is_some() {}
        if !said.is_empty() {
            turns.push(Turn::answer(turns.last(), &std::mem::take(&mut heard)));
            turns.push(Turn::Assistant(said));
        }
    }
    turns.push(Turn::answer(turns.last(), &heard));
    turns
}

impl<'a> Turn<'a> {
    /// The user's turn after `previous`. A result that answers none of its calls is dropped.
    fn answer(previous: Option<&Self>, heard: &[&'a Kind]) -> Self {
        let said = if let Some(Self::Assistant(said)) = previous { &said[..] } else { &[] };
        let outcome = |call: &Call<'a>| {
            let result = heard.iter().find_map(|kind| match kind {
                Kind::Result(result) if result.call_id == call.id => Some(result),
                _ => None,
            });
            Outcome::of(call, result)
        };
        let outcomes: Vec<_> = said.iter().filter_map(Said::call).map(outcome).collect();
        let shown = heard.iter().filter_map(|kind| match kind {
            Kind::Text(text) => filled(text).map(Shown::Text),
            Kind::Image(image) => Picture::of(image).map(Shown::Image),
            _ => None,
        });
        let mut shown: Vec<_> = shown.collect();
        if outcomes.is_empty() && shown.is_empty() {
            shown.push(Shown::Text(GO_ON));
        }
        Self::User { outcomes, shown }
    }

    pub(super) fn drop_images(&mut self) {
        let Self::User { outcomes, shown } = self else { return };
        for outcome in outcomes.iter_mut().filter(|outcome| !outcome.images.is_empty()) {
            outcome.images.clear();
            outcome.output.to_mut().extend(["\n", NO_IMAGE]);
        }
        for shown in shown.iter_mut().filter(|shown| matches!(shown, Shown::Image(_))) {
            *shown = Shown::Text(NO_IMAGE);
        }
    }
}

impl<'a> Outcome<'a> {
    fn of(call: &Call<'a>, result: Option<&'a ToolResult>) -> Self {
        let output = result.map_or(NO_RESULT, |result| filled(&result.output).unwrap_or(NO_OUTPUT));
        let images = result.into_iter().flat_map(|result| &result.images);
        Self {
            call_id: call.id,
            tool: call.tool.clone(),
            output: output.into(),
            failed: result.is_none_or(|result| result.failed),
            images: images.filter_map(Picture::of).collect(),
        }
    }
}

impl<'a> Said<'a> {
    fn of(part: &'a Part) -> Option<Self> {
        let speech = match part.kind.as_ref()? {
            Kind::Text(text) => Speech::Text(filled(text)?),
            Kind::Reasoning(text) => Speech::Reasoning(text),
            Kind::Call(call) => Speech::Call(Call::of(call)),
            Kind::Result(_) | Kind::Image(_) => return None,
        };
        Some(Self { speech, opaque: part.opaque.as_ref() })
    }

    /// What the dialect's own reader sealed this with.
    pub(crate) fn seal(&self) -> Option<&'a str> {
        self.opaque.map(|opaque| &*opaque.data)
    }

    pub(crate) fn call(&self) -> Option<&Call<'a>> {
        if let Speech::Call(call) = &self.speech { Some(call) } else { None }
    }
}

impl<'a> Call<'a> {
    fn of(call: &'a ToolCall) -> Self {
        let text = call.arguments.trim();
        let arguments = if is_object(text) { text } else { "{}" };
        Self { id: &call.id, tool: portable_name(&call.tool), arguments }
    }

    pub(crate) fn object(&self) -> Json<'a> {
        wire::object(self.arguments)
    }
}

impl<'a> Picture<'a> {
    fn of(image: &'a Image) -> Option<Self> {
        (!image.data.is_empty()).then(|| Self { media_type: &image.media_type, data: &image.data })
    }

    pub(crate) fn base64(&self) -> String {
        BASE64_STANDARD.encode(self.data)
    }

    pub(crate) fn data_url(&self) -> String {
        let mut url = format!("data:{};base64,", self.media_type);
        BASE64_STANDARD.encode_string(self.data, &mut url);
        url
    }
}

fn filled(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.trim().is_empty())
}
