//! Writing a log. No kill takes back an event that has been written, and no power cut one that is synced.

use std::fs::{File, OpenOptions};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use stell_proto::SessionId;
use stell_proto::v1::Event;
use stell_proto::v1::event::Data;

use crate::{Damage, Error, Reader};

/// The one writer of a session's log.
#[derive(Debug)]
pub struct Log {
    session: SessionId,
    path: PathBuf,
    file: File,
    length: u64,
    /// How much of it this writer has synced.
    synced: u64,
    seq: u64,
}

impl Log {
    /// Opens or creates a log, visits its events, and repairs a last line that a crash has torn.
    pub(crate) fn open(
        session: SessionId,
        path: PathBuf,
        mut visit: impl FnMut(&Event),
    ) -> Result<(Self, Vec<Damage>), Error> {
        let mut options = OpenOptions::new();
        let file = options.read(true).write(true).create(true).open(&path);
        let file = file.map_err(Error::io("open", &path))?;
        let mut reader = Reader::new(path.clone());
        let mut damage = reader.fold(u64::MAX, &mut visit)?;
        if mend_tail(&file, reader.offset()).map_err(Error::io("repair", &path))? {
            damage.extend(reader.fold(u64::MAX, &mut visit)?);
        }
        let (length, seq) = (reader.offset(), reader.seq());
        Ok((Self { session, path, file, length, synced: length, seq }, damage))
    }

    /// How many bytes are whole events. Readers go no further.
    pub fn length(&self) -> u64 {
        self.length
    }

    /// Numbers the events, writes them, and syncs the whole log. A crash may keep only the first few;
    /// an error keeps none.
    pub fn append(&mut self, batch: Vec<Data>) -> Result<Vec<Event>, Error> {
        let (length, seq) = (self.length, self.seq);
        let events = self.append_unsynced(batch)?;
        self.sync().map(|()| events).inspect_err(|_| {
            (self.length, self.seq) = (length, seq);
            let _ = self.file.set_len(length);
        })
    }

    /// Does nothing if all is synced.
    pub fn sync(&mut self) -> Result<(), Error> {
        if self.synced < self.length
            && let Err(error) = self.file.sync_data()
        {
            // Linux gives up on pages that it could not write, unless they are changed again.
            let mut tail = vec![0; (self.length - self.synced) as usize];
            let read = self.file.read_exact_at(&mut tail, self.synced);
            let _ = read.and_then(|()| self.file.write_all_at(&tail, self.synced));
            return Err(Error::io("write", &self.path)(error));
        }
        self.synced = self.length;
        Ok(())
    }

    /// One that starts at the first event.
    pub fn reader(&self) -> Reader {
        Reader::new(self.path.clone())
    }

    /// As `append`, but the sync is left for later.
    pub fn append_unsynced(&mut self, batch: Vec<Data>) -> Result<Vec<Event>, Error> {
        let numbered = (self.seq + 1..).zip(batch);
        let events: Vec<_> =
            numbered.map(|(seq, data)| Event::new(&self.session, seq, data)).collect();
        let mut text = String::new();
        for event in &events {
            text.push_str(&event.to_json());
            text.push('\n');
            #[cfg(debug_assertions)]
            self.crash_if_due(&text);
        }
        if let Err(error) = self.file.write_all_at(text.as_bytes(), self.length) {
            // Should this fail too, the next append starts at the same place.
            let _ = self.file.set_len(self.length);
            return Err(Error::io("write", &self.path)(error));
        }
        self.length += text.len() as u64;
        self.seq += events.len() as u64;
        Ok(events)
    }

    /// Lets tests end a debug build right after its Nth event, even in the middle of a batch.
    #[cfg(debug_assertions)]
    fn crash_if_due(&self, text: &str) {
        use std::sync::atomic::{AtomicU64, Ordering};

        static EVENTS: AtomicU64 = AtomicU64::new(1);
        let count = EVENTS.fetch_add(1, Ordering::Relaxed).to_string();
        if std::env::var("STELL_CRASH_AFTER_EVENT").is_ok_and(|due| due == count) {
            let _ = self.file.write_all_at(text.as_bytes(), self.length);
            std::process::exit(137);
        }
    }
}

/// Deals with what follows the last line break, and says whether that made a new line.
fn mend_tail(file: &File, whole: u64) -> io::Result<bool> {
    let length = file.metadata()?.len();
    if length == whole {
        return Ok(false);
    }
    let mut tail = vec![0; usize::try_from(length - whole).map_err(io::Error::other)?];
    file.read_exact_at(&mut tail, whole)?;
    let lacks_only_its_break = serde_json::from_slice::<serde::de::IgnoredAny>(&tail).is_ok();
    if lacks_only_its_break {
        file.write_all_at(b"\n", length)?;
    } else {
        file.set_len(whole)?;
    }
    Ok(lacks_only_its_break)
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use stell_proto::v1::UserMessage;

    use super::*;

    fn message(text: &str) -> Data {
        Data::UserMessage(UserMessage { text: text.into(), ..Default::default() })
    }

    fn open(path: &Path) -> Result<(Log, Vec<Event>, Vec<Damage>), Error> {
        let mut events = Vec::new();
        let visit = |event: &Event| events.push(event.clone());
        let (log, damage) = Log::open("abc".parse().unwrap(), path.into(), visit)?;
        Ok((log, events, damage))
    }

    fn written(texts: &[impl AsRef<str>]) -> (tempfile::TempPath, Vec<Event>) {
        let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
        let batch = texts.iter().map(|text| message(text.as_ref())).collect();
        let events = open(&path).unwrap().0.append(batch).unwrap();
        (path, events)
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 8,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn a_log_cut_at_any_byte_keeps_what_is_whole(texts in prop::collection::vec("(?s).{0,9}", 1..4)) {
            let (path, events) = written(&texts);
            let bytes = fs::read(&path).unwrap();
            for cut in 0..=bytes.len() {
                fs::write(&path, &bytes[..cut]).unwrap();
                let whole = bytes.iter().take(cut + 1).filter(|&&byte| byte == b'\n').count();
                let mut expected = events[..whole].to_vec();
                expected.extend(open(&path).unwrap().0.append(vec![message("next")]).unwrap());

                let (_, found, damage) = open(&path).unwrap();
                prop_assert_eq!(found.last().unwrap().seq, whole as u64 + 1);
                prop_assert_eq!((found, damage), (expected, vec![]));
            }
        }
    }

    #[test]
    fn an_unsynced_event_is_read_at_once_and_synced_with_the_next() {
        let (path, mut events) = written(&["one"]);
        let mut log = open(&path).unwrap().0;
        events.extend(log.append_unsynced(vec![message("two")]).unwrap());
        assert!(log.synced < log.length());
        assert_eq!(open(&path).unwrap().1, events);
        assert_eq!(log.append(vec![message("three")]).unwrap()[0].seq, 3);
        assert_eq!(log.synced, fs::metadata(&path).unwrap().len());
    }

    #[test]
    fn damage_in_the_middle_is_reported_and_the_rest_is_kept() {
        let (path, events) = written(&["one", "two", "three"]);
        let text = fs::read_to_string(&path).unwrap();
        let second = text.lines().nth(1).unwrap();
        let retyped = second.replace("user.message", "user.massage");
        let first = text.lines().next().unwrap();
        for replacement in ["\0\0\0", &second[..20], &retyped, first, "{}", ""] {
            let damaged = text.replace(second, replacement);
            fs::write(&path, &damaged).unwrap();
            let (mut log, found, damage) = open(&path).unwrap();
            assert_eq!(found, [events[0].clone(), events[2].clone()]);
            assert_eq!(damage.len(), 1, "{replacement:?}");
            assert_eq!(log.append(vec![message("four")]).unwrap()[0].seq, 4);
            assert!(fs::read_to_string(&path).unwrap().starts_with(&damaged));
        }
    }

    #[test]
    fn a_log_from_a_newer_stell_is_refused_untouched() {
        let (path, _) = written(&["one"]);
        let text = fs::read_to_string(&path).unwrap() + "{\"v\":2,\"seq\":\"new\"}\n{\"torn";
        fs::write(&path, &text).unwrap();
        assert!(matches!(open(&path), Err(Error::Newer { version: 2, .. })));
        assert_eq!(fs::read_to_string(&path).unwrap(), text);
    }
}
