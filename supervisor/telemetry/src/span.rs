//! A piece of an agent's work, with its place in a trace.

use std::array;
use std::collections::BTreeMap;

use serde_json::Value;
use sha2::{Digest, Sha256};
use stell_proto::v1::Event;

use crate::key;

pub(crate) type Attributes = BTreeMap<&'static str, Value>;

/// A turn, a request to a model, a tool call or a check.
#[derive(Debug)]
pub struct Span {
    pub(crate) operation: Operation,
    /// The agent, the model or the tool.
    pub(crate) subject: String,
    pub(crate) place: Place,
    pub(crate) parent: Option<Place>,
    /// In milliseconds since 1970.
    pub(crate) start: u64,
    pub(crate) end: u64,
    /// Names, numbers and states: nothing that could quote a prompt or a file.
    pub(crate) attributes: Attributes,
    pub(crate) content: Content,
}

/// All that may quote a prompt or a file. It leaves the machine only with `telemetry.content`.
#[derive(Debug, Default)]
pub(crate) struct Content {
    pub(crate) attributes: Attributes,
    /// Why the span has failed, in words.
    pub(crate) error: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operation {
    Agent,
    Workflow,
    Chat,
    Tool,
    Check,
}

/// Ids follow from the event that opens a span, so every supervisor finds the same ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub(crate) trace: [u8; 16],
    pub(crate) span: [u8; 8],
}

impl Operation {
    fn name(self) -> &'static str {
        match self {
            Self::Agent => "invoke_agent",
            Self::Workflow => "invoke_workflow",
            Self::Chat => "chat",
            Self::Tool => "execute_tool",
            Self::Check => "check",
        }
    }
}

impl Span {
    /// One with no parent begins a trace.
    pub(crate) fn open(operation: Operation, event: &Event, parent: Option<Place>) -> Self {
        let time = event.millis();
        let digest = Sha256::digest(format!("{} {} {time}", event.session, event.seq));
        let trace = parent.map_or_else(|| array::from_fn(|at| digest[8 + at]), |it| it.trace);
        let mut span = Self {
            operation,
            subject: String::new(),
            place: Place { trace, span: array::from_fn(|at| digest[at]) },
            parent,
            start: time,
            end: time,
            attributes: Attributes::new(),
            content: Content::default(),
        };
        span.set(key::CONVERSATION, event.session.as_str());
        // The conventions know no checks.
        if operation != Operation::Check {
            span.set(key::OPERATION, operation.name());
        }
        span
    }

    pub(crate) fn name(&self) -> String {
        format!("{} {}", self.operation.name(), self.subject).trim_end().to_owned()
    }

    pub(crate) fn set(&mut self, key: &'static str, value: impl Into<Value>) {
        self.attributes.insert(key, value.into());
    }

    /// Adds to a count.
    pub(crate) fn add(&mut self, key: &'static str, more: u64) {
        let so_far = self.attributes.get(key).and_then(Value::as_u64).unwrap_or(0);
        self.set(key, so_far.saturating_add(more));
    }

    pub(crate) fn quote(&mut self, key: &'static str, content: impl Into<Value>) {
        self.content.attributes.insert(key, content.into());
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.attributes.contains_key(key::ERROR)
    }

    /// The clock may have been set back meanwhile.
    pub(crate) fn ended(self, time: u64) -> Self {
        Self { end: time.max(self.start), ..self }
    }
}
