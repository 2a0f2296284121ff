//! The SQLite index of one shelf. It holds nothing that cannot be had again from the files.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rusqlite::types::Type;
use rusqlite::{
    Connection, Error, OptionalExtension, Params, Result, Row, Transaction, ffi, params,
};

use crate::Kind;
use crate::folder::Stamp;

/// An index of any other version is thrown away and rebuilt.
const VERSION: u32 = 1;

const SCHEMA: &str = "
    CREATE TABLE shelf (stamp TEXT, count INTEGER NOT NULL, length INTEGER NOT NULL);
    INSERT INTO shelf VALUES (NULL, 0, 0);
    -- Also those that are no memories.
    CREATE TABLE files (file TEXT PRIMARY KEY, stamp TEXT, warning TEXT) WITHOUT ROWID;
    CREATE TABLE memories (
        key INTEGER PRIMARY KEY AUTOINCREMENT,
        file TEXT NOT NULL UNIQUE,
        kind TEXT NOT NULL,
        updated INTEGER NOT NULL,
        -- In terms.
        length INTEGER NOT NULL,
        summary TEXT NOT NULL,
        text TEXT NOT NULL,
        -- Whether consolidation has looked at it.
        examined INTEGER NOT NULL DEFAULT 0
    );
    CREATE TABLE vectors (key INTEGER PRIMARY KEY, model TEXT NOT NULL, vector BLOB NOT NULL);
    CREATE VIRTUAL TABLE words USING fts5(
        terms, content = '', contentless_delete = 1,
        tokenize = 'porter unicode61 remove_diacritics 2'
    );
    CREATE TRIGGER forget AFTER DELETE ON memories BEGIN
        DELETE FROM words WHERE rowid = old.key;
        DELETE FROM vectors WHERE key = old.key;
    END;";

/// Names one wording of one memory, within its index.
pub(crate) type Key = i64;

#[derive(Debug)]
pub(crate) struct Index(Connection);

/// A memory as the index has it.
#[derive(Debug)]
pub(crate) struct Entry {
    pub(crate) file: String,
    pub(crate) kind: Kind,
    pub(crate) updated: SystemTime,
    pub(crate) length: u32,
    pub(crate) summary: String,
    pub(crate) text: String,
}

/// The shelf as it was when all its files were last looked at.
#[derive(Debug)]
pub(crate) struct Totals {
    pub(crate) stamp: Stamp,
    pub(crate) count: u32,
    pub(crate) length: u32,
}

impl Index {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let db = Connection::open(path)?;
        db.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA journal_mode = WAL;")?;
        match db.pragma_query_value(None, "user_version", |row| row.get(0))? {
            0 => db.execute_batch(&format!(
                "BEGIN; {SCHEMA} PRAGMA user_version = {VERSION}; COMMIT;"
            ))?,
            VERSION => {}
            other => {
                let why = format!("it has version {other}, not {VERSION}");
                return Err(Error::SqliteFailure(ffi::Error::new(ffi::SQLITE_SCHEMA), Some(why)));
            }
        }
        Ok(Self(db))
    }

    pub(crate) fn discard(path: &Path) {
        for suffix in ["db", "db-wal", "db-shm"] {
            let _ = fs::remove_file(path.with_extension(suffix));
        }
    }

    /// Until it is committed, all writes belong to it.
    pub(crate) fn batch(&self) -> Result<Transaction<'_>> {
        self.0.unchecked_transaction()
    }

    fn run(&self, sql: &str, values: impl Params) -> Result<usize> {
        self.0.prepare_cached(sql)?.execute(values)
    }

    fn rows<T, C: FromIterator<T>>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl FnMut(&Row<'_>) -> Result<T>,
    ) -> Result<C> {
        self.0.prepare_cached(sql)?.query_map(values, read)?.collect()
    }

    pub(crate) fn totals(&self) -> Result<Totals> {
        self.0.prepare_cached("SELECT stamp, count, length FROM shelf")?.query_row([], |row| {
            Ok(Totals { stamp: row.get(0)?, count: row.get(1)?, length: row.get(2)? })
        })
    }

    pub(crate) fn set_totals(&self, stamp: &Stamp) -> Result<()> {
        let sql = "UPDATE shelf SET stamp = ?,
            (count, length) = (SELECT count(*), coalesce(sum(length), 0) FROM memories)";
        self.run(sql, [stamp]).map(drop)
    }

    pub(crate) fn stamps(&self) -> Result<BTreeMap<String, Stamp>> {
        self.rows("SELECT file, stamp FROM files", [], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    pub(crate) fn stamp_of(&self, file: &str) -> Result<Stamp> {
        let mut query = self.0.prepare_cached("SELECT stamp FROM files WHERE file = ?")?;
        Ok(query.query_row([file], |row| row.get(0)).optional()?.flatten())
    }

    pub(crate) fn warnings(&self) -> Result<Vec<(String, String)>> {
        let sql = "SELECT file, warning FROM files WHERE warning IS NOT NULL";
        self.rows(sql, [], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    pub(crate) fn put_file(&self, file: &str, stamp: &Stamp, warning: Option<&str>) -> Result<()> {
        self.run("REPLACE INTO files VALUES (?, ?, ?)", params![file, stamp, warning]).map(drop)
    }

    pub(crate) fn remove_file(&self, file: &str) -> Result<()> {
        self.run("DELETE FROM files WHERE file = ?", [file])?;
        self.remove(file)
    }

    pub(crate) fn remove(&self, file: &str) -> Result<()> {
        self.run("DELETE FROM memories WHERE file = ?", [file]).map(drop)
    }

    /// A memory whose words are as they were keeps its key, and so its vector.
    pub(crate) fn put(&self, entry: &Entry, terms: &str) -> Result<()> {
        let Entry { file, kind, updated, length, summary, text } = entry;
        let updated = updated.duration_since(UNIX_EPOCH).map_or(0, |age| age.as_millis() as i64);
        let values = params![file, kind.name(), updated, length, summary, text];
        let refresh = "UPDATE memories SET kind = ?2, updated = ?3
            WHERE file = ?1 AND length = ?4 AND summary = ?5 AND text = ?6";
        if self.run(refresh, values)? == 0 {
            // A statement that may write to `words` makes FTS5 flush, so a rebuild runs none.
            if self.of_file(file)?.is_some() {
                self.remove(file)?;
            }
            self.run("INSERT INTO memories VALUES (NULL, ?, ?, ?, ?, ?, ?, 0)", values)?;
            let key = self.0.last_insert_rowid();
            self.run("INSERT INTO words (rowid, terms) VALUES (?, ?)", params![key, terms])?;
        }
        Ok(())
    }

    fn entries(&self, rest: &str, values: impl Params) -> Result<Vec<(Key, Entry)>> {
        let sql =
            format!("SELECT key, file, kind, updated, length, summary, text FROM memories {rest}");
        self.rows(&sql, values, |row| {
            let entry = Entry {
                file: row.get(1)?,
                kind: Kind::named(&row.get::<_, String>(2)?)
                    .ok_or_else(|| Error::InvalidColumnType(2, "kind".into(), Type::Text))?,
                updated: UNIX_EPOCH + Duration::from_millis(row.get::<_, i64>(3)?.unsigned_abs()),
                length: row.get(4)?,
                summary: row.get(5)?,
                text: row.get(6)?,
            };
            Ok((row.get(0)?, entry))
        })
    }

    pub(crate) fn all(&self) -> Result<Vec<(Key, Entry)>> {
        self.entries("ORDER BY file", [])
    }

    pub(crate) fn get(&self, key: Key) -> Result<Option<Entry>> {
        Ok(self.entries("WHERE key = ?", [key])?.pop().map(|(_, entry)| entry))
    }

    pub(crate) fn of_file(&self, file: &str) -> Result<Option<Entry>> {
        Ok(self.entries("WHERE file = ?", [file])?.pop().map(|(_, entry)| entry))
    }

    pub(crate) fn saying(&self, text: &str) -> Result<Option<Entry>> {
        Ok(self.entries("WHERE text = ? LIMIT 1", [text])?.pop().map(|(_, entry)| entry))
    }

    /// The memories that hold a term, which is made of letters and digits.
    pub(crate) fn holding(&self, term: &str, limit: u32) -> Result<Vec<Key>> {
        let sql = "SELECT rowid FROM words WHERE words MATCH ? LIMIT ?";
        self.rows(sql, params![format!("\"{term}\""), limit], |row| row.get(0))
    }

    pub(crate) fn unexamined(&self, limit: u32) -> Result<Vec<(Key, Entry)>> {
        self.entries("WHERE NOT examined ORDER BY updated DESC, key LIMIT ?", [limit])
    }

    pub(crate) fn set_examined(&self, file: &str, text: &str) -> Result<()> {
        let sql = "UPDATE memories SET examined = 1 WHERE file = ? AND text = ?";
        self.run(sql, [file, text]).map(drop)
    }

    pub(crate) fn unembedded(&self, model: &str, limit: u32) -> Result<Vec<(Key, Entry)>> {
        let rest = "WHERE key NOT IN (SELECT key FROM vectors WHERE model = ?) LIMIT ?";
        self.entries(rest, params![model, limit])
    }

    /// Does nothing if the memory has another text by now.
    pub(crate) fn put_vector(&self, file: &str, text: &str, model: &str, of: &[u8]) -> Result<()> {
        let sql = "REPLACE INTO vectors SELECT key, ?, ? FROM memories WHERE file = ? AND text = ?";
        self.run(sql, params![model, of, file, text]).map(drop)
    }

    /// What `measure` makes of each of a model's vectors.
    pub(crate) fn vectors<T>(
        &self,
        model: &str,
        measure: impl Fn(&[u8]) -> T,
    ) -> Result<Vec<(Key, T)>> {
        self.rows("SELECT key, vector FROM vectors WHERE model = ?", [model], |row| {
            Ok((row.get(0)?, measure(row.get_ref(1)?.as_blob()?)))
        })
    }
}
