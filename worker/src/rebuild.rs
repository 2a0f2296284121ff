//! What an earlier request held, by the fold that first made it.

use stell_proto::v1::{Event, ModelRequest};

use crate::transcript::Transcript;

/// Takes the events that a worker had been sent when it built a request.
#[derive(Debug, Default)]
pub struct Rebuilder(Transcript);

impl Rebuilder {
    pub fn apply(&mut self, event: Event) {
        self.0.apply(event);
    }

    /// It has no tools, and for a session's first request no system text.
    pub fn finish(self) -> ModelRequest {
        let Transcript { system, conversation, inbox, .. } = self.0;
        ModelRequest { system, messages: conversation.messages(&inbox), ..Default::default() }
    }
}
