//! Finding the workspace of a directory, without running git in it.

use std::fs;
use std::path::{Path, PathBuf};

/// A `.git` file or a `commondir` holds one path.
const MAX_POINTER_BYTES: u64 = 8 << 10;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub root: PathBuf,
    pub git: Option<GitDirs>,
}

/// These are one folder, `.git`, but in a linked worktree or a submodule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GitDirs {
    /// Holds HEAD and the index.
    pub own: PathBuf,
    /// Holds the objects, the refs and the configuration.
    pub shared: PathBuf,
}

impl Location {
    /// The git root that holds `directory`, or else that directory. A repository of dot files does
    /// not make all of `home` the workspace of everything in it.
    pub fn find(directory: &Path, home: &Path) -> Self {
        let candidates = directory.ancestors();
        let mut candidates = candidates.take_while(|at| *at == directory || !home.starts_with(at));
        let found = candidates.find_map(|root| Some(Self::at(root)).filter(|at| at.git.is_some()));
        found.unwrap_or_else(|| Self { root: directory.to_owned(), git: None })
    }

    /// A workspace whose root is known.
    pub fn at(root: &Path) -> Self {
        let dot_git = root.join(".git");
        let own = follow(&dot_git, "gitdir: ").unwrap_or(dot_git);
        let shared = follow(&own.join("commondir"), "").unwrap_or_else(|| own.clone());
        let is_repository = own.join("HEAD").is_file() && shared.join("objects").is_dir();
        let real = own.canonicalize().ok().zip(shared.canonicalize().ok());
        let git = real.filter(|_| is_repository).map(|(own, shared)| GitDirs { own, shared });
        Self { root: root.to_owned(), git: git.filter(|git| git.belong_to(root)) }
    }
}

impl GitDirs {
    /// A `.git` that leads elsewhere counts only if that repository names this folder in return. An
    /// agent could otherwise plant one, and be given the right to write any repository.
    fn belong_to(&self, root: &Path) -> bool {
        let is = |path: Option<PathBuf>, expected: &Path| {
            path.and_then(|path| path.canonicalize().ok()).is_some_and(|path| path == expected)
        };
        if self.own != self.shared {
            let is_listed = self.own.parent() == Some(&self.shared.join("worktrees"));
            return is_listed && is(follow(&self.own.join("gitdir"), ""), &root.join(".git"));
        }
        let work_tree = || {
            let file = Some(self.own.join("config")).filter(|file| file.is_file())?;
            git2::Config::open(&file).and_then(|config| config.get_path("core.worktree")).ok()
        };
        self.own.starts_with(root) || is(work_tree().map(|path| self.own.join(path)), root)
    }
}

fn follow(pointer: &Path, prefix: &str) -> Option<PathBuf> {
    fs::metadata(pointer).ok().filter(|file| file.is_file() && file.len() < MAX_POINTER_BYTES)?;
    let text = fs::read_to_string(pointer).ok()?;
    Some(pointer.parent()?.join(text.strip_prefix(prefix)?.trim_end_matches(['\r', '\n'])))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scratch(folders: &[&str], files: &[(&str, &str)]) -> (tempfile::TempDir, PathBuf) {
        let scratch = tempfile::tempdir().unwrap();
        let home = scratch.path().canonicalize().unwrap();
        folders.iter().for_each(|folder| fs::create_dir_all(home.join(folder)).unwrap());
        files.iter().for_each(|(file, text)| fs::write(home.join(file), text).unwrap());
        (scratch, home)
    }

    #[test]
    fn home_is_the_workspace_only_when_started_there() {
        let (_scratch, home) = scratch(&[".git/objects", "notes"], &[(".git/HEAD", "")]);
        let notes = home.join("notes");
        assert_eq!(Location::find(&notes, &home), Location { root: notes.clone(), git: None });
        assert_eq!(Location::find(&home, &home).git.unwrap().own, home.join(".git"));
        assert_eq!(Location::find(&notes, Path::new("/elsewhere")).root, home);
    }

    #[test]
    fn a_linked_worktree_leads_to_the_shared_git_directory_and_a_planted_pointer_nowhere() {
        let (_scratch, home) = scratch(
            &["main/.git/objects", "main/.git/worktrees/side", "side/src", "planted"],
            &[
                ("main/.git/worktrees/side/HEAD", ""),
                ("main/.git/worktrees/side/commondir", "../..\n"),
                ("main/.git/worktrees/side/gitdir", "../../../../side/.git\n"),
                ("planted/.git", "gitdir: ../main/.git/worktrees/side\n"),
                ("side/.git", "gitdir: ../main/.git/worktrees/side\n"),
            ],
        );
        let (own, shared) = (home.join("main/.git/worktrees/side"), home.join("main/.git"));
        let expected = Location { root: home.join("side"), git: Some(GitDirs { own, shared }) };
        assert_eq!(Location::find(&home.join("side/src"), &home), expected);
        assert_eq!(Location::at(&home.join("planted")).git, None);
    }
}
