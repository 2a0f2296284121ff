//! The stored schedules, or goals: a file for each, which changes before anyone hears of the change.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use stell_proto::{Home, Problem};
use stell_timetable::{Id, Kind, Record};
use tokio::sync::watch;
use tokio::task::block_in_place;
use tokio_util::sync::CancellationToken;
use tonic::Code;

use crate::lock;
use crate::setup::Variables;
use crate::words::{shorten, some_of};

const MAX_ENTRIES: usize = 100;

#[derive(Debug)]
pub(crate) struct Shelf<T> {
    folder: PathBuf,
    entries: Mutex<BTreeMap<Id, Arc<Entry<T>>>>,
    /// About the files that were left as they are.
    warnings: Mutex<Vec<String>>,
    changes: watch::Sender<()>,
}

#[derive(Debug)]
pub(super) struct Entry<T> {
    pub(super) id: Id,
    /// Those that clients have lent it. They are never stored.
    pub(super) secrets: Mutex<Variables>,
    /// It is removed, or the supervisor stops.
    pub(super) ended: CancellationToken,
    /// Locked for a change. `None` once it is removed.
    file: Mutex<Option<PathBuf>>,
    record: watch::Sender<Record<T>>,
    shelfs_changes: watch::Sender<()>,
}

impl<T: Kind> Shelf<T> {
    pub(super) fn new(home: &Home) -> Self {
        Self {
            folder: home.path().join(format!("{}s", T::NOUN)),
            entries: Mutex::default(),
            warnings: Mutex::default(),
            changes: watch::Sender::new(()),
        }
    }

    pub(super) fn load(&self, stopping: &CancellationToken) -> Vec<Arc<Entry<T>>> {
        let warn = |path: &Path, why: String| {
            tracing::warn!(path = %path.display(), why, "a {} is left out", T::NOUN);
            lock(&self.warnings).push(format!("cannot read {}: {why}", path.display()));
        };
        let listing = fs::read_dir(&self.folder).inspect_err(|error| {
            if error.kind() != ErrorKind::NotFound {
                warn(&self.folder, error.to_string());
            }
        });
        for file in listing.into_iter().flatten().flatten() {
            let Some(id) = file.file_name().to_str().and_then(Id::of_file) else { continue };
            let bytes = fs::read(file.path()).map_err(Problem::failed);
            match bytes.and_then(|bytes| Record::decode(&bytes)) {
                Ok(record) => {
                    let entry = self.entry(id.clone(), record, stopping);
                    lock(&self.entries).insert(id, entry);
                }
                Err(problem) => warn(&file.path(), problem.message),
            }
        }
        self.all()
    }

    fn entry(&self, id: Id, record: Record<T>, stopping: &CancellationToken) -> Arc<Entry<T>> {
        Arc::new(Entry {
            file: Mutex::new(Some(self.folder.join(id.file()))),
            id,
            secrets: Mutex::default(),
            ended: stopping.child_token(),
            record: watch::Sender::new(record),
            shelfs_changes: self.changes.clone(),
        })
    }

    pub(super) fn add(
        &self,
        record: Record<T>,
        secrets: Variables,
        stopping: &CancellationToken,
    ) -> Result<Arc<Entry<T>>, Problem> {
        block_in_place(|| {
            let (mut entries, noun) = (lock(&self.entries), T::NOUN);
            if entries.len() >= MAX_ENTRIES {
                return Err(Problem::limit(format!("there are {MAX_ENTRIES} {noun}s already"))
                    .hint(format!("`stell {noun} remove` makes room")));
            }
            let mut ids = std::iter::repeat_with(|| Id::from_random(rand::random()));
            let id = ids.find(|id| !self.folder.join(id.file()).exists());
            let id = id.expect("there is no last id");
            write(&self.folder.join(id.file()), &record)?;
            let entry = self.entry(id.clone(), record, stopping);
            *lock(&entry.secrets) = secrets;
            entries.insert(id, entry.clone());
            self.changes.send_replace(());
            Ok(entry)
        })
    }

    pub(super) fn remove(&self, entry: &Entry<T>) -> Result<(), Problem> {
        block_in_place(|| {
            let mut file = lock(&entry.file);
            let path = file.as_ref().ok_or_else(|| unknown::<T>(entry.id.as_str()))?;
            match fs::remove_file(path).and_then(|()| sync_folder(path)) {
                Err(error) if error.kind() != ErrorKind::NotFound => {
                    return Err(Problem::failed(format!(
                        "cannot remove {}: {error}",
                        path.display()
                    )));
                }
                _ => *file = None,
            }
            entry.ended.cancel();
            lock(&self.entries).remove(&entry.id);
            self.changes.send_replace(());
            Ok(())
        })
    }

    /// The only one whose id starts so.
    pub(super) fn find(&self, prefix: &str) -> Result<Arc<Entry<T>>, Problem> {
        let mut found = self.all();
        found.retain(|entry| !prefix.is_empty() && entry.id.as_str().starts_with(prefix));
        match &found[..] {
            [] => Err(unknown::<T>(prefix)),
            [entry] => Ok(entry.clone()),
            _ => {
                let ids = some_of(found.iter().map(|entry| &entry.id), 5);
                Err(Problem::invalid(format!("{prefix:?} could be {ids}"))
                    .hint("give more of the id"))
            }
        }
    }

    /// Oldest first.
    pub(super) fn all(&self) -> Vec<Arc<Entry<T>>> {
        let mut all: Vec<_> = lock(&self.entries).values().cloned().collect();
        all.sort_by_cached_key(|entry| entry.read(|record| record.created));
        all
    }

    pub(crate) fn warnings(&self) -> Vec<String> {
        lock(&self.warnings).clone()
    }

    pub(crate) fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }
}

impl<T: Kind> Entry<T> {
    pub(super) fn read<R>(&self, look: impl FnOnce(&Record<T>) -> R) -> R {
        look(&self.record.borrow())
    }

    pub(super) fn record(&self) -> Record<T> {
        self.read(Record::clone)
    }

    /// Stores what `change` makes of the record, if that is anything new.
    pub(super) fn update<R>(&self, change: impl FnOnce(&mut Record<T>) -> R) -> Result<R, Problem> {
        block_in_place(|| {
            let file = lock(&self.file);
            let path = file.as_ref().ok_or_else(|| unknown::<T>(self.id.as_str()))?;
            let mut record = self.record();
            let result = change(&mut record);
            if self.read(|old| *old != record) {
                write(path, &record)?;
                self.record.send_replace(record);
                self.shelfs_changes.send_replace(());
            }
            Ok(result)
        })
    }

    pub(super) fn changes(&self) -> watch::Receiver<Record<T>> {
        self.record.subscribe()
    }

    /// Returns once `holds` does, or else once the entry has ended.
    pub(super) async fn until(&self, holds: impl Fn(&Record<T>) -> bool) {
        let mut changes = self.changes();
        while !self.read(&holds) && !self.ended.is_cancelled() {
            self.ended.run_until_cancelled(changes.changed()).await;
        }
    }
}

fn write<T: Kind>(path: &Path, record: &Record<T>) -> Result<(), Problem> {
    stell_store::replace_file(path, &record.encode()?)?;
    sync_folder(path)
        .map_err(|error| Problem::failed(format!("cannot sync {}: {error}", path.display())))
}

/// After a power cut the old file would be back, and would start a run a second time.
fn sync_folder(file: &Path) -> io::Result<()> {
    File::open(file.with_file_name(""))?.sync_all()
}

fn unknown<T: Kind>(id: &str) -> Problem {
    Problem::new(Code::NotFound, format!("there is no {} {:?}", T::NOUN, shorten(id, 80)))
        .hint(format!("`stell {} list` lists them", T::NOUN))
}
