//! Copying trees from one store to another, without the objects that the other has.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

use git2::{ObjectType, Odb, Oid};
use stell_proto::worker::v1::{FileKind, Object, ObjectName};

use crate::{Entry, Error, TreeId, Trees};

impl Trees {
    /// Every object that these trees are made of, once.
    pub fn inventory(&self, trees: &[TreeId]) -> Result<Vec<ObjectName>, Error> {
        let (mut seen, mut names) = (HashSet::new(), Vec::new());
        let mut pending: Vec<_> = trees.iter().copied().map(Entry::of_tree).collect();
        while let Some(entry) = pending.pop() {
            if entry.kind() != FileKind::Uncovered && seen.insert(entry.id) {
                let is_tree = entry.is_folder();
                names.push(ObjectName { id: entry.id.as_bytes().into(), is_tree });
                pending.extend(self.list(is_tree.then_some(entry.id))?.into_values());
            }
        }
        Ok(names)
    }

    /// Others may write the store, so an object counts only if its content has its name. One that
    /// fails this is removed, to make way for the right one.
    pub fn lacks(&self, name: &ObjectName) -> bool {
        let Ok(id) = Oid::from_bytes(&name.id) else { return true };
        let holds = |objects: &Odb<'_>| objects.read(id).is_ok();
        let Ok(own) = self.own.odb() else { return true };
        if own.exists(id) {
            if holds(&own) {
                return false;
            }
            let name = id.to_string();
            let _ = fs::remove_file(self.objects().join(&name[..2]).join(&name[2..]));
        }
        // Folders are listed from the store alone.
        name.is_tree || !holds(&self.borrowed)
    }

    pub fn export(&self, name: &ObjectName) -> Result<Object, Error> {
        let (id, own) = (Oid::from_bytes(&name.id)?, self.own.odb()?);
        let data = own.read(id).or_else(|_| self.borrowed.read(id))?.data().to_vec();
        Ok(Object { data, is_tree: name.is_tree })
    }

    pub fn import(&self, object: &Object) -> Result<(), Error> {
        let kind = if object.is_tree { ObjectType::Tree } else { ObjectType::Blob };
        self.own.odb()?.write(kind, &object.data)?;
        Ok(())
    }

    /// Lets a worker name the store's own blobs too, for one whose repository was made of them.
    pub fn lend_own(&self) {
        // Without it, the worker sends the bytes.
        let _ = self.borrowed.add_disk_alternate(&self.objects().to_string_lossy());
    }

    fn objects(&self) -> PathBuf {
        self.own.path().join("objects")
    }
}

#[cfg(test)]
mod tests {
    use git2::Repository;

    use super::*;
    use crate::trees::tests::{scratch, tree};

    /// The contents of the files that had to be sent.
    fn send(from: &Trees, to: &Trees, tree: TreeId) -> Vec<String> {
        let names = from.inventory(&[tree]).unwrap();
        let lacking = names.iter().filter(|name| to.lacks(name));
        let objects: Vec<_> = lacking.map(|name| from.export(name).unwrap()).collect();
        objects.iter().for_each(|object| to.import(object).unwrap());
        let files = objects.into_iter().filter(|object| !object.is_tree);
        files.map(|file| String::from_utf8(file.data).unwrap()).collect()
    }

    #[test]
    fn content_is_sent_once_and_not_at_all_if_the_store_or_its_seed_has_it() {
        let ((_from, from), pod) = (scratch(), tempfile::tempdir().unwrap());
        let seed = pod.path().join("seed");
        Repository::init_bare(&seed).unwrap().blob(b"seeded").unwrap();
        let to = Trees::open(&pod.path().join("store"), Some(&seed)).unwrap();

        let first = tree(&from, &[("a", "twice"), ("deep/b", "twice"), ("c", "seeded")]);
        assert_eq!(send(&from, &to, first), ["twice"]);
        let second = tree(&from, &[("moved", "twice"), ("deep/c", "seeded"), ("d", "new")]);
        assert_eq!(send(&from, &to, second), ["new"]);

        to.unpack_into(second, &pod.path().join("files")).unwrap();
        assert_eq!(fs::read(pod.path().join("files/deep/c")).unwrap(), b"seeded");
    }

    #[test]
    fn an_object_that_has_been_swapped_for_another_is_sent_again() {
        let ((_from, from), (folder, to)) = (scratch(), scratch());
        let files = tree(&from, &[("a", "right")]);
        send(&from, &to, files);
        let place = |content: &[u8]| {
            let name = to.store(content).unwrap().to_string();
            to.objects().join(&name[..2]).join(&name[2..])
        };
        fs::rename(place(b"wrong"), place(b"right")).unwrap();

        let to = Trees::open(folder.path(), None).unwrap();
        assert_eq!(send(&from, &to, files), ["right"]);
        assert!(send(&from, &to, files).is_empty());
    }
}
