//! A model's reply, while it streams and when it is whole.

use std::time::Duration;

use stell_proto::v1::part::Kind;
use stell_proto::v1::{ModelRequest, Opaque, Part, Stop, ToolCall, Usage};

use crate::calls::{Settled, lacks_arguments};
use crate::json;

/// A whole reply.
#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    /// The route that answered, as `PROVIDER/MODEL`.
    pub model: String,
    pub parts: Vec<Part>,
    pub usage: Usage,
    pub stop: Stop,
    /// The caller's stop sequence that ended it, if the provider says so.
    pub stop_sequence: Option<String>,
    /// What was left out of the request, and why.
    pub warnings: Vec<String>,
}

/// What happens before a reply is whole.
#[derive(Clone, Debug, PartialEq)]
pub enum Progress {
    Text(String),
    Reasoning(String),
    /// A call that is whole, exactly as the reply will have it. Those that are sent are the
    /// reply's first, in order. The rest come only with the reply.
    Call(ToolCall),
    /// A part that has a seal, as soon as both are whole. That of a call comes right before its
    /// `Call`. Some come only with the reply.
    Sealed(Part),
    /// Why nothing is coming. With a `delay`, the request starts afresh after that time, and what
    /// it has streamed so far is void.
    Waiting {
        reason: String,
        delay: Option<Duration>,
    },
}

/// Who is told of progress.
pub(crate) type Watcher<'a> = &'a (dyn Fn(Progress) + Send + Sync);

/// The reply so far.
pub(crate) struct Draft<'a> {
    pub(crate) parts: Vec<Part>,
    pub(crate) usage: Usage,
    /// Unset until the server says that the reply is over.
    pub(crate) stop: Option<Stop>,
    pub(crate) stop_sequence: Option<String>,
    pub(crate) watcher: Watcher<'a>,
    settled: Settled<'a>,
}

impl<'a> Draft<'a> {
    pub(crate) fn new(request: &'a ModelRequest, watcher: Watcher<'a>) -> Self {
        let settled = Settled::new(request);
        let (parts, usage) = (Vec::new(), Usage::default());
        Self { parts, usage, stop: None, stop_sequence: None, watcher, settled }
    }

    /// Shows more text, and adds it to the last part if that is text and has no seal.
    pub(crate) fn text(&mut self, more: &str) {
        if !more.is_empty() {
            (self.watcher)(Progress::Text(more.to_owned()));
            match self.parts.last_mut() {
                Some(Part { kind: Some(Kind::Text(text)), opaque: None }) => text.push_str(more),
                _ => self.push(Kind::Text(more.to_owned()), None),
            }
        }
    }

    /// As [`Self::text`], for reasoning.
    pub(crate) fn reasoning(&mut self, more: &str) {
        if !more.is_empty() {
            (self.watcher)(Progress::Reasoning(more.to_owned()));
            match self.parts.last_mut() {
                Some(Part { kind: Some(Kind::Reasoning(text)), opaque: None }) => {
                    text.push_str(more)
                }
                _ => self.push(Kind::Reasoning(more.to_owned()), None),
            }
        }
    }

    /// Adds and announces a call that came in one piece.
    pub(crate) fn call(&mut self, call: ToolCall, seal: Option<String>) {
        if self.parts.iter().filter_map(Part::as_call).count() == self.announced() {
            self.announce([(call.clone(), seal.clone())]);
        }
        self.push(Kind::Call(call), seal);
    }

    /// How many of the reply's calls the watcher knows of.
    pub(crate) fn announced(&self) -> usize {
        self.settled.count()
    }

    /// Tells the watcher of the calls that follow those, with their seals, up to one that is broken.
    pub(crate) fn announce(&mut self, ended: impl IntoIterator<Item = (ToolCall, Option<String>)>) {
        let is_sound = |call: &ToolCall| {
            !call.tool.is_empty() && (lacks_arguments(call) || json::is_object(&call.arguments))
        };
        for (call, seal) in ended.into_iter().take_while(|(call, _)| is_sound(call)) {
            let call = self.settled.add(call).clone();
            if seal.is_some() {
                self.tell(sealed(Kind::Call(call.clone()), seal));
            }
            (self.watcher)(Progress::Call(call));
        }
    }

    /// Tells the watcher of a part that is whole, if it has a seal.
    pub(crate) fn tell(&self, part: Part) {
        if part.opaque.is_some() {
            (self.watcher)(Progress::Sealed(part));
        }
    }

    /// Adds a whole part without showing it. A seal is what the provider wants back with it.
    pub(crate) fn push(&mut self, kind: Kind, seal: Option<String>) {
        self.parts.push(sealed(kind, seal));
    }

    /// Seals the last part, unless it has a seal.
    pub(crate) fn seal(&mut self, data: &str) {
        if let Some(part) = self.parts.last_mut().filter(|_| !data.is_empty()) {
            part.opaque.get_or_insert_with(|| unstamped(data.to_owned()));
        }
    }

    /// Something else follows reasoning that is unsigned, so that is sealed now and not at the end.
    pub(crate) fn end_reasoning(&mut self, field: &str) {
        let is_open = |part: &&mut Part| part.opaque.is_none() && has_reasoning(part);
        if let Some(part) = self.parts.last_mut().filter(is_open) {
            part.opaque = Some(unstamped(field.to_owned()));
            (self.watcher)(Progress::Sealed(part.clone()));
        }
    }

    /// Marks unsigned reasoning as wanted back, under the name of the field that it came in.
    pub(crate) fn seal_reasoning(&mut self, field: &str) {
        for part in self.parts.iter_mut().filter(|part| has_reasoning(part)) {
            part.opaque = Some(unstamped(field.to_owned()));
        }
    }

    /// Drops what is blank, and gives each call its final form.
    pub(crate) fn finish(mut self, model: &str) -> Reply {
        self.parts.retain(|part| match &part.kind {
            Some(Kind::Text(text)) => !text.trim().is_empty(),
            Some(Kind::Reasoning(text)) => !text.trim().is_empty() || part.opaque.is_some(),
            _ => true,
        });
        self.settled.apply(&mut self.parts);
        let Self { parts, usage, stop, stop_sequence, .. } = self;
        let stop = stop.unwrap_or(Stop::Finished);
        Reply { model: model.to_owned(), parts, usage, stop, stop_sequence, warnings: Vec::new() }
    }
}

pub(crate) fn sealed(kind: Kind, seal: Option<String>) -> Part {
    Part { kind: Some(kind), opaque: seal.map(unstamped) }
}

fn has_reasoning(part: &Part) -> bool {
    matches!(&part.kind, Some(Kind::Reasoning(text)) if !text.trim().is_empty())
}

/// The origin is filled in by the prompt, which knows it.
fn unstamped(data: String) -> Opaque {
    Opaque { origin: String::new(), data }
}
