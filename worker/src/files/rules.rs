//! Git's ignore rules, folder by folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

pub(super) const FILE_NAME: &str = ".gitignore";

#[derive(Debug)]
pub(super) struct Rules {
    root: PathBuf,
    /// Every folder that has been entered, by its relative path.
    pub(super) folders: BTreeMap<PathBuf, Option<Gitignore>>,
    /// The repository's own list, and then the user's.
    everywhere: [Option<Gitignore>; 2],
}

impl Rules {
    pub(super) fn new(root: PathBuf, exclude_file: Option<&Path>) -> Self {
        let users = GitignoreBuilder::new(&root).build_global().0;
        let everywhere = [exclude_file.and_then(|file| read(&root, file)), Some(users)];
        Self { root, folders: BTreeMap::new(), everywhere }
    }

    pub(super) fn enter(&mut self, folder: &Path) {
        let absolute = self.root.join(folder);
        self.folders.insert(folder.to_owned(), read(&absolute, &absolute.join(FILE_NAME)));
    }

    /// The nearest rule that speaks of a path decides.
    pub(super) fn ignore(&self, path: &Path, is_folder: bool) -> bool {
        let absolute = self.root.join(path);
        let above = path.ancestors().skip(1).filter_map(|folder| self.folders.get(folder));
        let verdicts = above.chain(&self.everywhere).flatten();
        let mut verdicts = verdicts.map(|rules| rules.matched(&absolute, is_folder));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }
}

fn read(root: &Path, file: &Path) -> Option<Gitignore> {
    let bytes = file.is_file().then(|| std::fs::read(file).ok())??;
    let mut rules = GitignoreBuilder::new(root);
    for line in encoding_rs::UTF_8.decode(&bytes).0.lines() {
        // Git too goes on after a line that makes no sense.
        let _ = rules.add_line(None, line);
    }
    rules.build().ok()
}
