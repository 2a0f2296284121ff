//! A session in memory: the one writer of its log, and the state folded from that log.
//!
//! Appending is synchronous, so no cancelled future can leave an event half logged.

mod board;
mod call;
pub(crate) mod catalog;
mod intake;
mod registry;
mod state;
mod sync;
pub(crate) mod tail;
mod turn;
mod work;

use std::iter;
use std::sync::{Arc, Mutex, MutexGuard};

use stell_proto::v1::event::Data;
use stell_proto::v1::{self, Event, SessionCreated, SessionWarning};
use stell_proto::{Problem, SessionId};
use stell_store::{Error, Log};
use stell_workspace::Location;
use tokio::sync::{broadcast, watch};
use tokio::task::block_in_place;
use tokio_util::sync::CancellationToken;

pub(crate) use self::board::{Board, LEAD, Mail, Merge, Stage, Task};
pub(crate) use self::call::{Call, INTERRUPTED};
use self::catalog::Catalog;
pub(crate) use self::intake::Prompt;
pub(crate) use self::registry::Sessions;
pub(crate) use self::state::{State, Writing};
use self::sync::LateSync;
pub(crate) use self::turn::Spent;
pub(crate) use self::work::Work;
use crate::lock;
use crate::paths::project_root;

#[derive(Debug)]
pub(crate) struct Session {
    pub(crate) id: SessionId,
    pub(crate) parent: Option<Arc<Session>>,
    journal: Mutex<(Log, State)>,
    late_sync: LateSync,
    /// How much of the log has been written.
    length: watch::Sender<u64>,
    /// Shared by a top session and all under it.
    feed: broadcast::Sender<News>,
    /// Cancels whatever is at work on the session.
    occupant: watch::Sender<Option<CancellationToken>>,
    catalog: Arc<Catalog>,
}

/// What live watchers are told. Numbered events they read from the log, so they may miss any of it.
#[derive(Clone, Debug)]
pub(crate) enum News {
    Grew {
        session: SessionId,
        length: u64,
    },
    Delta {
        session: SessionId,
        after_seq: u64,
        event: Arc<Event>,
    },
    /// A turn cannot go on, and not even that can be logged.
    Stalled(Problem),
}

/// The sole right to run a session's turn or to undo one.
#[derive(Debug)]
pub(crate) struct Occupation(Arc<Session>);

impl Session {
    /// An append holds it through its sync, so that no read is older than what the file shows.
    fn journal(&self) -> MutexGuard<'_, (Log, State)> {
        self.journal.try_lock().unwrap_or_else(|_| block_in_place(|| lock(&self.journal)))
    }

    pub(crate) fn read<T>(&self, look: impl FnOnce(&State) -> T) -> T {
        look(&self.journal().1)
    }

    pub(crate) fn created(&self) -> SessionCreated {
        self.read(|state| state.created.clone())
    }

    pub(crate) fn summary(&self) -> v1::Session {
        let summary = self.read(|state| state.summary.session.clone());
        v1::Session { id: self.id.to_string(), ..summary }
    }

    /// The user's files, on which this session and those around it work, if only through copies.
    pub(crate) fn checkout(self: &Arc<Self>) -> Location {
        let SessionCreated { checkout, workspace, .. } = self.top().created();
        Location::at(project_root(&checkout, &workspace).as_ref())
    }

    pub(crate) fn seq(&self) -> u64 {
        self.read(|state| state.summary.session.seq)
    }

    /// This session, and then those above it.
    pub(crate) fn lineage(self: &Arc<Self>) -> impl Iterator<Item = &Arc<Self>> {
        iter::successors(Some(self), |session| session.parent.as_ref())
    }

    pub(crate) fn top(self: &Arc<Self>) -> &Arc<Self> {
        self.lineage().last().unwrap_or(self)
    }

    /// Refuses a subagent. The hint is `advice`, followed by "the session above it" and its id.
    pub(crate) fn require_top(self: &Arc<Self>, advice: &str) -> Result<(), Problem> {
        if self.parent.is_some() {
            return Err(Problem::invalid(format!("session {} is a subagent", self.id))
                .hint(format!("{advice} the session above it, {}", self.top().id)));
        }
        Ok(())
    }

    pub(crate) fn append(&self, batch: impl IntoIterator<Item = Data>) -> Result<(), Problem> {
        self.append_with(|_| batch.into_iter().collect()).map(drop)
    }

    /// Appends what `decide` makes of the state, with nothing in between. Says if that was anything.
    pub(crate) fn append_with(
        &self,
        decide: impl FnOnce(&State) -> Vec<Data>,
    ) -> Result<bool, Problem> {
        self.write(decide, |log, batch| block_in_place(|| log.append(batch)))
    }

    /// As `append_with`, but does not wait for the disk. That is for a step's record of what has
    /// happened. Whatever acts on that must first append, which syncs this too, or call `sync`.
    pub(crate) fn note_with(
        &self,
        decide: impl FnOnce(&State) -> Vec<Data>,
    ) -> Result<(), Problem> {
        // The page cache takes it sooner than a thread is handed over.
        let write = |log: &mut Log, batch| {
            log.append_unsynced(batch).inspect(|_| self.late_sync.arrange(log))
        };
        self.write(decide, write).map(drop)
    }

    pub(crate) fn sync(&self) -> Result<(), Problem> {
        Ok(block_in_place(|| lock(&self.journal).0.sync())?)
    }

    fn write(
        &self,
        decide: impl FnOnce(&State) -> Vec<Data>,
        write: impl FnOnce(&mut Log, Vec<Data>) -> Result<Vec<Event>, Error>,
    ) -> Result<bool, Problem> {
        let (log, state) = &mut *self.journal();
        if state.is_deleted {
            return Err(Problem::unknown_session(self.id.as_str()));
        }
        let batch = decide(state);
        if batch.is_empty() {
            return Ok(false);
        }
        write(log, batch)?.iter().for_each(|event| state.apply(event));
        self.catalog.note(&self.id, &state.summary, log.length());
        self.length.send_replace(log.length());
        self.tell(News::Grew { session: self.id.clone(), length: log.length() });
        Ok(true)
    }

    /// For one that is deleted: it takes no more events, and its watchers are sent away.
    pub(crate) fn seal(&self) {
        lock(&self.journal).1.is_deleted = true;
        self.tell(News::Stalled(Problem::unknown_session(self.id.as_str())));
    }

    /// Logs a warning, unless this turn has had the same one.
    pub(crate) fn warn(&self, message: String) -> Result<(), Problem> {
        let is_new = |state: &State| !state.turn.warnings.contains(&message);
        let warning = || Data::SessionWarning(SessionWarning { message: message.clone() });
        self.append_with(|state| is_new(state).then(warning).into_iter().collect()).map(drop)
    }

    /// Shows a delta to live watchers.
    pub(crate) fn show(&self, delta: Data) {
        let event = Arc::new(Event::new(&self.id, 0, delta));
        self.tell(News::Delta { session: self.id.clone(), after_seq: self.seq(), event });
    }

    pub(crate) fn tell(&self, news: News) {
        let _ = self.feed.send(news);
    }

    pub(crate) fn news(&self) -> broadcast::Receiver<News> {
        self.feed.subscribe()
    }

    pub(crate) fn length(&self) -> watch::Receiver<u64> {
        self.length.subscribe()
    }

    pub(crate) async fn wait_for<T>(&self, look: impl Fn(&State) -> Option<T>) -> T {
        let mut length = self.length();
        loop {
            if let Some(found) = self.read(&look) {
                return found;
            }
            let _ = length.changed().await;
        }
    }

    /// `None` if something else is at work on the session.
    pub(crate) fn occupy(self: &Arc<Self>, cancel: &CancellationToken) -> Option<Occupation> {
        let taken = self.occupant.send_if_modified(|occupant| {
            let is_vacant = occupant.is_none();
            occupant.get_or_insert_with(|| cancel.clone());
            is_vacant
        });
        taken.then(|| Occupation(self.clone()))
    }

    /// Waits for any other occupant to leave. `None` while a turn is open.
    pub(crate) async fn occupy_if_idle(
        self: &Arc<Self>,
        cancel: &CancellationToken,
    ) -> Option<Occupation> {
        loop {
            match self.occupy(cancel) {
                _ if self.read(State::is_active) => return None,
                Some(occupation) => return Some(occupation),
                None => self.vacated().await,
            }
        }
    }

    /// As `occupy_if_idle`, where an open turn is an error.
    pub(crate) async fn occupy_between_turns(
        self: &Arc<Self>,
        cancel: &CancellationToken,
    ) -> Result<Occupation, Problem> {
        self.occupy_if_idle(cancel).await.ok_or_else(|| {
            Problem::failed(format!("session {} is in the middle of a turn", self.id))
                .hint(format!("wait for it, or run `stell cancel {}`", self.id))
        })
    }

    pub(crate) fn occupant(&self) -> Option<CancellationToken> {
        self.occupant.borrow().clone()
    }

    /// Returns once the present occupant has left, even if another has come since.
    pub(crate) async fn vacated(&self) {
        let mut occupant = self.occupant.subscribe();
        if occupant.borrow_and_update().is_some() {
            let _ = occupant.changed().await;
        }
    }
}

impl Drop for Occupation {
    fn drop(&mut self) {
        self.0.occupant.send_replace(None);
    }
}
