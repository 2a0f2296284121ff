//! Making and reading events and messages.

use std::ops::AddAssign;
use std::time::SystemTime;

use prost_types::Timestamp;
use serde::Serialize;

use crate::SessionId;
use crate::v1::event::Data;
use crate::v1::part::Kind;
use crate::v1::{Event, Part, Session, SessionState, ToolCall, Usage};

/// The `v` of the events that this build writes, and the highest that it reads.
pub const LOG_VERSION: u32 = 1;

/// The present moment, to the millisecond that the JSON form keeps.
pub fn now() -> Timestamp {
    let Timestamp { seconds, nanos } = SystemTime::now().into();
    Timestamp { seconds, nanos: nanos - nanos % 1_000_000 }
}

/// Milliseconds since 1970.
pub fn millis(time: Timestamp) -> u64 {
    u64::try_from(time.seconds * 1000 + i64::from(time.nanos) / 1_000_000).unwrap_or(0)
}

/// The name that a value of one of the public enums has in JSON.
pub fn name_of(value: impl Serialize) -> String {
    match serde_json::to_value(value) {
        Ok(serde_json::Value::String(name)) => name,
        _ => String::new(),
    }
}

impl Event {
    /// An event that happens now. A delta has the `seq` zero.
    pub fn new(session: &SessionId, seq: u64, data: Data) -> Self {
        let session = session.to_string();
        Self { v: LOG_VERSION, seq, time: Some(now()), session, data: Some(data) }
    }

    /// Its time, in milliseconds since 1970.
    pub fn millis(&self) -> u64 {
        millis(self.time.unwrap_or_default())
    }

    /// One line of JSON, without its line break.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("an event has only string keys and a valid time")
    }
}

impl Data {
    pub fn ends_turn(&self) -> bool {
        matches!(self, Self::TurnCompleted(_) | Self::TurnFailed(_))
    }
}

impl Session {
    /// Whether its last turn has no end yet.
    pub fn is_active(&self) -> bool {
        matches!(self.state(), SessionState::Running | SessionState::Waiting)
    }
}

impl From<Kind> for Part {
    fn from(kind: Kind) -> Self {
        Self { kind: Some(kind), opaque: None }
    }
}

impl Part {
    pub fn as_text(&self) -> Option<&str> {
        match &self.kind {
            Some(Kind::Text(text)) => Some(text),
            _ => None,
        }
    }

    pub fn as_call(&self) -> Option<&ToolCall> {
        match &self.kind {
            Some(Kind::Call(call)) => Some(call),
            _ => None,
        }
    }
}

impl Usage {
    pub fn total_tokens(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        // The figures come from a server, which may say anything.
        let add = |sum: &mut u64, more: u64| *sum = sum.saturating_add(more);
        add(&mut self.input_tokens, other.input_tokens);
        add(&mut self.output_tokens, other.output_tokens);
        add(&mut self.cache_read_tokens, other.cache_read_tokens);
        add(&mut self.cache_write_tokens, other.cache_write_tokens);
        add(&mut self.reasoning_tokens, other.reasoning_tokens);
    }
}

impl crate::v1::TurnStarted {
    /// Whether a model leads the turn. One that has none is only its tasks.
    pub fn has_leader(&self) -> bool {
        self.tasks == 0 && self.wiki.is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::v1::{ModelCompleted, ModelDelta, ModelToolCallRequested, Stop};

    fn event(seq: u64, data: Data) -> Event {
        let time = "2026-12-25T10:00:00.120Z".parse().ok();
        Event { time, ..Event::new(&"abc".parse().unwrap(), seq, data) }
    }

    #[test]
    fn an_event_has_the_documented_json_form_and_reads_back() {
        let parts = vec![Kind::Text("Hi".into()).into()];
        let stop = Stop::Truncated.into();
        let reply = ModelCompleted { parts, stop, ..Default::default() };
        let event = event(7, Data::ModelCompleted(reply));
        let json = r#"{"v":1,"seq":7,"time":"2026-12-25T10:00:00.120Z","session":"abc","type":"model.completed","data":{"model":"","parts":[{"text":"Hi"}],"stop":"truncated","duration_ms":0,"cost":null}}"#;
        assert_eq!(event.to_json(), json);
        assert_eq!(serde_json::from_str::<Event>(json).unwrap(), event);
    }

    #[test]
    fn only_the_first_underscore_of_a_type_becomes_a_dot() {
        let event = event(1, Data::ModelToolCallRequested(ModelToolCallRequested::default()));
        assert!(event.to_json().contains(r#""type":"model.tool_call_requested""#));
    }

    #[test]
    fn a_delta_has_no_seq() {
        assert!(!event(0, Data::ModelDelta(ModelDelta::default())).to_json().contains("seq"));
    }
}
