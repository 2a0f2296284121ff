//! Updates on their way out. An editor can only append to a message, so each word of a reply must
//! go out once, whether it came in a delta or with the whole reply, and before the reply's calls.

use std::mem;

use agent_client_protocol::v1::schema::{ContentChunk, SessionUpdate};
use stell_proto::v1::part::Kind;
use stell_proto::v1::{ModelDelta, Part};

#[derive(Debug, Default)]
pub(super) struct Outbox {
    ready: Vec<SessionUpdate>,
    /// Whose words the editor shows last. It would run more of theirs on in the same line.
    speaker: Option<Speaker>,
    /// The next words start a paragraph.
    is_broken: bool,
    reply: Option<Reply>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Speaker {
    User,
    Agent,
    Thought,
}

/// A reply that is not yet whole.
#[derive(Debug, Default)]
struct Reply {
    /// False if its first deltas may have been missed.
    is_streamed: bool,
    text: String,
    reasoning: String,
    /// About its calls.
    held: Vec<SessionUpdate>,
}

impl Outbox {
    pub(super) fn take(&mut self) -> Vec<SessionUpdate> {
        mem::take(&mut self.ready)
    }

    pub(super) fn push(&mut self, update: SessionUpdate) {
        if matches!(update, SessionUpdate::ToolCall(_)) {
            self.leave_message();
        }
        self.ready.push(update);
    }

    /// For an update of a call, which may belong to the open reply.
    pub(super) fn push_after_reply(&mut self, update: SessionUpdate) {
        match &mut self.reply {
            Some(reply) => reply.held.push(update),
            None => self.push(update),
        }
    }

    /// Stops holding back what there is so far.
    pub(super) fn release(&mut self) {
        let held = self.reply.as_mut().map(|reply| mem::take(&mut reply.held));
        held.into_iter().flatten().for_each(|update| self.push(update));
    }

    pub(super) fn leave_message(&mut self) {
        self.speaker = None;
    }

    pub(super) fn user(&mut self, text: String) {
        self.is_broken = true;
        self.words(Speaker::User, &text);
    }

    pub(super) fn paragraph(&mut self, text: &str) {
        self.is_broken = true;
        self.words(Speaker::Agent, text);
        self.is_broken = true;
    }

    pub(super) fn begin_reply(&mut self, is_streamed: bool) {
        self.release();
        (self.reply, self.is_broken) = (Some(Reply { is_streamed, ..Reply::default() }), true);
    }

    /// The deltas so far no longer count.
    pub(super) fn restart_reply(&mut self, is_streamed: bool) {
        if self.reply.is_some() {
            self.begin_reply(is_streamed);
        }
    }

    pub(super) fn stream(&mut self, delta: &ModelDelta) {
        let Some(reply) = self.reply.as_mut().filter(|reply| reply.is_streamed) else { return };
        reply.reasoning += &delta.reasoning;
        reply.text += &delta.text;
        self.words(Speaker::Thought, &delta.reasoning);
        self.words(Speaker::Agent, &delta.text);
    }

    pub(super) fn end_reply(&mut self, parts: &[Part]) {
        let Reply { text: streamed, reasoning: thought, held, .. } =
            self.reply.take().unwrap_or_default();
        let text: String = parts.iter().filter_map(Part::as_text).collect();
        let reasoning = parts.iter().filter_map(|part| match &part.kind {
            Some(Kind::Reasoning(reasoning)) => Some(reasoning.as_str()),
            _ => None,
        });
        if let Some(rest) = String::from_iter(reasoning).strip_prefix(&thought) {
            self.words(Speaker::Thought, rest);
        }
        match text.strip_prefix(&streamed) {
            Some(rest) => self.words(Speaker::Agent, rest),
            None if streamed.contains(text.trim()) => {}
            // Deltas were lost in the middle, and what is shown has a hole.
            None => self.paragraph(&text),
        }
        held.into_iter().for_each(|update| self.push(update));
    }

    fn words(&mut self, speaker: Speaker, text: &str) {
        if text.is_empty() {
            return;
        }
        let goes_on = self.speaker.replace(speaker) == Some(speaker);
        let gap = if mem::take(&mut self.is_broken) && goes_on { "\n\n" } else { "" };
        let chunk = ContentChunk::new(format!("{gap}{text}").into());
        self.ready.push(match speaker {
            Speaker::User => SessionUpdate::UserMessageChunk(chunk),
            Speaker::Agent => SessionUpdate::AgentMessageChunk(chunk),
            Speaker::Thought => SessionUpdate::AgentThoughtChunk(chunk),
        });
    }
}
