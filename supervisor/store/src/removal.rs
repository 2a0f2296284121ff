//! Removing sessions. A fork reads its origin's log, so one is first hidden, and goes once no fork
//! needs it.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, ErrorKind};
use std::path::PathBuf;

use stell_proto::SessionId;
use stell_proto::v1::Event;
use stell_proto::v1::event::Data;

use crate::{Error, Store};

impl Store {
    fn tombstone(&self, id: &SessionId) -> PathBuf {
        self.folder(id).join("deleted")
    }

    pub fn is_hidden(&self, id: &SessionId) -> bool {
        self.tombstone(id).exists()
    }

    /// From now on [`Self::ids`] leaves it out.
    pub fn hide(&self, id: &SessionId) -> Result<(), Error> {
        let path = self.tombstone(id);
        File::create(&path).map(drop).map_err(Error::io("create", &path))
    }

    /// Removes the hidden sessions that no other goes back to.
    pub fn remove_hidden(&self) -> Result<(), Error> {
        let mut needed = HashSet::new();
        for id in self.ids()? {
            let mut origin = self.origin(&id)?;
            while let Some(id) = origin.filter(|id| needed.insert(id.clone())) {
                origin = self.origin(&id)?;
            }
        }
        for id in self.folders()?.iter().filter(|id| self.is_hidden(id) && !needed.contains(*id)) {
            // The log goes first: with it and without the mark, the session would be back.
            let folder = self.folder(id);
            let _ = fs::remove_file(self.log_file(id));
            fs::remove_dir_all(&folder).map_err(Error::io("remove", &folder))?;
        }
        Ok(())
    }

    fn origin(&self, id: &SessionId) -> Result<Option<SessionId>, Error> {
        let (path, mut line) = (self.log_file(id), Vec::new());
        match File::open(&path).and_then(|log| BufReader::new(log).read_until(b'\n', &mut line)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            read => read.map_err(Error::io("read", &path))?,
        };
        Ok(match serde_json::from_slice(&line).ok().and_then(|first: Event| first.data) {
            Some(Data::SessionCreated(created)) => created.forked_from.parse().ok(),
            _ => None,
        })
    }
}
