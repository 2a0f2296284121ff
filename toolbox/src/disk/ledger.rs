//! Remembers which version of each file the model has seen, so that it overwrites no other.

use std::collections::HashMap;
use std::fs::File;
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

/// Above this size, hashing a file for each page that is read would cost more than the page.
const HASHED_BYTES: u64 = 1 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Version {
    /// Notices a change within one tick of the clock, and is not misled by `touch`.
    Hashed(u64),
    Stamped {
        size: u64,
        modified: SystemTime,
    },
}

impl Version {
    /// Leaves the file at its start.
    pub(crate) fn of(mut file: &File) -> io::Result<Self> {
        let metadata = file.metadata()?;
        file.rewind()?;
        if metadata.len() > HASHED_BYTES {
            return Ok(Self::Stamped { size: metadata.len(), modified: metadata.modified()? });
        }
        let mut content = Vec::with_capacity(metadata.len() as usize);
        file.take(metadata.len()).read_to_end(&mut content)?;
        file.rewind()?;
        let mut hasher = DefaultHasher::new();
        hasher.write(&content);
        Ok(Self::Hashed(hasher.finish()))
    }
}

#[derive(Debug, Default)]
pub(crate) struct Ledger(Mutex<HashMap<PathBuf, Version>>);

impl Ledger {
    /// The model knows this version.
    pub(crate) fn record(&self, path: &Path, version: Version) {
        self.seen().insert(path.to_owned(), version);
    }

    /// The model made this version from the last, so it knows it as well as it knew that one.
    pub(crate) fn refresh(&self, path: &Path, version: Version) {
        if let Some(seen) = self.seen().get_mut(path) {
            *seen = version;
        }
    }

    pub(crate) fn forget(&self, path: &Path) {
        self.seen().remove(path);
    }

    /// Whether the model knows a version other than this one.
    pub(crate) fn contradicts(&self, path: &Path, version: Version) -> bool {
        self.seen().get(path).is_some_and(|seen| *seen != version)
    }

    fn seen(&self) -> MutexGuard<'_, HashMap<PathBuf, Version>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
