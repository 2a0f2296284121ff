//! All that changes memories: what models propose, and what the user decides.

use std::cmp::Reverse;
use std::time::SystemTime;

use super::{Library, Listing, find};
use crate::candidate::Replaced;
use crate::document::{Document, with_plain_breaks};
use crate::folder::MAX_FILE_BYTES;
use crate::history::Edit;
use crate::shelf::{Check, OpenShelf};
use crate::{Candidate, Cause, Error, Kind, MAX_TEXT_BYTES, Proposal, Proposed, Revision, record};

/// The user's own words may fill a file, but for room for its front matter.
const MAX_OWN_BYTES: usize = MAX_FILE_BYTES / 2;
const MAX_REASON_BYTES: usize = 300;

impl Library {
    pub fn propose(&self, proposal: Proposal) -> Result<Proposed, Error> {
        let Proposal { kind, text, mut replaces, reason, source, session } = proposal;
        let text = match text.trim() {
            "" if !replaces.is_empty() => String::new(),
            text => self.checked(text, MAX_TEXT_BYTES)?,
        };
        replaces.sort_by(|a, b| a.id.cmp(&b.id));
        replaces.dedup();
        let (scope, kind) =
            replaces.first().map_or((kind.scope(), kind), |it| (it.id.scope, it.kind));
        if replaces.iter().any(|memory| memory.id.scope != scope) {
            return Err(Error::MixedScopes);
        }
        let replaces =
            replaces.into_iter().map(|old| Replaced { file: old.id.file, text: old.text });
        let replaces: Vec<_> = replaces.collect();
        let mut reason = self.secrets.redact(reason.trim());
        reason.truncate(reason.floor_char_boundary(MAX_REASON_BYTES));
        let (id, created) = (record::id_of(&(scope, &text, &replaces)), SystemTime::now());
        let candidate =
            Candidate { id, scope, kind, text, replaces, reason, source, session, created };
        self.with_one(scope, |shelf| {
            let known = match candidate.replaces.as_slice() {
                [] => shelf.index().saying(&candidate.text)?.map(|entry| entry.file),
                [only] if only.text == candidate.text => Some(only.file.clone()),
                _ => None,
            };
            match known {
                Some(file) => Ok(Proposed::Known(scope.id(&file))),
                None => shelf.inbox().put(candidate.clone()),
            }
        })
    }

    /// The oldest first.
    pub fn candidates(&self) -> Result<Listing<Candidate>, Error> {
        self.with_all(Check::Quick, |shelves| {
            let mut loaded = Vec::new();
            for inbox in shelves.iter().map(OpenShelf::inbox) {
                loaded.extend(inbox.ids()?.iter().map(|id| inbox.load(id)));
            }
            let mut listing = sift(loaded);
            listing.items.sort_by_key(|candidate| candidate.created);
            Ok(listing)
        })
    }

    /// With the user's own `wording`, if there is one.
    pub fn accept(&self, id: &str, wording: Option<&str>) -> Result<Revision, Error> {
        let wording = wording.map(|text| self.checked(text, MAX_OWN_BYTES)).transpose()?;
        self.with_all(Check::Thorough, |shelves| {
            let shelf = holder(shelves, id)?;
            let candidate = shelf.inbox().load(id)?;
            let mut text = wording.as_deref().or(Some(&candidate.text)).filter(|it| !it.is_empty());
            let mut edits = Vec::new();
            for Replaced { file, text: old } in &candidate.replaces {
                if shelf.index().of_file(file)?.is_none_or(|entry| entry.text != *old) {
                    return Err(Error::Outdated(shelf.scope.id(file)));
                }
                edits.push(rewording(shelf, file, text.take())?);
            }
            edits.extend(text.map(|text| addition(shelf, candidate.kind, text)));
            commit(shelf, Revision::new(shelf.scope, Cause::Accept, Some(id.to_owned()), edits))
        })
    }

    pub fn reject(&self, id: &str) -> Result<(), Error> {
        self.with_all(Check::Quick, |shelves| holder(shelves, id)?.inbox().reject(id))
    }

    /// Stores the user's own words.
    pub fn add(&self, kind: Kind, text: &str) -> Result<Revision, Error> {
        let text = self.checked(text, MAX_OWN_BYTES)?;
        self.with_one(kind.scope(), |shelf| {
            commit(
                shelf,
                Revision::new(shelf.scope, Cause::Add, None, vec![addition(shelf, kind, &text)]),
            )
        })
    }

    pub fn edit(&self, id: &str, text: &str) -> Result<Revision, Error> {
        self.reword(id, Cause::Edit, Some(&self.checked(text, MAX_OWN_BYTES)?))
    }

    pub fn forget(&self, id: &str) -> Result<Revision, Error> {
        self.reword(id, Cause::Forget, None)
    }

    fn reword(&self, id: &str, cause: Cause, text: Option<&str>) -> Result<Revision, Error> {
        self.with_all(Check::Thorough, |shelves| {
            let (shelf, memory) = find(shelves, id)?;
            let edit = rewording(shelf, &memory.id.file, text)?;
            commit(shelf, Revision::new(shelf.scope, cause, None, vec![edit]))
        })
    }

    /// The newest first.
    pub fn history(&self, limit: usize) -> Result<Listing<Revision>, Error> {
        self.with_all(Check::Quick, |shelves| newest(shelves, limit))
    }

    /// Takes back one revision, or the newest, and never what has been written since.
    pub fn roll_back(&self, id: Option<&str>) -> Result<Revision, Error> {
        self.with_all(Check::Thorough, |shelves| {
            let id = match id {
                Some(id) => id.to_owned(),
                None => newest(shelves, 1)?.items.pop().ok_or(Error::NoHistory)?.id,
            };
            for shelf in shelves {
                let Some(revision) = shelf.history().find(&id)? else { continue };
                let mut edits = Vec::new();
                for Edit { file, before, after } in revision.edits {
                    if shelf.history().content(&file)? != after {
                        return Err(Error::Overtaken(shelf.scope.id(&file)));
                    }
                    edits.push(Edit { file, before: after, after: before });
                }
                return commit(shelf, Revision::new(shelf.scope, Cause::Rollback, None, edits));
            }
            Err(Error::NoRevision(id))
        })
    }

    fn checked(&self, text: &str, limit: usize) -> Result<String, Error> {
        if text.len() > limit {
            return Err(Error::TooLong { length: text.len(), limit });
        }
        match with_plain_breaks(text).replace('\0', "").trim() {
            "" => Err(Error::Empty),
            text if self.secrets.are_in(text) => Err(Error::Secret),
            text => Ok(text.to_owned()),
        }
    }
}

fn sift<T>(loaded: Vec<Result<T, Error>>) -> Listing<T> {
    let warnings = loaded.iter().filter_map(|it| Some(it.as_ref().err()?.to_string())).collect();
    Listing { items: loaded.into_iter().flatten().collect(), warnings }
}

fn newest(shelves: &[OpenShelf<'_>], limit: usize) -> Result<Listing<Revision>, Error> {
    let mut loaded = Vec::new();
    for history in shelves.iter().map(OpenShelf::history) {
        loaded.extend(history.names()?.iter().rev().take(limit).map(|name| history.load(name)));
    }
    let mut listing = sift(loaded);
    listing.items.sort_by_key(|revision| Reverse(revision.time));
    listing.items.truncate(limit);
    Ok(listing)
}

/// The shelf on which a candidate waits.
fn holder<'a, 's>(shelves: &'a [OpenShelf<'s>], id: &str) -> Result<&'a OpenShelf<'s>, Error> {
    for shelf in shelves {
        if shelf.inbox().ids()?.iter().any(|waiting| waiting == id) {
            return Ok(shelf);
        }
    }
    Err(Error::NoCandidate(id.to_owned()))
}

fn addition(shelf: &OpenShelf<'_>, kind: Kind, text: &str) -> Edit {
    let after = Some(Document::compose(kind, text));
    Edit { file: shelf.folder.free_name(text), before: None, after }
}

/// Gives a memory another text, or with `None` removes it.
fn rewording(shelf: &OpenShelf<'_>, file: &str, text: Option<&str>) -> Result<Edit, Error> {
    let before = shelf.history().content(file)?;
    let document = before.as_deref().and_then(|content| Document::parse(content).ok());
    let document = document.ok_or_else(|| Error::NoMemory(shelf.scope.id(file).to_string()))?;
    let after = text.map(|text| document.reworded(text, shelf.scope.plain_kind()));
    Ok(Edit { file: file.to_owned(), before, after })
}

fn commit(shelf: &OpenShelf<'_>, revision: Revision) -> Result<Revision, Error> {
    shelf.history().commit(&revision)?;
    // The revision stands, and the next call sees to the index.
    if let Err(error) = shelf.catch_up() {
        tracing::warn!(%error, "the index of memories is behind");
    }
    Ok(revision)
}
