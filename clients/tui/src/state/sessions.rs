//! Opening, following and choosing sessions.

use std::mem;
use std::path::Path;

use stell_connection::Update;
use stell_proto::v1::event::Data;
use stell_proto::v1::{Event, Session, TurnFailure};

use super::App;
use super::conversation::{Entry, Tree};
use super::exchange::{Effect, Job, Outcome};
use super::menu::{Action, Kind, Menu, Row};
use crate::units;

/// Of a session's past, only this many items are printed. The reader has them all.
const REPLAYED_ITEMS: usize = 120;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Link {
    /// The first message will make a session.
    None,
    /// Its past is being read.
    Loading(String),
    Live(String),
    /// Its events have stopped coming. The next message tries again.
    Lost(String),
}

impl Link {
    pub(crate) fn session(&self) -> Option<&str> {
        match self {
            Self::None => None,
            Self::Loading(id) | Self::Live(id) | Self::Lost(id) => Some(id),
        }
    }
}

impl App {
    /// Leaves the session that is shown for another, or for none.
    pub(super) fn open(&mut self, session: Option<String>) {
        if self.outbox.is_sending() {
            return self.flash("A message is on its way. Try again in a moment.");
        }
        if let Some(old) = self.link.session().map(str::to_owned) {
            if self.is_running() {
                self.note(Entry::quiet(format!("The run goes on. /resume {old} returns to it.")));
            }
            self.start(Job::Close(old));
            self.effects.push(Effect::Unfollow);
        }
        self.finish_items();
        (self.tree, self.printed, self.link) = (Tree::new(), 0, Link::None);
        self.outage = None;
        self.pages.clear();
        self.overrides = self.picks.clone();
        self.is_returning = session.is_some();
        self.count_inbox();
        match session {
            Some(session) => self.attach(session),
            None => self.greet(),
        }
    }

    /// A fork has had no turn of its own, and goes on as its origin would have.
    pub(super) fn open_fork(&mut self, session: String) {
        let overrides = self.overrides.clone();
        self.open(Some(session));
        self.overrides = overrides;
    }

    fn greet(&mut self) {
        self.note(self.banner());
        self.finish_items();
        self.read_branch();
    }

    fn banner(&self) -> Entry {
        let host = self.remote.as_ref().map(|host| format!("{host}:")).unwrap_or_default();
        Entry::Banner(host + &self.shown_path(self.directory()))
    }

    pub(crate) fn shown_path(&self, path: &str) -> String {
        match Path::new(path).strip_prefix(&self.home) {
            Ok(rest) if !self.home.is_empty() => Path::new("~").join(rest).display().to_string(),
            _ => path.to_owned(),
        }
    }

    /// A worktree is the agent's, so no git is run in it from here.
    pub(super) fn read_branch(&mut self) {
        match self.link.session().filter(|_| !self.tree.top().created.checkout.is_empty()) {
            Some(session) => self.branch = format!("stell/{session}"),
            None => self.start(Job::ReadBranch(self.directory().to_owned())),
        }
    }

    pub(super) fn attach(&mut self, session: String) {
        self.finish_items();
        let after_seq = self.tree.follow(&session);
        self.link = Link::Loading(session.clone());
        self.effects.push(Effect::Follow { session, after_seq });
    }

    pub(super) fn follow(&mut self, update: Outcome<Update>) {
        match update {
            Ok(Update::Event(event)) => self.apply(&event),
            Ok(Update::Notice(notice)) => self.note(Entry::warning(notice)),
            Ok(Update::CaughtUp) => self.catch_up(),
            Ok(Update::Lost(outage)) => self.outage = Some(outage),
            Ok(Update::Reconnected(_)) => {
                self.tree.catch_up();
                let news = match self.outage.take() {
                    Some(_) => "Connected again.",
                    None => "The supervisor was lost, and another goes on.",
                };
                self.flash(news);
            }
            Err(problem) => {
                self.outage = None;
                self.link = self.link.session().map_or(Link::None, |id| Link::Lost(id.into()));
                self.not_sent(&problem.hint("your next message, or /retry, connects again"));
            }
        }
    }

    fn apply(&mut self, event: &Event) {
        self.tree.apply(event);
        if !matches!(&self.link, Link::Live(top) if *top == event.session) {
            return;
        }
        match &event.data {
            Some(Data::ModeChanged(change)) => self.pick_mode(change.mode()),
            Some(Data::TurnCompleted(_)) => self.notify("stell has finished"),
            Some(Data::TurnFailed(end)) if end.cause() != TurnFailure::Cancelled => {
                self.notify("stell has stopped");
            }
            _ => {}
        }
        if event.data.as_ref().is_some_and(Data::ends_turn) {
            self.glance_at_inbox();
            self.read_branch();
        }
    }

    fn catch_up(&mut self) {
        let Link::Loading(session) = self.link.clone() else { return };
        self.link = Link::Live(session);
        self.tree.catch_up();
        if mem::take(&mut self.is_returning) {
            self.overrides = self.flags.or(&self.tree.top().chosen).or(&self.overrides);
        }
        self.read_branch();
        let items = &self.tree.top().transcript.items;
        let left_out = (items.len() - self.printed).saturating_sub(REPLAYED_ITEMS);
        let mut preface = Tree::new();
        if self.printed == 0 {
            preface.transcript().push(self.banner());
        }
        if left_out > 0 {
            let note = format!("{left_out} earlier steps are not printed. ctrl-o shows them all.");
            preface.transcript().push(Entry::quiet(note));
        }
        self.finished.append(&mut preface.transcript().items);
        self.printed += left_out;
    }

    pub(super) fn choose_session(&mut self, query: &str) {
        let mut menu = Menu::new(Kind::Sessions { found: Vec::new() }, "Resume a session");
        menu.waiting = Some("Reading the list".into());
        self.menu = Some(menu);
        self.start(Job::ListSessions(String::new()));
        self.paste_into_menu(query);
    }

    /// Those of this project come first.
    pub(super) fn list_sessions(&mut self, query: &str, mut sessions: Vec<Session>) {
        let project = |it: &Session| {
            if it.checkout.is_empty() { it.workspace.clone() } else { it.checkout.clone() }
        };
        let is_here = |it: &Session| Path::new(&self.directory).starts_with(project(it));
        sessions.retain(|it| it.parent.is_none() && Some(it.id.as_str()) != self.link.session());
        sessions.retain(|it| it.turn_seq > 0);
        sessions.sort_by_key(|it| !is_here(it));
        let row = |it: &Session| {
            let place = (!is_here(it)).then(|| self.shown_path(&project(it)));
            let facts = [units::age(it.updated, self.now), stell_proto::name_of(it.state())];
            let detail = Vec::from_iter(facts.into_iter().chain(place).chain([it.id.clone()]));
            let title = if it.title.is_empty() { "(untitled)" } else { &it.title };
            Row::new(title, detail.join(" · "), Action::Resume(it.id.clone()))
        };
        let rows = sessions.iter().map(row).collect();
        let Some(menu) = &mut self.menu else { return };
        let Kind::Sessions { found } = &mut menu.kind else { return };
        if query.is_empty() {
            (menu.rows, menu.waiting) = (rows, None);
        } else if query == menu.editor.text() {
            *found = rows;
        }
    }
}
