//! Finding sessions. Each is in memory at most once, and only while something uses it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

use stell_proto::{Problem, SessionId};
use stell_store::Store;
use tokio::sync::{broadcast, watch};
use tokio::task::block_in_place;

use super::catalog::Catalog;
use super::{Session, State};
use crate::lock;
use crate::words::some_of;

/// How far a watcher may fall behind before it loses deltas.
const FEED_LENGTH: usize = 1024;

/// Locked while the log is read, which holds up no other session.
type Slot = Arc<Mutex<Weak<Session>>>;

#[derive(Debug)]
pub(crate) struct Sessions {
    store: Store,
    catalog: Arc<Catalog>,
    slots: Mutex<HashMap<SessionId, Slot>>,
}

impl Sessions {
    pub(crate) fn new(store: Store, catalog: Arc<Catalog>) -> Self {
        Self { store, catalog, slots: Mutex::default() }
    }

    pub(crate) fn new_id(&self) -> SessionId {
        let ids = std::iter::repeat_with(|| SessionId::from_random(rand::random()));
        ids.into_iter().find(|id| !self.store.folder(id).exists()).expect("there is no last id")
    }

    /// The session with this id, or the only one whose id starts so.
    pub(crate) fn find(&self, prefix: &str) -> Result<Arc<Session>, Problem> {
        let id: SessionId = prefix.parse()?;
        if self.store.length(&id) > 0 && !self.store.is_hidden(&id) {
            return self.open(&id, None);
        }
        let mut ids = self.store.ids_starting_with(prefix)?;
        ids.retain(|id| self.store.length(id) > 0);
        match &ids[..] {
            [] => Err(Problem::unknown_session(prefix)),
            [id] => self.open(id, None),
            _ => Err(Problem::invalid(format!("{prefix:?} could be {}", some_of(&ids, 5)))
                .hint("give more of the id")),
        }
    }

    /// Opens a session, or an empty log for a new one. Only a new one needs to be told its parent.
    pub(crate) fn open(
        &self,
        id: &SessionId,
        parent: Option<&Arc<Session>>,
    ) -> Result<Arc<Session>, Problem> {
        let slot = self.slot(id);
        block_in_place(|| {
            let mut slot = lock(&slot);
            if let Some(session) = slot.upgrade() {
                return Ok(session);
            }
            let mut state = State::default();
            let (log, _) = self.store.open(id, |event| state.apply(event))?;
            let parent = parent.cloned().or_else(|| self.find(&state.created.parent).ok());
            let feed = parent.as_ref().map(|parent| parent.feed.clone());
            let session = Arc::new(Session {
                id: id.clone(),
                length: watch::Sender::new(log.length()),
                journal: Mutex::new((log, state)),
                late_sync: Default::default(),
                feed: feed.unwrap_or_else(|| broadcast::Sender::new(FEED_LENGTH)),
                occupant: watch::Sender::new(None),
                catalog: self.catalog.clone(),
                parent,
            });
            *slot = Arc::downgrade(&session);
            Ok(session)
        })
    }

    fn slot(&self, id: &SessionId) -> Slot {
        let mut slots = lock(&self.slots);
        if slots.len() == slots.capacity() {
            slots.retain(|_, slot| Arc::strong_count(slot) > 1 || lock(slot).strong_count() > 0);
        }
        slots.entry(id.clone()).or_default().clone()
    }

    /// How much of a log may be read, without loading its session.
    pub(crate) fn length(&self, id: &SessionId) -> u64 {
        let slot = self.slot(id);
        let loaded = lock(&slot);
        loaded.upgrade().map_or_else(|| self.store.length(id), |session| *session.length.borrow())
    }

    /// A session and, depth first, those that the last turn of each has started.
    pub(crate) fn family(&self, session: &Arc<Session>) -> Vec<Arc<Session>> {
        let children = session.read(|state| state.turn.children.clone());
        let children = children.iter().filter_map(|child| self.find(child).ok());
        std::iter::once(session.clone())
            .chain(children.flat_map(|child| self.family(&child)))
            .collect()
    }

    /// A session and, depth first, all that were ever started under it.
    pub(crate) fn descendants(&self, session: &Arc<Session>) -> Vec<Arc<Session>> {
        let children = session.read(|state| state.children.clone());
        let children = children.iter().filter_map(|(child, _)| self.find(child).ok());
        std::iter::once(session.clone())
            .chain(children.flat_map(|child| self.descendants(&child)))
            .collect()
    }

    /// As `find`, and also one that was deleted and is kept for its forks.
    fn find_origin(&self, id: &str) -> Result<Arc<Session>, Problem> {
        match id.parse()? {
            exact if self.store.length(&exact) > 0 => self.open(&exact, None),
            _ => Err(Problem::unknown_session(id)),
        }
    }

    /// The sessions that this one is a fork of, oldest first, each with its last event that counts.
    pub(crate) fn origins(&self, session: &Session) -> Result<Vec<(Arc<Session>, u64)>, Problem> {
        let (mut origins, mut created) = (Vec::new(), session.created());
        while !created.forked_from.is_empty() {
            let origin = self.find_origin(&created.forked_from).map_err(|problem| {
                Problem::failed(format!(
                    "session {} is a fork, and {}",
                    session.id, problem.message
                ))
            })?;
            let last = created.forked_seq;
            created = origin.created();
            origins.insert(0, (origin, last));
        }
        Ok(origins)
    }

    /// The sessions that are being worked on.
    pub(crate) fn occupied(&self) -> Vec<Arc<Session>> {
        let slots: Vec<_> = lock(&self.slots).values().cloned().collect();
        let loaded = slots.iter().filter_map(|slot| lock(slot).upgrade());
        loaded.filter(|session| session.occupant().is_some()).collect()
    }
}
