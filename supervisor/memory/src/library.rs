//! The user's shelf and a project's, as one. Every call may wait for the disk.

mod finding;
mod review;
mod upkeep;

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

pub use self::upkeep::Cluster;
use crate::shelf::{Check, OpenShelf, Shelf};
use crate::{Error, Memory, Scope, Secrets, lock};

/// The shelves that one process has in use, so that each has one index and one writer.
#[derive(Debug, Default)]
pub struct Shelves(Mutex<HashMap<PathBuf, Arc<Shelf>>>);

#[derive(Clone, Debug)]
pub struct Library {
    /// The user's first, which is also the order of their locks.
    shelves: [Arc<Shelf>; 2],
    secrets: Secrets,
}

/// What could be read, and what is wrong with the rest.
#[derive(Debug)]
pub struct Listing<T> {
    pub items: Vec<T>,
    pub warnings: Vec<String>,
}

impl Shelves {
    /// Touches no file. A folder is made when something is first put in it.
    pub fn library(&self, user: &Path, project: &Path, secrets: Secrets) -> Library {
        let mut known = lock(&self.0);
        let shelves = [(Scope::User, user), (Scope::Project, project)].map(|(scope, folder)| {
            let new = || Arc::new(Shelf::new(scope, folder.to_owned()));
            known.entry(folder.to_owned()).or_insert_with(new).clone()
        });
        Library { shelves, secrets }
    }
}

impl Library {
    /// Whether there is a folder in which a memory could be. It waits for no lock.
    pub fn exists(&self) -> bool {
        self.shelves.iter().any(|shelf| shelf.exists())
    }

    pub fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    /// The newest first.
    pub fn list(&self) -> Result<Listing<Memory>, Error> {
        self.with_all(Check::Thorough, |shelves| {
            let mut items = Vec::new();
            for shelf in shelves {
                items.extend(shelf.index().all()?.into_iter().map(|(_, it)| shelf.memory(it)));
            }
            items.sort_by_key(|memory| Reverse(memory.updated));
            Ok(Listing { items, warnings: warnings(shelves)? })
        })
    }

    /// By its id, or by its name alone.
    pub fn get(&self, id: &str) -> Result<Memory, Error> {
        self.with_all(Check::Thorough, |shelves| Ok(find(shelves, id)?.1))
    }

    /// Works on the shelves that exist.
    fn with_all<T>(
        &self,
        check: Check,
        work: impl Fn(&[OpenShelf<'_>]) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.with(|shelf| shelf.exists(), check, work)
    }

    /// Works on one shelf, which is made if need be.
    fn with_one<T>(
        &self,
        scope: Scope,
        work: impl Fn(&OpenShelf<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.with(|shelf| shelf.scope == scope, Check::Thorough, |shelves| work(&shelves[0]))
    }

    /// If an index fails, the work is done again with new ones. So it must change files last.
    fn with<T>(
        &self,
        is_wanted: impl Fn(&Shelf) -> bool,
        check: Check,
        work: impl Fn(&[OpenShelf<'_>]) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let wanted: Vec<_> = self.shelves.iter().filter(|shelf| is_wanted(shelf)).collect();
        let attempt = || {
            let open = wanted.iter().map(|shelf| shelf.open(&self.secrets, check));
            work(&open.collect::<Result<Vec<_>, _>>()?)
        };
        match attempt() {
            Err(Error::Index(error)) => {
                tracing::warn!(%error, "rebuilding the index of memories");
                wanted.iter().for_each(|shelf| shelf.discard_index());
                attempt()
            }
            outcome => outcome,
        }
    }
}

fn warnings(shelves: &[OpenShelf<'_>]) -> Result<Vec<String>, Error> {
    Ok(shelves.iter().map(OpenShelf::warnings).collect::<Result<Vec<_>, _>>()?.concat())
}

/// The id is looked up in the index and never made into a path, so it leads nowhere else.
fn find<'a, 's>(
    shelves: &'a [OpenShelf<'s>],
    id: &str,
) -> Result<(&'a OpenShelf<'s>, Memory), Error> {
    let (scope, name) = id.split_once('/').map_or((None, id), |(scope, name)| (Some(scope), name));
    let mut found = Vec::new();
    for shelf in shelves.iter().filter(|shelf| scope.is_none_or(|it| it == shelf.scope.name())) {
        let entry =
            shelf.index().of_file(&format!("{name}.md"))?.or(shelf.index().of_file(name)?);
        found.extend(entry.map(|entry| (shelf, shelf.memory(entry))));
    }
    match found.pop() {
        Some(_) if !found.is_empty() => Err(Error::Ambiguous(id.to_owned())),
        only => only.ok_or_else(|| Error::NoMemory(id.to_owned())),
    }
}
