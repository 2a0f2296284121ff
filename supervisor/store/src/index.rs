//! The SQLite index that lists sessions without reading their logs. It holds nothing of its own.

use std::collections::HashMap;
use std::path::Path;

use rusqlite::{Connection, params};
use stell_proto::SessionId;
use stell_proto::v1::Session;

use crate::database::Format;
use crate::{Error, Store, Summary};

const FORMAT: Format = Format {
    version: 1,
    pragmas: "PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL;",
    schema: SCHEMA,
};

const SCHEMA: &str = "
    CREATE TABLE sessions (
        id TEXT PRIMARY KEY,
        -- The time of creation and the id: the order of a listing, and its page token.
        place TEXT NOT NULL UNIQUE,
        -- How much of the log this row reflects.
        length INTEGER NOT NULL,
        unfinished INTEGER NOT NULL,
        json TEXT NOT NULL
    );";

#[derive(Debug)]
pub struct Index(Connection);

impl Index {
    pub fn open(path: &Path) -> Result<Self, Error> {
        FORMAT.open(path, |db| {
            // It is written without syncs, so a power cut may leave it in any state.
            let check: String = db.pragma_query_value(None, "quick_check", |row| row.get(0))?;
            if check == "ok" { Ok(Self(db)) } else { Err(Error::UnusableIndex(check)) }
        })
    }

    /// Records sessions, each with the length of the log that its summary reflects.
    pub fn put(&mut self, rows: &[(Summary, u64)]) -> Result<(), Error> {
        let batch = self.0.transaction()?;
        for (summary, length) in rows.iter().filter(|(summary, _)| summary.session.seq > 0) {
            let session = &summary.session;
            let json = serde_json::to_string(session).expect("a session has a valid time");
            let unfinished = summary.is_unfinished() && session.parent.is_none();
            batch
                .prepare_cached("INSERT OR REPLACE INTO sessions VALUES (?, ?, ?, ?, ?)")?
                .execute(params![session.id, place(session), *length as i64, unfinished, json])?;
        }
        Ok(batch.commit()?)
    }

    /// Reads each log that has changed since it was indexed, and forgets those that are gone.
    pub fn catch_up(&mut self, store: &Store) -> Result<(), Error> {
        let mut known = self.lengths()?;
        let mut rows = Vec::new();
        for id in store.ids()? {
            let length = store.length(&id);
            if length == 0 || known.remove(id.as_str()) == Some(length) {
                continue;
            }
            let mut summary = Summary::default();
            match store.reader(&id).fold(length, |event| summary.apply(event)) {
                Ok(_) => {
                    summary.session.id = id.to_string();
                    rows.push((summary, length));
                }
                Err(error) => tracing::warn!(%error, "a session is left out of the index"),
            }
        }
        self.remove(known.keys().map(String::as_str))?;
        self.put(&rows)
    }

    pub fn remove<'a>(&self, ids: impl Iterator<Item = &'a str>) -> Result<(), Error> {
        for id in ids {
            self.0.prepare_cached("DELETE FROM sessions WHERE id = ?")?.execute([id])?;
        }
        Ok(())
    }

    /// How much of each session's log it reflects, by id.
    pub fn lengths(&self) -> Result<HashMap<String, u64>, Error> {
        let mut query = self.0.prepare("SELECT id, length FROM sessions")?;
        let rows = query.query_map([], |row| Ok((row.get(0)?, row.get::<_, i64>(1)? as u64)))?;
        let lengths: rusqlite::Result<HashMap<String, u64>> = rows.collect();
        Ok(lengths?)
    }

    /// The sessions that have this id in any field, newest first.
    pub fn mentioning(&self, id: &SessionId) -> Result<Vec<Session>, Error> {
        let sql = "SELECT json FROM sessions WHERE instr(json, ?) ORDER BY place DESC";
        let mut query = self.0.prepare(sql)?;
        let rows: Vec<String> =
            query.query_map([id.as_str()], |row| row.get(0))?.collect::<Result<_, _>>()?;
        Ok(rows.iter().filter_map(|json| serde_json::from_str(json).ok()).collect())
    }

    /// The top sessions that have work to take up.
    pub fn unfinished(&self) -> Result<Vec<SessionId>, Error> {
        let mut query = self.0.prepare("SELECT id FROM sessions WHERE unfinished")?;
        let ids: Vec<String> = query.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
        Ok(ids.iter().filter_map(|id| id.parse().ok()).collect())
    }

    /// Sessions, newest first, and the token of the next page if there may be one.
    pub fn page(&self, token: &str, size: u32) -> Result<(Vec<Session>, Option<String>), Error> {
        self.page_among(None, token, size)
    }

    /// As [`Self::page`], of only those with one of some ids.
    pub fn page_among(
        &self,
        ids: Option<&[String]>,
        token: &str,
        size: u32,
    ) -> Result<(Vec<Session>, Option<String>), Error> {
        let ids = ids.map(|ids| serde_json::Value::from(ids).to_string());
        let token = if token.is_empty() { "~" } else { token };
        let rows: Vec<String> = self
            .0
            .prepare_cached(
                "SELECT json FROM sessions
                WHERE (?1 IS NULL OR id IN (SELECT value FROM json_each(?1))) AND place < ?2
                ORDER BY place DESC LIMIT ?3",
            )?
            .query_map(params![ids, token, size], |row| row.get(0))?
            .collect::<Result<_, _>>()?;
        let sessions: Vec<Session> =
            rows.iter().filter_map(|json| serde_json::from_str(json).ok()).collect();
        let next = sessions.last().filter(|_| rows.len() == size as usize).map(place);
        Ok((sessions, next))
    }
}

fn place(session: &Session) -> String {
    let created = session.created.unwrap_or_default();
    format!("{:012}{:09}-{}", created.seconds, created.nanos, session.id)
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::time::Duration;

    use stell_proto::Home;
    use stell_proto::v1::event::Data;
    use stell_proto::v1::{SessionCreated, SessionState, TurnCompleted, TurnStarted};

    use super::*;

    fn append(store: &Store, id: &str, data: Data) {
        store.open(&id.parse().unwrap(), |_| {}).unwrap().0.append(vec![data]).unwrap();
    }

    fn scratch(ids: &[&str]) -> (tempfile::TempDir, Store) {
        let home = tempfile::tempdir().unwrap();
        let store = Store::new(&Home::at(home.path().into()));
        for id in ids {
            append(&store, id, Data::SessionCreated(SessionCreated::default()));
        }
        (home, store)
    }

    fn caught_up(home: &Path, store: &Store) -> Index {
        let mut index = Index::open(&home.join("index.db")).unwrap();
        index.catch_up(store).unwrap();
        index
    }

    #[test]
    fn an_index_that_is_behind_catches_up() {
        let (home, store) = scratch(&["a", "b"]);
        append(&store, "a", Data::TurnStarted(TurnStarted::default()));
        assert_eq!(caught_up(home.path(), &store).unfinished().unwrap(), ["a".parse().unwrap()]);

        append(&store, "a", Data::TurnCompleted(TurnCompleted::default()));
        fs::remove_dir_all(home.path().join("sessions/b")).unwrap();
        let index = caught_up(home.path(), &store);
        let states: Vec<_> = index.page("", 9).unwrap().0.iter().map(Session::state).collect();
        assert_eq!(states, [SessionState::Completed]);
        assert_eq!(index.unfinished().unwrap(), []);
    }

    #[test]
    fn a_damaged_or_foreign_index_is_rebuilt() {
        let (home, store) = scratch(&["a"]);
        fs::write(home.path().join("index.db"), "not a database, but long enough to be read")
            .unwrap();
        let index = caught_up(home.path(), &store);
        index.0.execute_batch("PRAGMA user_version = 99; DROP TABLE sessions").unwrap();
        drop(index);
        assert_eq!(caught_up(home.path(), &store).page("", 9).unwrap().0.len(), 1);
    }

    #[test]
    fn pages_hold_each_session_once_and_the_newest_first() {
        let (home, store) = scratch(&["a", "b", "c"]);
        let index = caught_up(home.path(), &store);
        let (first, token) = index.page("", 2).unwrap();
        let (second, end) = index.page(&token.unwrap(), 2).unwrap();
        let ids: Vec<_> = first.iter().chain(&second).map(|session| session.id.as_str()).collect();
        assert_eq!((ids, end), (vec!["c", "b", "a"], None));
    }

    #[test]
    fn a_locked_index_is_waited_for() {
        let (home, store) = scratch(&["a"]);
        let mut index = Index::open(&home.path().join("index.db")).unwrap();
        let other = Connection::open(home.path().join("index.db")).unwrap();
        other.execute_batch("BEGIN IMMEDIATE").unwrap();
        std::thread::scope(|scope| {
            let writer = scope.spawn(|| index.catch_up(&store));
            std::thread::sleep(Duration::from_millis(100));
            assert!(!writer.is_finished());
            other.execute_batch("COMMIT").unwrap();
            writer.join().unwrap().unwrap();
        });
        assert_eq!(index.page("", 9).unwrap().0.len(), 1);
    }
}
