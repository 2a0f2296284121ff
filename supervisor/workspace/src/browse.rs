//! Looking into one tree.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use stell_proto::worker::v1::FileKind;

use crate::{Entry, Error, TreeId, Trees};

impl Trees {
    /// What is at a path, of which the empty one is the tree itself.
    pub fn find(&self, tree: TreeId, path: &Path) -> Result<Option<Entry>, Error> {
        let mut found = Entry::of_tree(tree);
        for name in path {
            let Some(inner) = self.entries(found)?.into_iter().find(|(it, _)| it == name) else {
                return Ok(None);
            };
            found = inner.1;
        }
        Ok(Some(found))
    }

    /// What a folder holds, by name. A file holds nothing.
    pub fn entries(&self, folder: Entry) -> Result<Vec<(OsString, Entry)>, Error> {
        let entries = self.list(folder.is_folder().then_some(folder.id))?.into_iter();
        Ok(entries.map(|(name, entry)| (OsStr::from_bytes(&name).into(), entry)).collect())
    }

    /// The bytes of a file or the target of a link. `None` if neither store has them.
    pub fn read(&self, entry: Entry) -> Option<Vec<u8>> {
        self.ask_stores(entry, |objects| Ok(objects.read(entry.id)?.data().to_vec()))
    }

    /// The length of what [`Self::read`] gives.
    pub fn size(&self, entry: Entry) -> Option<u64> {
        self.ask_stores(entry, |objects| Ok(objects.read_header(entry.id)?.0 as u64))
    }

    fn ask_stores<T>(
        &self,
        entry: Entry,
        ask: impl Fn(&git2::Odb<'_>) -> Result<T, git2::Error>,
    ) -> Option<T> {
        if entry.is_folder() || entry.kind() == FileKind::Uncovered {
            return None;
        }
        self.own.odb().and_then(|own| ask(&own)).or_else(|_| ask(&self.borrowed)).ok()
    }
}
