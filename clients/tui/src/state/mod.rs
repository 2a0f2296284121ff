//! The whole state of the interface, as a fold over [`Input`]. It does nothing but ask for effects.

pub(crate) mod asking;
pub(crate) mod commands;
pub(crate) mod conversation;
pub(crate) mod exchange;
mod inbox;
pub(crate) mod input;
mod keys;
pub(crate) mod menu;
mod outbox;
pub(crate) mod pages;
mod replies;
mod restore;
pub(crate) mod scroll;
mod sessions;
mod setup;
mod unattended;

use std::mem;
use std::time::{Duration, SystemTime};

use stell_proto::v1::{Mode, Overrides};

use self::asking::Asking;
use self::conversation::{Entry, Item, Tree};
use self::exchange::{Effect, Focus, Input, Job, Size};
use self::inbox::Inbox;
use self::input::{Composer, Sources};
use self::menu::Menu;
use self::outbox::Outbox;
use self::pages::Page;
pub(crate) use self::sessions::Link;
use self::setup::Setup;
use crate::{Opening, units};

const FLASH: Duration = Duration::from_millis(2500);
/// Where the terminal says nothing of its focus, a user who has not typed for this long is away.
const AWAY: Duration = Duration::from_secs(10);

#[derive(Debug)]
pub(crate) struct App {
    pub(crate) now: SystemTime,
    pub(crate) size: Size,
    /// For the next turn of this session.
    pub(crate) overrides: Overrides,
    pub(crate) setup: Setup,
    pub(crate) branch: String,
    pub(crate) link: Link,
    pub(crate) tree: Tree,
    pub(crate) composer: Composer,
    pub(crate) outbox: Outbox,
    pub(crate) asking: Option<Asking>,
    /// It takes the place of the composer.
    pub(crate) menu: Option<Menu>,
    /// The last one fills the screen.
    pub(crate) pages: Vec<Page>,
    /// A passing word in the status line, and when it came.
    pub(crate) flash: Option<(String, SystemTime)>,
    /// Where stell was started.
    directory: String,
    /// The user's home on the supervisor's machine, which paths are shown from.
    pub(crate) home: String,
    /// The host of a supervisor on another machine.
    pub(crate) remote: Option<String>,
    /// What the status line says while that is out of reach.
    pub(crate) outage: Option<String>,
    /// See [`crate::Launch::aim`].
    aim: fn(&str) -> String,
    in_worktree: bool,
    /// Those of the command line that the user has not replaced. They outrank a session's past.
    flags: Overrides,
    /// The flags and what the user has picked since, with nothing that came from a session's past.
    picks: Overrides,
    /// The session that is being read is one that the user has come back to.
    is_returning: bool,
    sources: Sources,
    inbox: Inbox,
    focus: Focus,
    last_key: SystemTime,
    /// How many of the top agent's items have left for the scrollback.
    printed: usize,
    finished: Vec<Item>,
    effects: Vec<Effect>,
}

/// What an [`App`] starts with.
pub(crate) struct Start {
    pub(crate) directory: String,
    pub(crate) home: String,
    pub(crate) remote: Option<String>,
    pub(crate) aim: fn(&str) -> String,
    pub(crate) overrides: Overrides,
    pub(crate) opening: Opening,
    pub(crate) size: Size,
}

impl App {
    pub(crate) fn new(start: Start, now: SystemTime) -> Self {
        let Start { directory, home, remote, aim, overrides, opening, size } = start;
        let mut app = Self {
            now,
            size,
            flags: overrides.clone(),
            picks: overrides.clone(),
            is_returning: false,
            overrides,
            setup: Setup::default(),
            branch: String::new(),
            link: Link::None,
            tree: Tree::new(),
            composer: Composer::default(),
            outbox: Outbox::default(),
            asking: None,
            menu: None,
            pages: Vec::new(),
            flash: None,
            directory,
            home,
            remote,
            outage: None,
            aim,
            in_worktree: opening == Opening::NewInWorktree,
            sources: Sources { commands: commands::own(), files: Vec::new() },
            inbox: Inbox::default(),
            focus: Focus::Unknown,
            last_key: now,
            printed: 0,
            finished: Vec::new(),
            effects: Vec::new(),
        };
        app.start(Job::Survey(app.overrides.clone()));
        app.start(Job::ReadHistory);
        app.open(match opening {
            Opening::Existing(session) => Some(session),
            Opening::New | Opening::NewInWorktree => None,
        });
        app
    }

    pub(crate) fn update(&mut self, input: Input, now: SystemTime) {
        self.now = now;
        self.flash.take_if(|(_, since)| units::between(*since, now) > FLASH);
        match input {
            Input::Key(key) => {
                self.key(key);
                self.last_key = now;
            }
            Input::Paste(text) => {
                self.paste(&text);
                self.last_key = now;
            }
            Input::Resize(size) => {
                self.size = size;
                self.disarm_if_out_of_sight();
            }
            Input::Focus(focus) => {
                self.focus = focus;
                if focus == Focus::Here {
                    self.glance_at_inbox();
                }
            }
            Input::Tick => self.arm(),
            Input::Update(update) => self.follow(update),
            Input::Heard(heard) => self.hear(heard),
        }
        self.offer_trust();
        self.dispatch();
        self.track_question();
    }

    pub(crate) fn take_effects(&mut self) -> Vec<Effect> {
        mem::take(&mut self.effects)
    }

    /// What is to go into the scrollback. While a page is open there is no scrollback to take it.
    pub(crate) fn take_finished(&mut self) -> Vec<Item> {
        if !self.pages.is_empty() {
            return Vec::new();
        }
        if !matches!(self.link, Link::Loading(_)) {
            self.finish_items();
        }
        mem::take(&mut self.finished)
    }

    fn finish_items(&mut self) {
        let items = &self.tree.top().transcript.items;
        self.finished.extend_from_slice(&items[self.printed..]);
        self.printed = items.len();
    }

    /// Whether the screen changes by itself. If not, nothing wakes the process.
    pub(crate) fn is_animated(&self) -> bool {
        self.is_running()
            || self.outbox.is_busy()
            || self.flash.is_some()
            || self.menu.as_ref().is_some_and(|menu| menu.waiting.is_some())
    }

    pub(crate) fn is_running(&self) -> bool {
        matches!(self.link, Link::Live(_)) && self.tree.is_active()
    }

    /// That of the running turn, or else of the next.
    pub(crate) fn mode(&self) -> Mode {
        match self.overrides.mode() {
            Mode::Unspecified if self.is_running() => self.tree.top().mode,
            Mode::Unspecified => self.setup.mode,
            chosen => chosen,
        }
    }

    /// That of the next turn.
    pub(crate) fn model(&self) -> &str {
        if self.overrides.model.is_empty() { &self.setup.model } else { &self.overrides.model }
    }

    /// Where the session's commands start.
    fn directory(&self) -> &str {
        let own = &self.tree.top().created.directory;
        if own.is_empty() { &self.directory } else { own }
    }

    fn start(&mut self, job: Job) {
        self.effects.push(Effect::Job(job));
    }

    fn note(&mut self, mut entry: Entry) {
        if let Entry::Note(_, text) = &mut entry {
            *text = (self.aim)(text);
        }
        self.tree.transcript().push(entry);
    }

    fn flash(&mut self, text: impl Into<String>) {
        self.flash = Some((text.into(), self.now));
    }

    fn notify(&mut self, text: &'static str) {
        let is_away = match self.focus {
            Focus::Here => false,
            Focus::Elsewhere => true,
            Focus::Unknown => units::between(self.last_key, self.now) > AWAY,
        };
        self.effects.extend(is_away.then_some(Effect::Notify(text)));
    }
}
