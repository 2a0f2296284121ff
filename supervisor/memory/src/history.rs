//! Every change that stell makes to memories. It is written down first, so that one which a crash
//! cuts off is finished later, and none is ever half made.

use std::path::PathBuf;
use std::time::SystemTime;
use std::{fs, io};

use serde::{Deserialize, Serialize};

use crate::candidate::Inbox;
use crate::document::{Document, diff};
use crate::folder::Folder;
use crate::{Error, MemoryId, Scope, Secrets, record};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Revision {
    pub id: String,
    pub scope: Scope,
    pub cause: Cause,
    pub time: SystemTime,
    /// The candidate that was accepted.
    candidate: Option<String>,
    pub(crate) edits: Vec<Edit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Cause {
    Accept,
    Add,
    Edit,
    Forget,
    Rollback,
}

/// A file's whole content. `None` is no file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Edit {
    pub(crate) file: String,
    pub(crate) before: Option<String>,
    pub(crate) after: Option<String>,
}

impl Revision {
    pub(crate) fn new(
        scope: Scope,
        cause: Cause,
        candidate: Option<String>,
        edits: Vec<Edit>,
    ) -> Self {
        let time = SystemTime::now();
        Self { id: record::id_of(&(time, &edits)), scope, cause, time, candidate, edits }
    }

    pub fn memories(&self) -> impl Iterator<Item = MemoryId> {
        self.edits.iter().map(|edit| self.scope.id(&edit.file))
    }

    pub fn diff(&self) -> String {
        let text = |content: &Option<String>| {
            Some(Document::parse(content.as_deref()?).ok()?.text().to_owned())
        };
        let show = |(id, edit): (MemoryId, &Edit)| {
            diff(&id.to_string(), text(&edit.before).as_deref(), text(&edit.after).as_deref())
        };
        self.memories().zip(&self.edits).map(show).collect()
    }
}

/// The revisions of one shelf.
#[derive(Debug)]
pub(crate) struct History<'a> {
    pub(crate) folder: &'a Folder,
    pub(crate) secrets: &'a Secrets,
}

impl History<'_> {
    fn pending(&self) -> PathBuf {
        self.folder.own("pending.json")
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.own("history").join(format!("{name}.json"))
    }

    /// `NUMBER-ID`, the oldest first.
    pub(crate) fn names(&self) -> Result<Vec<String>, Error> {
        record::names(&self.folder.own("history"))
    }

    pub(crate) fn load(&self, name: &str) -> Result<Revision, Error> {
        record::load(&self.path(name))
    }

    pub(crate) fn find(&self, id: &str) -> Result<Option<Revision>, Error> {
        let has_id = |name: &String| name.split_once('-').is_some_and(|(_, own)| own == id);
        self.names()?.into_iter().find(has_id).map(|name| self.load(&name)).transpose()
    }

    /// A file as a revision may hold it.
    pub(crate) fn content(&self, file: &str) -> Result<Option<String>, Error> {
        match self.folder.read(file) {
            Ok(content) => Ok(Some(self.secrets.redact(&content.text))),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(Error::io("read", &self.folder.0.join(file))(error)),
        }
    }

    pub(crate) fn commit(&self, revision: &Revision) -> Result<(), Error> {
        record::save(&self.pending(), revision)?;
        let is_unmade = |edit: &Edit| self.content(&edit.file).is_ok_and(|now| now == edit.before);
        // Left pending, a change to a file that cannot be written would fail every later call.
        self.finish().map(drop).inspect_err(|_| {
            if revision.edits.iter().all(is_unmade) {
                let _ = fs::remove_file(self.pending());
            }
        })
    }

    /// Carries out the revision that has been written down. Says if there was one.
    pub(crate) fn finish(&self) -> Result<bool, Error> {
        let pending = self.pending();
        if !pending.exists() {
            return Ok(false);
        }
        let revision: Revision = record::load(&pending)?;
        for Edit { file, before, after } in &revision.edits {
            // Any other content is the edit's own, or what the user has written since.
            if self.content(file).is_ok_and(|content| content == *before) {
                self.folder.write(file, after.as_deref())?;
            }
        }
        revision.candidate.iter().try_for_each(|id| Inbox(self.folder).remove(id))?;
        let numbers = self.names()?.into_iter();
        let last = numbers.filter_map(|name| name.split('-').next()?.parse::<u32>().ok()).max();
        let path = self.path(&format!("{:08}-{}", last.unwrap_or(0) + 1, revision.id));
        let moved = fs::create_dir_all(self.folder.own("history"));
        moved.and_then(|()| fs::rename(&pending, &path)).map_err(Error::io("write", &path))?;
        Ok(true)
    }
}
