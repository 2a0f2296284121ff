//! Finding sessions by what was said in them.
//!
//! This index is a file of its own, and reads the logs only when someone searches. So no run writes
//! to it or waits for it.

use std::collections::HashMap;
use std::path::Path;

use rusqlite::{Connection, params};
use stell_proto::SessionId;
use stell_proto::v1::event::Data;
use stell_proto::v1::{Author, Event};

use crate::database::Format;
use crate::{Error, Store};

const FORMAT: Format = Format { version: 1, pragmas: "", schema: SCHEMA };
/// Of a longer prompt or answer, which is mostly a paste, only so much is found.
const MAX_TEXT_BYTES: usize = 64 << 10;

const SCHEMA: &str = "
    CREATE TABLE sessions (
        key INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        -- How much of the log its words reflect.
        length INTEGER NOT NULL
    );
    CREATE VIRTUAL TABLE words USING fts5(
        text, content = '', contentless_delete = 1,
        tokenize = 'porter unicode61 remove_diacritics 2'
    );";

/// The ids of the sessions whose prompts and answers hold every word of `query`. The index at
/// `path` is first brought up to the `lengths` of all logs, which only one caller may do at a time.
pub fn search(
    path: &Path,
    store: &Store,
    lengths: &HashMap<String, u64>,
    query: &str,
) -> Result<Vec<String>, Error> {
    FORMAT.open(path, |mut db| {
        catch_up(&mut db, store, lengths)?;
        Ok(find(&db, query)?)
    })
}

/// Reads each log that has changed since it was indexed, and forgets those that are gone.
fn catch_up(
    db: &mut Connection,
    store: &Store,
    lengths: &HashMap<String, u64>,
) -> Result<(), Error> {
    let batch = db.transaction()?;
    let mut outdated: HashMap<String, (i64, i64)> = batch
        .prepare("SELECT id, key, length FROM sessions")?
        .query_map([], |row| Ok((row.get(0)?, (row.get(1)?, row.get(2)?))))?
        .collect::<Result<_, _>>()?;
    let mut changed = Vec::new();
    for (id, &length) in lengths {
        match outdated.get(id.as_str()) {
            Some(&(_, known)) if known == length as i64 => drop(outdated.remove(id.as_str())),
            _ => changed.extend(id.parse::<SessionId>().ok().map(|id| (id, length))),
        }
    }
    for (key, _) in outdated.values() {
        batch.prepare_cached("DELETE FROM sessions WHERE key = ?")?.execute([key])?;
        batch.prepare_cached("DELETE FROM words WHERE rowid = ?")?.execute([key])?;
    }
    for (id, length) in changed {
        let mut text = String::new();
        let read = store.reader(&id).fold(length, |event| text.extend(said(event).map(spaced)));
        if let Err(error) = read {
            tracing::warn!(%error, "a session is left out of a search");
            continue;
        }
        let mut insert = batch.prepare_cached("INSERT INTO sessions VALUES (NULL, ?, ?)")?;
        let key = insert.insert(params![id.as_str(), length as i64])?;
        let mut insert = batch.prepare_cached("INSERT INTO words (rowid, text) VALUES (?, ?)")?;
        insert.execute(params![key, text])?;
    }
    Ok(batch.commit()?)
}

fn said(event: &Event) -> Option<&str> {
    let text = match event.data.as_ref()? {
        Data::UserMessage(message) if message.author() != Author::Stell => &message.text,
        Data::TurnCompleted(end) => &end.answer,
        _ => return None,
    };
    Some(&text[..text.floor_char_boundary(MAX_TEXT_BYTES)])
}

/// Makes each character of Chinese, Japanese or Korean a word, so that a phrase finds any stretch
/// of them. It leaves nothing that FTS5 would take for syntax within quotes.
fn spaced(text: &str) -> String {
    let mut spaced = String::with_capacity(text.len());
    for c in text.chars().chain([' ']) {
        match c {
            '"' | '\0' => spaced.push(' '),
            '\u{3005}'..='\u{30ff}'
            | '\u{3400}'..='\u{9fff}'
            | '\u{ac00}'..='\u{d7af}'
            | '\u{f900}'..='\u{faff}'
            | '\u{20000}'..='\u{323af}' => spaced.extend([' ', c, ' ']),
            _ => spaced.push(c),
        }
    }
    spaced
}

fn find(db: &Connection, query: &str) -> rusqlite::Result<Vec<String>> {
    let phrases = query.split_whitespace().map(|word| format!("\"{}\" ", spaced(word)));
    // The empty phrase matches nothing alone, and beside others is passed over.
    let phrases: String = phrases.chain(["\"\"".to_owned()]).collect();
    let sql = "SELECT id FROM sessions
        WHERE key IN (SELECT rowid FROM words WHERE words MATCH ?) ORDER BY id";
    db.prepare(sql)?.query_map([phrases], |row| row.get(0))?.collect()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use stell_proto::Home;
    use stell_proto::v1::UserMessage;

    use super::*;

    #[test]
    fn sessions_are_found_by_all_their_words_as_logs_grow_and_go() {
        let home = tempfile::tempdir().unwrap();
        let (store, path) = (Store::new(&Home::at(home.path().into())), home.path().join("s.db"));
        let say = |id: &str, text: &str| {
            let message =
                Data::UserMessage(UserMessage { text: text.into(), ..Default::default() });
            store.open(&id.parse().unwrap(), |_| {}).unwrap().0.append(vec![message]).unwrap();
        };
        let found = |query: &str| {
            let ids = store.ids().unwrap();
            let lengths = ids.iter().map(|id| (id.to_string(), store.length(id))).collect();
            search(&path, &store, &lengths, query).unwrap().concat()
        };
        say("a", "Migrating the café's 数据库");
        say("b", "库存数据");
        for (query, ids) in [
            ("migrate CAFE", "a"),
            ("数据库", "a"),
            ("库", "ab"),
            ("cafe 库存", ""),
            ("\"cafe\0 * (", "a"),
            ("cafe OR 库存", ""),
            (" ", ""),
        ] {
            assert_eq!(found(query), ids, "{query}");
        }

        say("b", "A cafe");
        fs::remove_dir_all(home.path().join("sessions/a")).unwrap();
        assert_eq!(found("cafe"), "b");
        fs::write(&path, "not a database, but long enough to be read").unwrap();
        assert_eq!(found("cafe 库存"), "b");
    }
}
