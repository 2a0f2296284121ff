//! The protected paths that a command could write, were nothing done about it.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use stell_permissions::{Place, Places};
use stell_sandbox::{Expansion, PathSet, absolute, git_control_files};
use tokio::task::block_in_place;

use super::{Kind, Site};

const MAX_GITMODULES_BYTES: u64 = 1 << 20;

impl Site {
    /// Present or not. A worktree has none: its changes are checked when they are merged.
    pub(crate) fn guarded(&self) -> Vec<PathBuf> {
        let mut links = HashMap::new();
        let mut is_link = |folder| *links.entry(folder).or_insert_with(|| Path::is_symlink(folder));
        // A project's own pattern and link could otherwise have any file of the user's put back.
        let paths = self.found_guarded().paths.iter();
        paths.filter(|&path| !path.ancestors().skip(1).any(&mut is_link)).cloned().collect()
    }

    pub(super) fn found_guarded(&self) -> &Expansion {
        self.guarded.get_or_init(|| block_in_place(|| self.find_guarded()))
    }

    fn find_guarded(&self) -> Expansion {
        if self.kind == Kind::Worktree {
            return Expansion { paths: Vec::new(), unfinished: Vec::new() };
        }
        let (setup, dot_git) = (&self.setup, self.workspace.join(".git"));
        let users =
            PathSet::new(&setup.settings.sandbox.protect, &self.workspace, &setup.user_home);
        let Expansion { paths: matches, unfinished } = users.unwrap_or_default().search();
        let mut paths = self.protected.literals();
        paths.extend(matches);
        paths.extend(self.submodule_pointers());
        // A repository on the way up would be the next run's workspace, without this one's settings.
        let below_root = self.directory.ancestors().take_while(|folder| *folder != self.workspace);
        paths.extend(below_root.map(|folder| folder.join(".git")));

        let writable = [self.writable(), vec![self.workspace.clone()]].concat();
        paths.retain(|path| {
            // Git's own are in `git_controls`. With no repository yet, the agent may make one.
            let is_gits = path.parent() == Some(&dot_git);
            !is_gits
                && writable.iter().any(|root| path.starts_with(root))
                && self.place(path) != Place::Hidden
        });
        Expansion { paths, unfinished }
    }

    /// The files of the user's repository through which git can be made to run a program.
    pub(crate) fn git_controls(&self) -> Vec<PathBuf> {
        self.users_git().map(|git| git_control_files(&git.shared)).unwrap_or_default()
    }

    /// Git follows these when it looks at the superproject.
    fn submodule_pointers(&self) -> Vec<PathBuf> {
        let (file, mut text) = (self.workspace.join(".gitmodules"), String::new());
        if file.symlink_metadata().is_ok_and(|file| file.is_file()) {
            let _ = File::open(file)
                .and_then(|file| file.take(MAX_GITMODULES_BYTES).read_to_string(&mut text));
        }
        let paths = text.lines().filter_map(|line| line.trim().strip_prefix("path = "));
        let pointers = paths.map(|path| absolute(path, &self.workspace, "/").join(".git"));
        pointers.filter(|pointer| pointer.is_file()).collect()
    }
}
