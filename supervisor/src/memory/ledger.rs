//! What memory must know of a session, as a fold over its events.

use std::collections::{BTreeMap, HashSet};

use stell_proto::v1::event::Data;
use stell_proto::v1::{Author, Event, Purpose};

/// Of a longer message, both ends are kept: a request stands before or after what was pasted.
const MAX_MESSAGE_BYTES: usize = 4000;
const MAX_MESSAGES: usize = 5;

#[derive(Debug, Default)]
pub(crate) struct Ledger {
    /// Every memory that the session has been given.
    pub(super) recalled: HashSet<String>,
    /// How many of them came since the last message.
    pub(super) since_message: usize,
    pub(super) turn: Exchange,
}

/// The last turn, as far as it was between the user and the agent.
#[derive(Clone, Debug, Default)]
pub(super) struct Exchange {
    /// The answer of the turn before, which this one may correct.
    pub(super) earlier_answer: String,
    /// The last few, by their events.
    pub(super) messages: BTreeMap<u64, String>,
    /// Unset until the turn is completed.
    pub(super) answer: Option<String>,
    pub(super) steps: u32,
    pub(super) has_candidate: bool,
    pub(super) started_ms: u64,
    pub(super) duration_ms: u64,
}

impl Exchange {
    pub(super) fn last_message(&self) -> Option<&String> {
        self.messages.values().next_back()
    }

    pub(super) fn said(&self) -> String {
        self.messages.values().map(|text| format!("{text}\n")).collect()
    }
}

impl Ledger {
    pub(crate) fn apply(&mut self, event: &Event) {
        let turn = &mut self.turn;
        match &event.data {
            Some(Data::TurnStarted(_)) => {
                let (earlier_answer, started_ms) =
                    (turn.answer.take().unwrap_or_default(), event.millis());
                *turn = Exchange { earlier_answer, started_ms, ..Exchange::default() };
            }
            Some(Data::UserMessage(message))
                if message.author() != Author::Stell
                    && message.purpose() == Purpose::Unspecified =>
            {
                if turn.messages.len() == MAX_MESSAGES {
                    turn.messages.pop_first();
                }
                turn.messages.insert(event.seq, ends(&message.text));
                self.since_message = 0;
            }
            Some(Data::HookCompleted(hook)) if hook.blocked => {
                turn.messages.remove(&hook.message_seq);
            }
            Some(Data::ModelCompleted(_)) => turn.steps += 1,
            Some(Data::ToolCompleted(call)) if call.tool == super::remember::NAME => {
                turn.has_candidate = true;
            }
            Some(Data::TurnCompleted(end)) => {
                turn.answer = Some(ends(&end.answer));
                turn.duration_ms = event.millis().saturating_sub(turn.started_ms);
            }
            Some(Data::MemoryRecalled(recalled)) => {
                self.recalled.extend(recalled.ids.iter().cloned());
                self.since_message += recalled.ids.len();
            }
            _ => {}
        }
    }
}

fn ends(text: &str) -> String {
    if text.len() <= MAX_MESSAGE_BYTES {
        return text.to_owned();
    }
    let head = &text[..text.floor_char_boundary(MAX_MESSAGE_BYTES / 2)];
    let tail = &text[text.ceil_char_boundary(text.len() - MAX_MESSAGE_BYTES / 2)..];
    // Without the words that were cut, since half a key would not be known for a secret.
    let is_cut = |c: char| c.is_ascii_graphic();
    format!("{}…{}", head.trim_end_matches(is_cut), tail.trim_start_matches(is_cut))
}
