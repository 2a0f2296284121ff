//! One folder of memories, and keeping its index in step with files that change behind its back.

use std::fs;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard};

use crate::candidate::Inbox;
use crate::document::Document;
use crate::folder::Folder;
use crate::history::History;
use crate::index::{Entry, Index};
use crate::memory::stem;
use crate::{Error, Memory, Scope, Secrets, lock, words};

/// Looking at this many files takes well under a millisecond.
const FEW: u32 = 200;

#[derive(Debug)]
pub(crate) struct Shelf {
    pub(crate) scope: Scope,
    folder: Folder,
    /// Opened on first use. Its lock is also the right to change the folder.
    index: Mutex<Option<Index>>,
}

/// How closely the files are looked at before the index is believed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Check {
    /// Each one.
    Thorough,
    /// Each one if they are few, or if the folder itself has changed.
    Quick,
}

/// A shelf that nobody else is using.
#[derive(Debug)]
pub(crate) struct OpenShelf<'a> {
    pub(crate) scope: Scope,
    pub(crate) folder: &'a Folder,
    secrets: &'a Secrets,
    index: MutexGuard<'a, Option<Index>>,
}

impl Shelf {
    pub(crate) fn new(scope: Scope, folder: PathBuf) -> Self {
        Self { scope, folder: Folder(folder), index: Mutex::default() }
    }

    pub(crate) fn exists(&self) -> bool {
        self.folder.0.is_dir()
    }

    pub(crate) fn open<'a>(
        &'a self,
        secrets: &'a Secrets,
        check: Check,
    ) -> Result<OpenShelf<'a>, Error> {
        let (path, mut index) = (self.folder.own("index.db"), lock(&self.index));
        if !path.exists() {
            *index = None;
            Index::discard(&path);
            let own = self.folder.own("");
            fs::create_dir_all(&own).map_err(Error::io("create", &own))?;
        }
        if index.is_none() {
            *index = Some(Index::open(&path)?);
        }
        let shelf = OpenShelf { scope: self.scope, folder: &self.folder, secrets, index };
        let totals = shelf.index().totals()?;
        let is_unchanged = || totals.stamp.is_some() && totals.stamp == self.folder.stamp();
        let was_cut_off = shelf.history().finish()?;
        if was_cut_off || check == Check::Thorough || totals.count <= FEW || !is_unchanged() {
            shelf.catch_up()?;
        }
        Ok(shelf)
    }

    /// For an index that is damaged, or of another version.
    pub(crate) fn discard_index(&self) {
        let mut index = lock(&self.index);
        *index = None;
        Index::discard(&self.folder.own("index.db"));
    }
}

impl OpenShelf<'_> {
    pub(crate) fn index(&self) -> &Index {
        self.index.as_ref().expect("opening a shelf opens its index")
    }

    pub(crate) fn history(&self) -> History<'_> {
        History { folder: self.folder, secrets: self.secrets }
    }

    pub(crate) fn inbox(&self) -> Inbox<'_> {
        Inbox(self.folder)
    }

    pub(crate) fn memory(&self, entry: Entry) -> Memory {
        let Entry { file, kind, updated, text, .. } = entry;
        Memory { id: self.scope.id(&file), path: self.folder.0.join(file), kind, text, updated }
    }

    pub(crate) fn warnings(&self) -> Result<Vec<String>, Error> {
        let show =
            |(file, what)| format!("{} {what}", self.folder.0.join::<String>(file).display());
        Ok(self.index().warnings()?.into_iter().map(show).collect())
    }

    /// Whether a file is certainly as the index has it.
    pub(crate) fn is_current(&self, file: &str) -> Result<bool, Error> {
        let stamp = self.index().stamp_of(file)?;
        Ok(stamp.is_some() && stamp == self.folder.stamp_of(file))
    }

    /// Reads each file that has changed since it was indexed, and forgets those that are gone.
    pub(crate) fn catch_up(&self) -> Result<(), Error> {
        let (index, stamp) = (self.index(), self.folder.stamp());
        let (mut files, mut gone) = (self.folder.scan()?, index.stamps()?);
        files.retain(|file, now| {
            gone.remove(file).is_none_or(|then| then.is_none() || then != *now)
        });
        let has_changed = !files.is_empty() || !gone.is_empty();
        if has_changed || index.totals()?.stamp != stamp {
            let batch = index.batch()?;
            gone.keys().try_for_each(|file| index.remove_file(file))?;
            for (file, stamp) in &files {
                index.put_file(file, stamp, self.take_in(file)?.as_deref())?;
            }
            index.set_totals(&stamp)?;
            batch.commit()?;
        }
        if has_changed || !self.folder.has_contents() {
            let entries = index.all()?.into_iter().map(|(_, entry)| (entry.file, entry.summary));
            // It is for people, and recall works without it.
            if let Err(error) = self.folder.write_contents(&entries.collect::<Vec<_>>()) {
                tracing::warn!(%error, "the list of memories is behind");
            }
        }
        Ok(())
    }

    /// Indexes a file, and says what its owner should know of it.
    fn take_in(&self, file: &str) -> Result<Option<String>, Error> {
        let skip = |why: String| {
            self.index().remove(file)?;
            Ok(Some(format!("is skipped: {why}")))
        };
        let content = match self.folder.read(file) {
            Ok(content) => content,
            Err(error) => return skip(error.to_string()),
        };
        let clean = self.secrets.redact(&content.text);
        let document = match Document::parse(&clean) {
            Ok(document) => document,
            Err(why) => return skip(why),
        };
        let (text, kind) = (document.text(), document.kind.unwrap_or(self.scope.plain_kind()));
        let terms = words::indexed(&[stem(file), &document.description, text].join("\n"));
        let entry = Entry {
            file: file.to_owned(),
            kind,
            updated: content.updated,
            length: terms.len() as u32,
            summary: document.summary(),
            text: text.to_owned(),
        };
        self.index().put(&entry, &terms.join(" "))?;
        let secret = (clean != content.text).then_some("holds a secret, which is left out");
        let garbled = content.is_garbled.then_some("is not UTF-8, so some letters are left out");
        Ok(secret.or(garbled).map(String::from))
    }
}
