//! Sessions as they lie on disk. Reading them starts no supervisor.
//!
//! Events are read as plain JSON, as a user's script would, and not with stell's own types.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use super::{World, wait_for};

/// One line of a log, or of `--json`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Event {
    /// `None` for a delta.
    pub(crate) seq: Option<u64>,
    pub(crate) time: String,
    pub(crate) session: String,
    /// Its `type`, such as `tool.completed`.
    pub(crate) kind: String,
    pub(crate) data: Value,
}

impl Event {
    /// Reads each whole line. A last line without its line break is still being written.
    #[track_caller]
    pub(crate) fn parse_lines(text: &str) -> Vec<Self> {
        text.split_inclusive('\n').filter(|line| line.ends_with('\n')).map(Self::parse).collect()
    }

    fn parse(line: &str) -> Self {
        let mut json: Value = serde_json::from_str(line)
            .unwrap_or_else(|error| panic!("not an event ({error}): {line}"));
        let data = json["data"].take();
        let text = |key: &str| json[key].as_str().unwrap_or_else(|| panic!("no {key}: {line}"));
        Self {
            seq: json["seq"].as_u64(),
            time: text("time").into(),
            session: text("session").into(),
            kind: text("type").into(),
            data,
        }
    }

    /// A field of its data that must be a string.
    #[track_caller]
    pub(crate) fn text(&self, field: &str) -> &str {
        self.data[field].as_str().unwrap_or_else(|| panic!("no text in `{field}` of {self:?}"))
    }
}

/// A handle on a session. Each method reads the log afresh.
#[derive(Clone, Debug)]
pub(crate) struct Session {
    pub(crate) id: String,
    /// Its `events.jsonl`.
    pub(crate) log: PathBuf,
}

impl Session {
    pub(crate) fn events(&self) -> Vec<Event> {
        Event::parse_lines(&String::from_utf8_lossy(&fs::read(&self.log).unwrap_or_default()))
    }

    /// Its events of one type.
    pub(crate) fn all(&self, kind: &str) -> Vec<Event> {
        self.events().into_iter().filter(|event| event.kind == kind).collect()
    }

    /// Its one event of a type.
    #[track_caller]
    pub(crate) fn only(&self, kind: &str) -> Event {
        let mut events = self.all(kind);
        assert_eq!(events.len(), 1, "expected one {kind} in {:#?}", self.events());
        events.remove(0)
    }

    /// Waits until it has an event of a type, and gives the first.
    #[track_caller]
    pub(crate) fn wait_for(&self, kind: &str) -> Event {
        wait_for(&format!("{kind} in session {}", self.id), || self.all(kind).into_iter().next())
    }
}

impl World {
    pub(crate) fn session_by_id(&self, id: &str) -> Session {
        Session { id: id.into(), log: self.stell_home.join(format!("sessions/{id}/events.jsonl")) }
    }

    /// Every session, those of subagents too, in no particular order.
    pub(crate) fn sessions(&self) -> Vec<Session> {
        let folders = fs::read_dir(self.stell_home.join("sessions")).into_iter().flatten();
        let ids = folders.map(|folder| folder.unwrap().file_name().into_string().unwrap());
        ids.map(|id| self.session_by_id(&id)).collect()
    }

    /// Waits for the session whose first message is `prompt`.
    #[track_caller]
    pub(crate) fn session(&self, prompt: &str) -> Session {
        let began_so = |session: &Session| {
            session.all("user.message").first().is_some_and(|first| first.text("text") == prompt)
        };
        wait_for(&format!("the session {prompt:?}"), || self.sessions().into_iter().find(began_so))
    }
}
