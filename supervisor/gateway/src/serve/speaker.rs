//! A reply as a row of pieces, each of which opens, grows and closes. Every format tells it so.

use std::mem;

use rand::distr::{Alphanumeric, SampleString};
use serde::Serialize;
use stell_proto::v1::part::Kind;
use stell_proto::v1::{Part, ToolCall};

use super::envelope;
use super::refusal::Refusal;
use crate::{Progress, Reply, wire};

const ID_LENGTH: usize = 24;
/// The seals of text in the Responses API. No format has a place for any other.
const PHASES: [&str; 2] = ["commentary", "final_answer"];

/// One format's words for a reply.
pub(super) trait Voice: Send {
    /// Adds the events that a stream has for this moment.
    fn tell(&mut self, head: &Head, moment: Moment<'_>, events: &mut Events);

    /// The body, for a caller that wants no stream.
    fn whole(&self, head: &Head, pieces: &[Piece], reply: &Reply) -> String;
}

/// What a reply says of itself.
pub(super) struct Head {
    pub(super) id: String,
    /// In seconds since 1970.
    pub(super) created: u64,
    pub(super) model: String,
}

pub(super) enum Piece {
    /// The envelope of a call comes in one of these too, right before the call.
    Reasoning {
        text: String,
        envelope: Option<String>,
    },
    Text {
        text: String,
        phase: Option<&'static str>,
    },
    /// It is whole when it opens.
    Call(ToolCall),
}

/// A piece comes with its index.
pub(super) enum Moment<'a> {
    Begin,
    Open(u64, &'a Piece),
    /// The piece already ends in this text.
    More(u64, &'a Piece, &'a str),
    Close(u64, &'a Piece),
    /// Nothing has come for a while, and the caller should not give up.
    Silence,
    End(&'a [Piece], &'a Reply),
    Failure(&'a Refusal),
}

/// Server-sent events that are yet to be sent.
#[derive(Default)]
pub(super) struct Events(String);

impl Events {
    pub(super) fn line(&mut self, line: &str) {
        self.0.extend([line, "\n\n"]);
    }

    pub(super) fn unnamed(&mut self, data: &impl Serialize) {
        self.0.push_str("data: ");
        self.line(&wire::write(data));
    }

    pub(super) fn named(&mut self, name: &str, data: &impl Serialize) {
        self.0.extend(["event: ", name, "\n"]);
        self.unnamed(data);
    }
}

pub(super) struct Speaker {
    mouth: Mouth,
    pieces: Vec<Piece>,
    /// Whether the last piece can still grow.
    is_open: bool,
    /// The sealed parts that have been told.
    told: Vec<Part>,
}

struct Mouth {
    voice: Box<dyn Voice>,
    head: Head,
    /// None for a caller that wants no stream.
    events: Option<Events>,
    has_begun: bool,
}

impl Mouth {
    fn tell(&mut self, moment: Moment<'_>) {
        let Some(events) = &mut self.events else { return };
        if !mem::replace(&mut self.has_begun, true) {
            self.voice.tell(&self.head, Moment::Begin, events);
        }
        self.voice.tell(&self.head, moment, events);
    }
}

impl Speaker {
    pub(super) fn new(voice: Box<dyn Voice>, is_streamed: bool) -> Self {
        let id = Alphanumeric.sample_string(&mut rand::rng(), ID_LENGTH);
        let created = stell_proto::millis(stell_proto::now()) / 1000;
        let (head, events) =
            (Head { id, created, model: String::new() }, is_streamed.then(Events::default));
        let mouth = Mouth { voice, head, events, has_begun: false };
        Self { mouth, pieces: Vec::new(), is_open: false, told: Vec::new() }
    }

    /// Whether a stream has any event yet.
    pub(super) fn has_begun(&self) -> bool {
        self.mouth.has_begun
    }

    /// The events since this was last asked.
    pub(super) fn take(&mut self) -> String {
        self.mouth.events.as_mut().map(|events| mem::take(&mut events.0)).unwrap_or_default()
    }

    pub(super) fn tell(&mut self, moment: Moment<'_>) {
        self.mouth.tell(moment);
    }

    pub(super) fn hear(&mut self, model: &str, progress: Progress) {
        model.clone_into(&mut self.mouth.head.model);
        match progress {
            Progress::Text(more) => self.grow(&more, Piece::text()),
            Progress::Reasoning(more) => self.grow(&more, Piece::reasoning()),
            Progress::Sealed(part) => self.seal(part),
            Progress::Call(call) => self.call(call),
            Progress::Waiting { .. } => {}
        }
    }

    /// Ends a stream.
    pub(super) fn end(&mut self, reply: &Reply) {
        self.catch_up(reply);
        self.mouth.tell(Moment::End(&self.pieces, reply));
    }

    pub(super) fn whole(mut self, reply: &Reply) -> String {
        self.catch_up(reply);
        self.mouth.voice.whole(&self.mouth.head, &self.pieces, reply)
    }

    /// Adds what came only with the reply.
    fn catch_up(&mut self, reply: &Reply) {
        self.mouth.head.model.clone_from(&reply.model);
        let count = |is_one: fn(&Piece) -> bool| self.pieces.iter().filter(|it| is_one(it)).count();
        let has_text = count(|piece| matches!(piece, Piece::Text { .. })) > 0;
        let has_reasoning = count(|piece| matches!(piece, Piece::Reasoning { .. })) > 0;
        let mut announced = count(Piece::is_call);
        // Callers take the last piece for the answer. No provider needs the seals of a reply without
        // calls, so one that is late is not worth a piece after the text.
        let is_over = has_text && reply.parts.iter().all(|part| part.as_call().is_none());
        for part in reply.parts.iter().filter(|_| !is_over) {
            match &part.kind {
                Some(Kind::Text(_)) if has_text => continue,
                Some(Kind::Text(text)) => self.grow(text, Piece::text()),
                Some(Kind::Reasoning(text)) if !has_reasoning => {
                    self.grow(text, Piece::reasoning())
                }
                _ => {}
            }
            if part.opaque.is_some() && !self.told.contains(part) {
                self.seal(part.clone());
            }
            match part.as_call() {
                Some(_) if announced > 0 => announced -= 1,
                Some(call) => self.call(call.clone()),
                None => {}
            }
        }
        self.close();
    }

    /// `blank` is the piece to open, unless one of its kind is open.
    fn grow(&mut self, more: &str, blank: Piece) {
        if more.is_empty() {
            return;
        }
        self.keep_open(blank);
        let index = self.pieces.len() as u64 - 1;
        let Some(piece) = self.pieces.last_mut() else { return };
        if let Piece::Reasoning { text, .. } | Piece::Text { text, .. } = &mut *piece {
            text.push_str(more);
        }
        self.mouth.tell(Moment::More(index, piece, more));
    }

    fn seal(&mut self, part: Part) {
        if part.as_text().is_some() {
            let seal = part.opaque.as_ref().map(|seal| seal.data.as_str());
            let known = PHASES.into_iter().find(|&phase| seal == Some(phase));
            if let Some(Piece::Text { phase, .. }) = self.pieces.last_mut()
                && self.is_open
                && known.is_some()
            {
                *phase = known;
                self.close();
            }
            return;
        }
        // Of a call, the id is enough to find it again.
        let call =
            part.as_call().map(|call| ToolCall { id: call.id.clone(), ..Default::default() });
        let kind = call.map(Kind::Call).or_else(|| part.kind.clone());
        self.keep_open(Piece::reasoning());
        if let Some(Piece::Reasoning { envelope, .. }) = self.pieces.last_mut() {
            *envelope = Some(envelope::pack(&Part { kind, opaque: part.opaque.clone() }));
        }
        self.close();
        self.told.push(part);
    }

    fn call(&mut self, call: ToolCall) {
        self.keep_open(Piece::Call(call));
        self.close();
    }

    fn keep_open(&mut self, piece: Piece) {
        let open = self.pieces.last().filter(|_| self.is_open);
        if open.map(mem::discriminant) != Some(mem::discriminant(&piece)) {
            self.close();
            self.mouth.tell(Moment::Open(self.pieces.len() as u64, &piece));
            self.pieces.push(piece);
            self.is_open = true;
        }
    }

    fn close(&mut self) {
        if mem::take(&mut self.is_open)
            && let Some((last, earlier)) = self.pieces.split_last()
        {
            self.mouth.tell(Moment::Close(earlier.len() as u64, last));
        }
    }
}

impl Piece {
    fn text() -> Self {
        Self::Text { text: String::new(), phase: None }
    }

    fn reasoning() -> Self {
        Self::Reasoning { text: String::new(), envelope: None }
    }

    pub(super) fn is_call(&self) -> bool {
        matches!(self, Self::Call(_))
    }
}
