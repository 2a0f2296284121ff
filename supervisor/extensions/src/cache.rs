//! What was made of each file, kept for as long as the file is unchanged.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::Origin;

const MAX_ENTRIES: usize = 20_000;

/// A file's clock ticks coarsely, so one that has just changed may change again under the same time.
const SETTLING_TIME: Duration = Duration::from_millis(50);

/// One serves any number of projects and threads.
#[derive(Debug, Default)]
pub struct Cache(Mutex<Entries>);

type Entries = HashMap<(Origin, TypeId), Entry>;

#[derive(Debug)]
struct Entry {
    stamp: Stamp,
    real: PathBuf,
    value: Box<dyn Any + Send>,
}

#[derive(Debug, PartialEq, Eq)]
struct Stamp {
    device: u64,
    inode: u64,
    length: u64,
    changed: SystemTime,
}

impl Stamp {
    fn of(file: &Metadata) -> Self {
        let changed = Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32);
        let changed = UNIX_EPOCH + changed;
        Self { device: file.dev(), inode: file.ino(), length: file.len(), changed }
    }
}

impl Cache {
    /// The value, and the real path that it was read from.
    pub(crate) fn get<T: Any + Clone>(&self, at: &Origin, file: &Metadata) -> Option<(T, PathBuf)> {
        let entries = self.entries();
        let entry = entries.get(&(at.clone(), TypeId::of::<T>()))?;
        let value = entry.value.downcast_ref::<T>().filter(|_| entry.stamp == Stamp::of(file))?;
        Some((value.clone(), entry.real.clone()))
    }

    pub(crate) fn put<T: Any + Send>(&self, at: &Origin, file: &Metadata, real: PathBuf, value: T) {
        let stamp = Stamp::of(file);
        if !stamp.changed.elapsed().is_ok_and(|age| age > SETTLING_TIME) {
            return;
        }
        let mut entries = self.entries();
        if entries.len() >= MAX_ENTRIES {
            entries.clear();
        }
        let entry = Entry { stamp, real, value: Box::new(value) };
        entries.insert((at.clone(), TypeId::of::<T>()), entry);
    }

    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
