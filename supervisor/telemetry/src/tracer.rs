//! The spans of one turn, as a fold over the events of its session.

mod content;
mod request;
#[cfg(test)]
mod tests;
mod turn;

use std::mem;

use stell_proto::SessionId;
use stell_proto::v1::event::Data;
use stell_proto::v1::{Event, SessionCreated};

use self::turn::Turn;
use crate::Span;
use crate::span::Place;

/// It is given a log from its first event, and passes over all but one turn.
#[derive(Debug)]
pub struct Tracer {
    /// The turn is the first that starts after this event.
    after_seq: u64,
    parent: Option<Place>,
    stage: Stage,
}

#[derive(Debug)]
enum Stage {
    Before(Box<SessionCreated>),
    Open(Box<Turn>),
    Done,
}

/// What has come of an event.
#[derive(Debug, Default)]
pub struct Traced {
    /// Those that it has ended.
    pub spans: Vec<Span>,
    /// A subagent that it has started, and the tracer for that one's log.
    pub subagent: Option<(SessionId, Tracer)>,
}

impl Tracer {
    /// For the turn of a top session whose `turn.started` has this `seq`.
    pub fn of_turn(seq: u64) -> Self {
        Self::new(seq.saturating_sub(1), None)
    }

    fn new(after_seq: u64, parent: Option<Place>) -> Self {
        Self { after_seq, parent, stage: Stage::Before(Box::default()) }
    }

    pub fn apply(&mut self, event: &Event) -> Traced {
        let Some(data) = &event.data else { return Traced::default() };
        match (&mut self.stage, data) {
            (Stage::Before(session), Data::SessionCreated(created)) => **session = created.clone(),
            (Stage::Before(session), Data::TurnStarted(started)) if event.seq > self.after_seq => {
                let turn = Turn::new(event, started, session, self.parent);
                self.stage = Stage::Open(Box::new(turn));
            }
            (Stage::Open(turn), _) if !data.ends_turn() => return turn.apply(event, data),
            (Stage::Open(_), _) => {
                if let Stage::Open(turn) = mem::replace(&mut self.stage, Stage::Done) {
                    return Traced { spans: turn.end(event, data), subagent: None };
                }
            }
            _ => {}
        }
        Traced::default()
    }

    /// Whether the turn has ended.
    pub fn is_done(&self) -> bool {
        matches!(self.stage, Stage::Done)
    }
}
