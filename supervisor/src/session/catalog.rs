//! Keeping the index of sessions current without ever making a run wait for it.

mod changes;

use std::collections::HashMap;
use std::mem;
use std::path::PathBuf;
use std::sync::Mutex;

use stell_proto::v1::Session;
use stell_proto::{Home, SessionId};
use stell_store::{Error, Index, Store, Summary};
use tokio::task::block_in_place;

use self::changes::Changes;
use crate::lock;

pub(crate) const MAX_PAGE: u32 = 1000;

#[derive(Debug)]
pub(crate) struct Catalog {
    path: PathBuf,
    store: Store,
    /// What the index has yet to hear, with the length of each log.
    news: Mutex<HashMap<SessionId, (Summary, u64)>>,
    /// Opened on first use, and again after an error. It then catches up from the logs.
    index: Mutex<Option<Index>>,
    /// The file of the index of words, which is locked during a search.
    words: Mutex<PathBuf>,
    pub(crate) changes: Changes,
}

impl Catalog {
    pub(crate) fn new(home: &Home, store: Store) -> Self {
        let path = home.path().join("index.db");
        let words = Mutex::new(home.path().join("search.db"));
        Self {
            path,
            store,
            news: Mutex::default(),
            index: Mutex::default(),
            words,
            changes: Changes::default(),
        }
    }

    pub(crate) fn note(&self, id: &SessionId, summary: &Summary, length: u64) {
        lock(&self.news).insert(id.clone(), (summary.clone(), length));
        self.changes.tell(id, Some(&summary.session));
    }

    /// For sessions that the store no longer lists.
    pub(crate) fn forget<'a>(&self, ids: impl Iterator<Item = &'a SessionId>) {
        let ids: Vec<_> = ids.collect();
        // After an error the index is opened anew, and drops them when it catches up.
        let _ = self.query(|index| index.remove(ids.iter().map(|id| id.as_str())));
        ids.into_iter().for_each(|id| self.changes.tell(id, None));
    }

    /// Asks an index that knows of every event so far.
    pub(crate) fn query<T>(
        &self,
        ask: impl FnOnce(&Index) -> Result<T, Error>,
    ) -> Result<T, Error> {
        block_in_place(|| {
            let mut slot = lock(&self.index);
            let news: Vec<_> = mem::take(&mut *lock(&self.news)).into_values().collect();
            let index = match slot.take() {
                Some(mut index) => index.put(&news).map(|()| index)?,
                None => {
                    let mut index = Index::open(&self.path)?;
                    index.catch_up(&self.store).map(|()| index)?
                }
            };
            ask(&index).inspect(|_| *slot = Some(index))
        })
    }

    /// As [`Index::page`]. With a query, only the sessions in which its words were said.
    pub(crate) fn page(
        &self,
        query: &str,
        token: &str,
        size: u32,
    ) -> Result<(Vec<Session>, Option<String>), Error> {
        let search = || {
            block_in_place(|| {
                let path = lock(&self.words);
                stell_store::search(&path, &self.store, &self.query(Index::lengths)?, query)
            })
        };
        let ids = (!query.is_empty()).then(search).transpose()?;
        self.query(|index| index.page_among(ids.as_deref(), token, size))
    }

    pub(crate) fn all(&self) -> Result<Vec<Session>, Error> {
        self.query(|index| Ok(index.page("", u32::MAX)?.0))
    }

    pub(crate) fn flush(&self) {
        if let Err(error) = self.query(|_| Ok(())) {
            tracing::warn!(%error, "the index is behind");
        }
    }
}
