//! A file that git already has is not copied. Its blob is borrowed from the user's repository, and
//! adopted as soon as the file changes, so that git may prune it from then on.

use std::path::Path;

use stell_proto::worker::v1::FileKind;

use crate::{Delta, Entry, Error, Trees};

impl Trees {
    /// Copies a borrowed blob into the store.
    pub fn adopt(&self, entry: Entry) -> Result<(), Error> {
        if entry.kind() != FileKind::Uncovered && !self.own.odb()?.exists(entry.id) {
            self.store(self.borrowed.read(entry.id)?.data())?;
        }
        Ok(())
    }

    /// Adopts both sides of each delta.
    pub(crate) fn adopt_all(&self, deltas: &[Delta]) -> Result<(), Error> {
        let mut entries = deltas.iter().flat_map(|delta| [delta.old, delta.new]).flatten();
        entries.try_for_each(|entry| self.adopt(entry))
    }

    /// Copies a borrowed blob now if it is a file of its own, for where a command could remove the
    /// user's repository. Packs are held open, and so outlast that.
    pub fn secure(&self, entry: Entry) {
        let name = entry.id.to_string();
        let place = |git: &Path| git.join("objects").join(&name[..2]).join(&name[2..]);
        let (source, target) = (self.users.as_deref().map(place), place(self.own.path()));
        if source.is_some_and(|source| source.is_file()) && !target.exists() {
            let _ = self.adopt(entry);
        }
    }
}

#[cfg(test)]
mod tests {
    use git2::Repository;
    use stell_proto::worker::v1::file_change::Content;
    use stell_proto::worker::v1::{FileChange, GitBlob};

    use super::*;

    #[test]
    fn a_blob_is_borrowed_only_at_its_true_size_and_outlives_the_repository_once_adopted() {
        let (user, store) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let id = Repository::init_bare(user.path()).unwrap().blob(b"a\n").unwrap().to_string();
        let trees = Trees::open(store.path(), Some(user.path())).unwrap();
        let claim = |size| {
            let content = Some(Content::GitBlob(GitBlob { id: id.clone(), size }));
            let kind = FileKind::Regular.into();
            trees
                .admit(FileChange { path: "a".into(), kind, content, ..Default::default() })
                .unwrap()
        };
        assert_eq!(claim(3), None);
        let (path, new) = claim(2).unwrap();
        trees.adopt(new.unwrap()).unwrap();
        drop(user);
        let change = trees.change(&Delta { path, old: None, new }).unwrap();
        assert_eq!(change.content, Some(Content::Data(b"a\n".into())));
    }
}
