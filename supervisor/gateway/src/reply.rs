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
    /// What was left out of the request, and why.
    pub warnings: Vec<String>,
}

/// What happens before a reply is whole.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Progress {
    Text(String),
    Reasoning(String),
    /// A call that is whole, exactly as the reply will have it. Those that are sent are the
    /// reply's first, in order. The rest come only with the reply.
    Call(ToolCall),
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
    pub(crate) watcher: Watcher<'a>,
    settled: Settled<'a>,
}

impl<'a> Draft<'a> {
    pub(crate) fn new(request: &'a ModelRequest, watcher: Watcher<'a>) -> Self {
        let settled = Settled::new(request);
        Self { parts: Vec::new(), usage: Usage::default(), stop: None, watcher, settled }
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
    pub(crate) fn call(&mut self, id: &str, tool: &str, arguments: String) {
        let call = ToolCall { id: id.to_owned(), tool: tool.to_owned(), arguments };
        if self.parts.iter().filter_map(Part::as_call).count() == self.announced() {
            self.announce([call.clone()]);
        }
        self.push(Kind::Call(call), None);
    }

    /// How many of the reply's calls the watcher knows of.
    pub(crate) fn announced(&self) -> usize {
        self.settled.count()
    }

    /// Tells the watcher of the calls that follow those, up to the first that is broken.
    pub(crate) fn announce(&mut self, ended: impl IntoIterator<Item = ToolCall>) {
        let is_sound = |call: &ToolCall| {
            !call.tool.is_empty() && (lacks_arguments(call) || json::is_object(&call.arguments))
        };
        for call in ended.into_iter().take_while(is_sound) {
            (self.watcher)(Progress::Call(self.settled.add(call).clone()));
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

    /// Marks unsigned reasoning as wanted back, under the name of the field that it came in.
    pub(crate) fn seal_reasoning(&mut self, field: &str) {
        for part in &mut self.parts {
            if matches!(&part.kind, Some(Kind::Reasoning(text)) if !text.trim().is_empty()) {
                part.opaque = Some(unstamped(field.to_owned()));
            }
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
        let Self { parts, usage, stop, .. } = self;
        let stop = stop.unwrap_or(Stop::Finished);
        Reply { model: model.to_owned(), parts, usage, stop, warnings: Vec::new() }
    }
}

pub(crate) fn sealed(kind: Kind, seal: Option<String>) -> Part {
    Part { kind: Some(kind), opaque: seal.map(unstamped) }
}

/// The origin is filled in when the reply is whole.
fn unstamped(data: String) -> Opaque {
    Opaque { origin: String::new(), data }
}
