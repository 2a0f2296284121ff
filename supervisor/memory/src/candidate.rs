//! Changes that a model has proposed, which wait for the user.

use std::path::PathBuf;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::document::diff;
use crate::folder::{self, Folder};
use crate::{Error, Kind, Memory, MemoryId, Scope, record};

/// The most that a model may propose as one memory.
pub const MAX_TEXT_BYTES: usize = 1500;
const MAX_WAITING: usize = 200;

/// What a model wants.
#[derive(Clone, Debug)]
pub struct Proposal {
    /// Of a new memory. One that replaces others keeps the kind and the place of the first.
    pub kind: Kind,
    /// Empty to forget.
    pub text: String,
    /// As the model saw them.
    pub replaces: Vec<Memory>,
    pub reason: String,
    pub source: Source,
    pub session: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Remember,
    Extraction,
    Consolidation,
}

/// What became of a proposal.
#[derive(Debug, PartialEq, Eq)]
pub enum Proposed {
    New(Candidate),
    /// The same was proposed before, and has not been reviewed.
    Waiting(Candidate),
    /// A memory says just that.
    Known(MemoryId),
    /// The user has rejected the same. Only `remember` may bring it up again.
    Rejected,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Candidate {
    pub id: String,
    pub scope: Scope,
    pub kind: Kind,
    pub text: String,
    pub(crate) replaces: Vec<Replaced>,
    pub reason: String,
    pub source: Source,
    pub session: Option<String>,
    pub created: SystemTime,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Replaced {
    pub(crate) file: String,
    pub(crate) text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    New,
    Change,
    Merge,
    Forget,
}

impl Candidate {
    pub fn action(&self) -> Action {
        match self.replaces.len() {
            0 => Action::New,
            _ if self.text.is_empty() => Action::Forget,
            1 => Action::Change,
            _ => Action::Merge,
        }
    }

    pub fn replaces(&self) -> impl Iterator<Item = MemoryId> {
        self.replaces.iter().map(|old| self.scope.id(&old.file))
    }

    pub fn diff(&self) -> String {
        let mut text = Some(self.text.as_str()).filter(|text| !text.is_empty());
        if self.replaces.is_empty() {
            return diff(&format!("{}/(new)", self.scope.name()), None, text);
        }
        let olds = self.replaces().zip(&self.replaces);
        olds.map(|(id, old)| diff(&id.to_string(), Some(&old.text), text.take())).collect()
    }
}

/// The candidates of one shelf.
#[derive(Debug)]
pub(crate) struct Inbox<'a>(pub(crate) &'a Folder);

impl Inbox<'_> {
    fn path(&self, id: &str) -> PathBuf {
        self.0.own("candidates").join(format!("{id}.json"))
    }

    /// An empty file: of a rejected text nothing is kept but its id.
    fn rejection(&self, id: &str) -> PathBuf {
        self.0.own("rejected.v1").join(id)
    }

    pub(crate) fn ids(&self) -> Result<Vec<String>, Error> {
        record::names(&self.0.own("candidates"))
    }

    pub(crate) fn load(&self, id: &str) -> Result<Candidate, Error> {
        record::load(&self.path(id))
    }

    pub(crate) fn put(&self, candidate: Candidate) -> Result<Proposed, Error> {
        let waiting = self.ids()?;
        if waiting.contains(&candidate.id) {
            Ok(Proposed::Waiting(candidate))
        } else if candidate.source != Source::Remember && self.rejection(&candidate.id).exists() {
            Ok(Proposed::Rejected)
        } else if waiting.len() >= MAX_WAITING {
            Err(Error::Backlog(waiting.len()))
        } else {
            record::save(&self.path(&candidate.id), &candidate).map(|()| Proposed::New(candidate))
        }
    }

    pub(crate) fn remove(&self, id: &str) -> Result<(), Error> {
        folder::remove(&self.path(id))
    }

    pub(crate) fn reject(&self, id: &str) -> Result<(), Error> {
        folder::replace(&self.rejection(id), b"")?;
        self.remove(id)
    }
}
