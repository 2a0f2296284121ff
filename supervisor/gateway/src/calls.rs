//! Giving a reply's calls their final form, once each, whether it is still streaming or whole.

use std::collections::HashSet;

use rand::distr::{Alphanumeric, SampleString};
use stell_proto::v1::part::Kind;
use stell_proto::v1::{ModelRequest, Part, ToolCall};

use crate::prompt::portable_name;

/// The one length that every provider takes: Mistral's templates insist on it.
const ID_LENGTH: usize = 9;
const MAX_ID_LENGTH: usize = 256;

/// The first calls of a reply, in the form that they keep.
pub(crate) struct Settled<'a> {
    request: &'a ModelRequest,
    earlier_ids: HashSet<&'a str>,
    calls: Vec<ToolCall>,
}

impl<'a> Settled<'a> {
    pub(crate) fn new(request: &'a ModelRequest) -> Self {
        let earlier = request.messages.iter().flat_map(|message| &message.parts);
        let earlier_ids = earlier.filter_map(|part| Some(&*part.as_call()?.id)).collect();
        Self { request, earlier_ids, calls: Vec::new() }
    }

    pub(crate) fn count(&self) -> usize {
        self.calls.len()
    }

    /// Gives the next call an id of its own, its tool's real name, and arguments.
    pub(crate) fn add(&mut self, mut call: ToolCall) -> &ToolCall {
        if !self.is_free(&call.id) {
            // Random and not counted, since a compaction hides earlier ids from this request.
            call.id = Alphanumeric.sample_string(&mut rand::rng(), ID_LENGTH);
        }
        let mut names = self.request.tools.iter().map(|tool| &tool.name);
        if let Some(real_name) = names.find(|name| portable_name(name) == call.tool) {
            call.tool.clone_from(real_name);
        }
        if lacks_arguments(&call) {
            call.arguments = "{}".to_owned();
        }
        self.calls.push(call);
        &self.calls[self.calls.len() - 1]
    }

    /// Puts the final form of each call in its place.
    pub(crate) fn apply(mut self, parts: &mut [Part]) {
        let calls = parts.iter_mut().filter_map(|part| match &mut part.kind {
            Some(Kind::Call(call)) => Some(call),
            _ => None,
        });
        for (place, call) in calls.enumerate() {
            if place == self.count() {
                self.add(std::mem::take(call));
            }
            call.clone_from(&self.calls[place]);
        }
    }

    fn is_free(&self, id: &str) -> bool {
        (1..=MAX_ID_LENGTH).contains(&id.len())
            && id.bytes().all(|byte| byte.is_ascii_graphic())
            && !self.earlier_ids.contains(id)
            && self.calls.iter().all(|call| call.id != id)
    }
}

pub(crate) fn lacks_arguments(call: &ToolCall) -> bool {
    matches!(call.arguments.trim(), "" | "null")
}
