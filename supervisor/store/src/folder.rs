//! Where the files of sessions lie, and the small ones that go with a log.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use stell_proto::v1::Event;
use stell_proto::versioned::{Format, Unreadable};
use stell_proto::{Home, SessionId};

use crate::{Damage, Error, Log, Reader};

const ENVIRONMENT: Format = Format::new(1);

/// The sessions of one `STELL_HOME`.
#[derive(Clone, Debug)]
pub struct Store {
    sessions: PathBuf,
    blobs: PathBuf,
}

/// The variables of a session's last client, by which its turn is recovered.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Environment {
    pub variables: BTreeMap<String, String>,
    /// The names of the secrets that the client had as well.
    pub withheld: Vec<String>,
}

impl Store {
    pub fn new(home: &Home) -> Self {
        Self { sessions: home.path().join("sessions"), blobs: home.path().join("blobs") }
    }

    pub fn folder(&self, id: &SessionId) -> PathBuf {
        self.sessions.join(id.as_str())
    }

    pub(crate) fn log_file(&self, id: &SessionId) -> PathBuf {
        self.folder(id).join("events.jsonl")
    }

    /// The size of a session's log, which is zero if there is no such session.
    pub fn length(&self, id: &SessionId) -> u64 {
        fs::metadata(self.log_file(id)).map_or(0, |metadata| metadata.len())
    }

    pub fn ids(&self) -> Result<Vec<SessionId>, Error> {
        self.ids_starting_with("")
    }

    pub fn ids_starting_with(&self, prefix: &str) -> Result<Vec<SessionId>, Error> {
        let mut ids = self.folders()?;
        ids.retain(|id| id.as_str().starts_with(prefix) && !self.is_hidden(id));
        Ok(ids)
    }

    pub(crate) fn folders(&self) -> Result<Vec<SessionId>, Error> {
        let entries = match fs::read_dir(&self.sessions) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(Error::io("list", &self.sessions))?,
        };
        Ok(entries.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok()).collect())
    }

    pub fn reader(&self, id: &SessionId) -> Reader {
        Reader::new(self.log_file(id))
    }

    /// Opens a session's log for writing, after visiting its events. A new one is empty.
    pub fn open(
        &self,
        id: &SessionId,
        visit: impl FnMut(&Event),
    ) -> Result<(Log, Vec<Damage>), Error> {
        let folder = self.folder(id);
        fs::create_dir_all(&folder).map_err(Error::io("create", &folder))?;
        let (log, damage) = Log::open(id.clone(), self.log_file(id), visit)?;
        if log.length() == 0 {
            sync_name(&self.log_file(id))?;
        }
        Ok((log, damage))
    }

    pub fn save_environment(&self, id: &SessionId, content: &Environment) -> Result<(), Error> {
        let json = serde_json::to_vec(&ENVIRONMENT.stamp(content)).expect("the keys are strings");
        let path = self.folder(id).join("environment.json");
        if fs::read(&path).is_ok_and(|stored| stored == json) {
            return Ok(());
        }
        replace_file(&path, &json)
    }

    pub fn environment(&self, id: &SessionId) -> Result<Environment, Error> {
        let path = self.folder(id).join("environment.json");
        let json = fs::read(&path).map_err(Error::io("read", &path))?;
        ENVIRONMENT.decode(&json).map_err(|why| match why {
            Unreadable::Damaged { .. } => Error::Io { action: "read", path, source: why.into() },
            Unreadable::Newer { version } => Error::Newer { path, version },
        })
    }

    /// Keeps a large body once, and returns the name by which events refer to it.
    pub fn save_blob(&self, bytes: &[u8]) -> Result<String, Error> {
        // Another caller must not find the file before its name is synced.
        static SAVING: Mutex<()> = Mutex::new(());
        let name = hex::encode(Sha256::digest(bytes));
        let _saving = SAVING.lock().unwrap_or_else(PoisonError::into_inner);
        keep_file(&self.blobs.join(&name), bytes)?;
        Ok(name)
    }

    pub fn blob(&self, name: &str) -> Result<Vec<u8>, Error> {
        // The name may come from a worker.
        let digest = hex::decode(name).map_err(io::Error::other);
        let bytes = digest.and_then(|digest| fs::read(self.blobs.join(hex::encode(digest))));
        bytes.map_err(Error::io("read a blob in", &self.blobs))
    }
}

/// Writes a file that is named for its content, unless it is there. An event may then refer to it.
pub fn keep_file(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    if path.exists() {
        return Ok(());
    }
    replace_file(path, bytes)?;
    sync_name(path)
}

/// A synced file is still lost in a power cut while its name, or that of a new folder, is not.
fn sync_name(path: &Path) -> Result<(), Error> {
    path.ancestors().skip(1).take(2).try_for_each(|folder| {
        let synced = File::open(folder).and_then(|folder| folder.sync_all());
        synced.map_err(Error::io("sync", folder))
    })
}

/// As [`stell_proto::replace_file`], with an error that names the file.
pub fn replace_file(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    stell_proto::replace_file(path, bytes).map_err(Error::io("write", path))
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::MetadataExt;

    use super::*;

    #[test]
    fn what_is_stored_already_is_not_written_again() {
        let home = tempfile::tempdir().unwrap();
        let (store, id) = (Store::new(&Home::at(home.path().into())), "a".parse().unwrap());
        let save = |environment: Environment| {
            store.save_environment(&id, &environment).unwrap();
            let blob = store.blobs.join(store.save_blob(b"picture").unwrap());
            [blob, store.folder(&id).join("environment.json")]
                .map(|path| fs::metadata(path).unwrap().ino())
        };
        let first = save(Environment::default());
        assert_eq!(save(Environment::default()), first);
        assert_ne!(save(Environment { withheld: vec!["KEY".into()], ..Default::default() }), first);
    }

    #[test]
    fn a_blob_is_found_by_its_name_and_by_no_path() {
        let home = tempfile::tempdir().unwrap();
        let store = Store::new(&Home::at(home.path().into()));
        let name = store.save_blob(b"picture").unwrap();
        assert_eq!(store.blob(&name).unwrap(), b"picture");
        fs::write(home.path().join("token"), "secret").unwrap();
        assert!(store.blob("../token").is_err());
    }
}
