//! Work that nobody waits for: following the files, embedding them, and finding those that overlap.

use std::collections::HashSet;
use std::slice;

use super::Library;
use crate::index::Index;
use crate::ranking::{self, Widespread};
use crate::shelf::{Check, OpenShelf};
use crate::{Embedding, Error, Memory, words};

const MAX_CLUSTER: usize = 4;
/// Two memories are alike if the longer has this percentage of the shorter one's terms.
const ALIKE: usize = 40;

/// A memory that is new or has changed, and then those of its shelf that are like it, if any.
pub type Cluster = Vec<Memory>;

impl Library {
    /// Looks at every file. On a large shelf, recall does not.
    pub fn catch_up(&self) -> Result<(), Error> {
        self.with_all(Check::Thorough, |_| Ok(()))
    }

    /// Some of the memories that have no vector from a model.
    pub fn unembedded(&self, model: &str, limit: u32) -> Result<Vec<Memory>, Error> {
        self.with_all(Check::Quick, |shelves| {
            let mut memories = Vec::new();
            for shelf in shelves {
                let entries = shelf.index().unembedded(model, limit - memories.len() as u32)?;
                memories.extend(entries.into_iter().map(|(_, entry)| shelf.memory(entry)));
            }
            Ok(memories)
        })
    }

    pub fn put_embeddings(&self, embedded: &[(Memory, Embedding)]) -> Result<(), Error> {
        self.note(
            embedded,
            |(memory, _)| memory,
            |index, (memory, Embedding { model, bytes })| {
                index.put_vector(&memory.id.file, &memory.text, model, bytes)
            },
        )
    }

    /// The clusters of up to `limit` memories that have not been examined as they are now. No
    /// memory is in two, so proposals for one do not outdate those for another.
    pub fn unexamined(&self, limit: u32) -> Result<Vec<Cluster>, Error> {
        self.with_all(Check::Quick, |shelves| {
            let (mut clusters, mut taken) = (Vec::new(), HashSet::new());
            for shelf in shelves {
                for (_, entry) in shelf.index().unexamined(limit - clusters.len() as u32)? {
                    let memory = shelf.memory(entry);
                    if taken.insert(memory.id.clone()) {
                        let mut others = alike(shelf, &memory)?;
                        others.retain(|other| taken.insert(other.id.clone()));
                        clusters.push([memory].into_iter().chain(others).collect());
                    }
                }
            }
            Ok(clusters)
        })
    }

    pub fn set_examined(&self, clusters: &[Cluster]) -> Result<(), Error> {
        self.note(
            &clusters.concat(),
            |memory| memory,
            |index, memory| index.set_examined(&memory.id.file, &memory.text),
        )
    }

    /// Writes something about each of some memories to the index of its shelf.
    fn note<T>(
        &self,
        items: &[T],
        subject: impl Fn(&T) -> &Memory,
        write: impl Fn(&Index, &T) -> rusqlite::Result<()>,
    ) -> Result<(), Error> {
        self.with_all(Check::Quick, |shelves| {
            for shelf in shelves {
                let batch = shelf.index().batch()?;
                let mut own = items.iter().filter(|item| subject(item).id.scope == shelf.scope);
                own.try_for_each(|item| write(shelf.index(), item))?;
                batch.commit()?;
            }
            Ok(())
        })
    }
}

fn alike(shelf: &OpenShelf<'_>, memory: &Memory) -> Result<Vec<Memory>, Error> {
    let terms = words::topic(&memory.text);
    let is_alike = |other: &Memory| {
        let others = words::topic(&other.text);
        let shared = terms.iter().filter(|term| others.iter().any(|it| it.text == term.text));
        other.id != memory.id && shared.count() * 100 >= terms.len().min(others.len()) * ALIKE
    };
    let hits = ranking::by_words(slice::from_ref(shelf), &terms, Widespread::Ignore, MAX_CLUSTER)?;
    Ok(hits.into_iter().map(|hit| hit.memory).filter(is_alike).take(MAX_CLUSTER - 1).collect())
}
