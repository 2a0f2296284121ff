//! What a folder holds, byte for byte, as seen without stell or git.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::harness::World;

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Snapshot {
    root: PathBuf,
    /// Each described by its kind, its mode and its content.
    entries: BTreeMap<PathBuf, String>,
}

impl Snapshot {
    /// The project, less its `.git`.
    pub(super) fn of(world: &World) -> Self {
        Self::of_folder(world.project.clone())
    }

    pub(super) fn of_folder(root: PathBuf) -> Self {
        let (mut entries, mut pending) = (BTreeMap::new(), vec![root.clone()]);
        while let Some(folder) = pending.pop() {
            for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
                if entry.path() != root.join(".git") {
                    pending.extend(entry.file_type().unwrap().is_dir().then(|| entry.path()));
                    entries.insert(entry.path(), describe(&entry.path()));
                }
            }
        }
        Self { root, entries }
    }

    /// Asserts that the folder is as it was then.
    #[track_caller]
    pub(super) fn assert_holds(&self) {
        let (then, now) = (&self.entries, &Self::of_folder(self.root.clone()).entries);
        for path in BTreeSet::from_iter(then.keys().chain(now.keys())) {
            assert_eq!(now.get(path), then.get(path), "at {path:?}");
        }
    }
}

fn describe(path: &Path) -> String {
    let metadata = path.symlink_metadata().unwrap();
    if metadata.is_symlink() {
        format!("link to {:?}", path.read_link().unwrap())
    } else if metadata.is_dir() {
        "folder".into()
    } else {
        let mode = metadata.permissions().mode();
        format!("file {mode:o}: {}", fs::read(path).unwrap().escape_ascii())
    }
}
