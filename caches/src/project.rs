//! Finds the manifests and lock files that say which toolchains a project uses.

use std::cell::OnceCell;
use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};

use crate::borrow::{entries, name};

/// Deep enough for `services/api/package-lock.json`.
const DEPTH: usize = 2;
/// Keeps the search to a few milliseconds in a workspace of any size.
const FOLDERS: usize = 200;
const GENERATED: &[&str] = &["__pycache__", "build", "dist", "node_modules", "target", "venv"];

pub(crate) struct Project<'a> {
    pub(crate) workspace: &'a Path,
    files: OnceCell<Vec<PathBuf>>,
}

impl<'a> Project<'a> {
    pub(crate) fn new(workspace: &'a Path) -> Self {
        Self { workspace, files: OnceCell::new() }
    }

    /// The text of each file near the top whose name is wanted.
    pub(crate) fn read(&self, wanted: impl Fn(&str) -> bool) -> Vec<String> {
        let files = self.files().iter().filter(|file| wanted(name(file)));
        files.filter_map(|file| fs::read_to_string(file).ok()).collect()
    }

    pub(crate) fn has(&self, wanted: &str) -> bool {
        self.files().iter().any(|file| name(file) == wanted)
    }

    fn files(&self) -> &[PathBuf] {
        self.files.get_or_init(|| {
            let mut files = Vec::new();
            let mut queue = VecDeque::from([(self.workspace.to_owned(), 0)]);
            for _ in 0..FOLDERS {
                let Some((folder, depth)) = queue.pop_front() else { break };
                for (path, kind) in entries(&folder) {
                    let skipped = name(&path).starts_with('.') || GENERATED.contains(&name(&path));
                    if kind.is_file() {
                        files.push(path);
                    } else if kind.is_dir() && depth < DEPTH && !skipped {
                        queue.push_back((path, depth + 1));
                    }
                }
            }
            files
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scratch::Scratch;

    #[test]
    fn lock_files_are_found_in_subprojects_but_not_in_dependencies() {
        let scratch = Scratch::new();
        for folder in [".", "services/api", "node_modules/a", ".git", "a/b/c"] {
            scratch.write(&format!("work/{folder}/lock"), folder);
        }
        let found = Project::new(&scratch.path("work")).read(|name| name == "lock");
        assert_eq!(found, [".", "services/api"]);
    }
}
