//! An interface that is fed by hand, on a clock that moves only when it is told to.

use std::collections::HashMap;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use stell_connection::Update;
use stell_proto::v1::{Event, ReviewTrustResponse, Setting, ShowSettingsResponse};

use crate::Opening;
use crate::state::exchange::{Effect, Heard, Input, Job, Size};
use crate::state::input::Key;
use crate::state::{App, Start};
use crate::view::{self, Line, Lines};

pub(super) const TOP: &str = "3f9c2a71b0de";

pub(super) struct Scene {
    pub(super) app: App,
    now: SystemTime,
    seqs: HashMap<String, u64>,
    scrollback: Lines,
}

pub(super) fn setting(key: &str, value: &str) -> Setting {
    Setting { key: key.into(), value: format!("{value:?}"), ..Default::default() }
}

impl Scene {
    /// At 80 by 24, before the settings are known.
    pub(super) fn starting(opening: Opening) -> Self {
        let now = SystemTime::UNIX_EPOCH + Duration::from_secs(1_800_000_000);
        let start = Start {
            directory: "/home/user/shop".into(),
            home: "/home/user".into(),
            remote: None,
            aim: str::to_owned,
            overrides: Default::default(),
            opening,
            size: Size { width: 80, height: 24 },
        };
        Self { app: App::new(start, now), now, seqs: HashMap::new(), scrollback: Vec::new() }
    }

    /// With no session yet.
    pub(super) fn new() -> Self {
        let mut scene = Self::starting(Opening::New);
        scene.survey("local/coder", Default::default());
        scene.jobs();
        scene
    }

    /// In the first turn of a session.
    pub(super) fn running() -> Self {
        let mut scene = Self::new();
        scene.hear(Heard::Created(TOP.into()));
        scene.feed(Input::Update(Ok(Update::CaughtUp)));
        scene.top("session.created", json!({ "title": "Mend it", "workspace": "/home/user/shop" }));
        scene.top("turn.started", json!({ "model": "local/coder", "mode": "auto" }));
        scene.top("user.message", json!({ "text": "Mend it", "author": "user" }));
        scene.top("worker.started", json!({ "tier": "full" }));
        scene.top("context.built", json!({ "size": { "total": 9000, "window": 32000 } }));
        scene.jobs();
        scene
    }

    pub(super) fn survey(&mut self, model: &str, review: ReviewTrustResponse) {
        let settings = [("model", model), ("mode", "auto"), ("sandbox.level", "workspace")];
        let settings = settings.map(|(key, value)| setting(key, value)).into();
        let settings = ShowSettingsResponse { settings, ..Default::default() };
        self.hear(Heard::Surveyed { settings, review, warning: None });
        self.hear(Heard::Branch("main".into()));
    }

    pub(super) fn feed(&mut self, input: Input) {
        self.app.update(input, self.now);
        let finished = self.app.take_finished();
        self.scrollback.extend(view::scrollback(&finished, self.app.size.width));
    }

    pub(super) fn hear(&mut self, heard: Heard) {
        self.feed(Input::Heard(heard));
    }

    pub(super) fn press(&mut self, keys: &[Key]) {
        keys.iter().for_each(|&key| self.feed(Input::Key(key)));
    }

    pub(super) fn write(&mut self, text: &str) {
        let key = |letter| if letter == '\r' { Key::Enter } else { Key::Char(letter) };
        self.press(&Vec::from_iter(text.chars().map(key)));
    }

    pub(super) fn wait(&mut self, milliseconds: u64) {
        self.now += Duration::from_millis(milliseconds);
        self.feed(Input::Tick);
    }

    pub(super) fn resize(&mut self, width: usize, height: usize) {
        self.feed(Input::Resize(Size { width, height }));
    }

    /// An event, as the log has it.
    pub(super) fn event(&mut self, session: &str, kind: &str, data: Value) {
        let json = json!({ "v": 1, "session": session, "type": kind, "data": data });
        let mut event: Event = serde_json::from_value(json).unwrap();
        assert!(event.data.is_some(), "{kind}");
        if !kind.ends_with(".delta") {
            event.seq = *self.seqs.entry(session.into()).and_modify(|seq| *seq += 1).or_insert(1);
        }
        event.time = Some(self.now.into());
        self.feed(Input::Update(Ok(Update::Event(event.into()))));
    }

    pub(super) fn top(&mut self, kind: &str, data: Value) {
        self.event(TOP, kind, data);
    }

    /// A whole reply.
    pub(super) fn say(&mut self, session: &str, text: &str) {
        let usage = json!({ "input_tokens": 9000, "output_tokens": 200 });
        let reply = json!({ "parts": [{ "text": text }], "usage": usage, "cost": 0.012 });
        self.event(session, "model.completed", reply);
    }

    /// A call that is requested. Its id is the name of its tool.
    pub(super) fn request(&mut self, session: &str, tool: &str, summary: &str, arguments: Value) {
        let arguments = arguments.to_string();
        let call =
            json!({ "call_id": tool, "tool": tool, "summary": summary, "arguments": arguments });
        self.event(session, "model.tool_call_requested", call);
    }

    /// A call that has started.
    pub(super) fn call(&mut self, session: &str, tool: &str, summary: &str, arguments: Value) {
        self.request(session, tool, summary, arguments);
        let started = json!({ "call_id": tool, "tool": tool, "summary": summary });
        self.event(session, "tool.started", started);
    }

    pub(super) fn result(&mut self, session: &str, tool: &str, output: &str) {
        let result = json!({ "call_id": tool, "tool": tool, "output": output });
        self.event(session, "tool.completed", result);
    }

    /// A task of the top agent that has started, in a session that is called as it is.
    pub(super) fn subagent(&mut self, task: u32, id: &str) {
        self.top("task.created", json!({ "task": task, "id": id, "prompt": format!("Mend {id}") }));
        self.top("task.started", json!({ "task": task, "child": id }));
        self.event(id, "turn.started", json!({ "model": "local/coder" }));
        self.event(id, "user.message", json!({ "text": format!("Mend {id}"), "author": "agent" }));
        self.event(id, "worker.started", json!({ "tier": "full" }));
    }

    /// Those that were asked for since the last look, but for the upkeep of the history and the count.
    pub(super) fn jobs(&mut self) -> Vec<Job> {
        let job = |effect| match effect {
            Effect::Job(job) if !matches!(job, Job::Remember(_) | Job::CountInbox) => Some(job),
            _ => None,
        };
        self.app.take_effects().into_iter().filter_map(job).collect()
    }

    fn lines(&self) -> Lines {
        let above = if self.app.pages.is_empty() { self.scrollback.clone() } else { Vec::new() };
        [above, view::frame(&self.app).lines].concat()
    }

    /// The scrollback and the live lines, or the page.
    pub(super) fn screen(&self) -> String {
        self.lines().iter().map(|line| line.to_string().trim_end().to_owned() + "\n").collect()
    }

    /// The same, with the name of each colour before its text.
    pub(super) fn coloured(&self) -> String {
        let paint = |line: &Line| {
            let spans = line.spans.iter().map(|span| match span.style.fg {
                Some(colour) => format!("<{colour}>{}</>", span.content),
                None => span.content.to_string(),
            });
            String::from_iter(spans).trim_end().to_owned() + "\n"
        };
        self.lines().iter().map(paint).collect()
    }

    /// At any size the frame fits, and holds nothing that a terminal would obey.
    #[track_caller]
    pub(super) fn assert_fits_any_terminal(&mut self) {
        for (width, height) in [(1, 1), (7, 3), (20, 6), (41, 12), (200, 60), (80, 24)] {
            self.resize(width, height);
            let frame = view::frame(&self.app);
            assert!(frame.lines.len() <= height && frame.cursor.is_none_or(|it| it.0 < height));
            for line in frame.lines.iter().map(Line::to_string) {
                assert!(crate::wrap::columns(&line) <= width, "{line:?} at {width}");
                assert!(!line.contains(char::is_control), "{line:?}");
            }
        }
    }
}
