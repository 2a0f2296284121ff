//! What a scenario's files hold. Anyone may have written them, so nothing in here is a permission.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use stell_proto::v1::{Decider, Mode, Part, SandboxLevel, Stop, TurnFailed, WorkflowCall};

pub(super) const VERSION: u32 = 1;

#[derive(Debug)]
pub(super) struct Recording {
    pub(super) manifest: Manifest,
    /// In the order in which they came, over all agents.
    pub(super) cues: Vec<Cue>,
    pub(super) facts: Vec<Fact>,
    /// The starting files, and what the user changed later.
    pub(super) given: Vec<StoredFile>,
    /// How the files at the end differ from all those.
    pub(super) made: Vec<StoredFile>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Manifest {
    pub(super) version: u32,
    pub(super) title: String,
    pub(super) recorded: String,
    /// The name of the workspace's folder, from which some tools take their own.
    pub(super) workspace: String,
    /// Where in it commands start.
    pub(super) directory: String,
    pub(super) git: bool,
    /// The model's, on which it depends how long a result may be. Zero if it was not known.
    pub(super) window: u32,
    pub(super) agents: u32,
    pub(super) replies: u32,
    pub(super) turns: Vec<Turn>,
}

/// One of the top session's. With no prompt it compacts, or goes on from a failure.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Turn {
    pub(super) prompt: String,
    pub(super) mode: Mode,
    pub(super) sandbox: SandboxLevel,
    pub(super) unattended: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) workflow: Option<WorkflowCall>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) compact: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) verify: String,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) max_steps: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) coordinator: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) best_of: u32,
}

/// Something that came to an agent from outside, in one of its turns. Those count from 1.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Cue {
    pub(super) agent: String,
    pub(super) turn: u32,
    #[serde(flatten)]
    pub(super) kind: CueKind,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum CueKind {
    Reply {
        parts: Vec<Part>,
        stop: Stop,
        #[serde(default)]
        duration_ms: u64,
        /// What the user wrote before the next request.
        #[serde(default, skip_serializing_if = "is_default")]
        heard: Vec<String>,
    },
    /// The turn's end. A request that comes after its last reply gets the failure.
    End {
        #[serde(default, skip_serializing_if = "is_default")]
        failure: Option<TurnFailed>,
    },
    Refusal {
        call_id: String,
        subject: String,
        by: Decider,
        reason: String,
    },
    Answer {
        call_id: String,
        text: String,
    },
}

/// What an event says that should be the same in every run.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Fact {
    pub(super) agent: String,
    pub(super) turn: u32,
    /// Names it within that turn.
    pub(super) key: String,
    #[serde(rename = "type")]
    pub(super) kind: String,
    pub(super) data: Value,
    /// The event's session and `seq`.
    #[serde(skip)]
    pub(super) place: (String, u64),
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct StoredFile {
    /// It is written once this many of the top session's turns have ended.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) after_turn: u32,
    pub(super) path: String,
    pub(super) kind: StoredKind,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) text: String,
    /// In place of `text`, for what is not UTF-8.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) base64: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum StoredKind {
    File,
    Executable,
    Link,
    Removed,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
