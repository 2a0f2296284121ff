//! Finding a checkout's git directories, for which git itself would need a process.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::files::path_of;

const MAX_PATH_BYTES: u64 = 8 << 10;

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Folders {
    pub(super) own: PathBuf,
    /// What linked worktrees have in common.
    pub(super) shared: PathBuf,
}

impl Folders {
    /// `None` if there is no `.git` at `root`.
    pub(super) fn of(root: &Path) -> Option<Self> {
        let own = match root.join(".git") {
            folder if folder.is_dir() => folder,
            file => root.join(path_in(&file, b"gitdir: ")?),
        };
        let common = path_in(&own.join("commondir"), b"");
        Some(Self { shared: common.map_or_else(|| own.clone(), |path| own.join(path)), own })
    }
}

fn path_in(file: &Path, label: &[u8]) -> Option<PathBuf> {
    // A pipe would never end.
    let file = File::open(file.is_file().then_some(file)?).ok()?;
    let mut line = Vec::new();
    file.take(MAX_PATH_BYTES).read_to_end(&mut line).ok()?;
    Some(path_of(line.strip_prefix(label)?.trim_ascii_end()))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_linked_worktree_shares_the_folder_of_the_main_one() {
        let scratch = tempfile::tempdir().unwrap();
        let [main, linked] = ["main", "linked"].map(|name| scratch.path().join(name));
        let own = main.join(".git/worktrees/linked");
        fs::create_dir_all(&own).unwrap();
        fs::create_dir(&linked).unwrap();
        assert_eq!(Folders::of(&linked), None);

        fs::write(linked.join(".git"), format!("gitdir: {}\r\n", own.display())).unwrap();
        fs::write(own.join("commondir"), "../..\n").unwrap();

        assert_eq!(Folders::of(&linked), Some(Folders { shared: own.join("../.."), own }));
        assert_eq!(Folders::of(&main).unwrap().shared, main.join(".git"));
    }
}
