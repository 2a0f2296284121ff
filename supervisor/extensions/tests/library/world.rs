//! A scratch user with one project, in which `.env` and `secrets` are hidden.

use std::fs;
use std::path::{Path, PathBuf};

use stell_extensions::{Cache, Library, Relocations, Sources, Unscreened, load};

pub(crate) struct World {
    _scratch: tempfile::TempDir,
    root: PathBuf,
    pub(crate) cache: Cache,
    pub(crate) stell_home: PathBuf,
    pub(crate) home: PathBuf,
    pub(crate) relocations: Relocations,
    pub(crate) workspace: PathBuf,
    pub(crate) directory: PathBuf,
}

impl World {
    pub(crate) fn new() -> Self {
        let scratch = tempfile::tempdir().expect("a scratch folder");
        let root = scratch.path().canonicalize().expect("its real path");
        let (home, workspace) = (root.join("home"), root.join("project"));
        let (stell_home, directory) = (home.join(".stell"), workspace.clone());
        let (cache, relocations) = (Cache::default(), Relocations::default());
        Self { _scratch: scratch, root, cache, stell_home, home, relocations, workspace, directory }
    }

    /// `~/x` is in the home folder, `/x` beside it, and the rest in the project. Makes its folder.
    pub(crate) fn path(&self, path: &str) -> PathBuf {
        let path = match (path.strip_prefix("~/"), path.strip_prefix('/')) {
            (Some(rest), _) => self.home.join(rest),
            (_, Some(rest)) => self.root.join(rest),
            _ => self.workspace.join(path),
        };
        fs::create_dir_all(path.parent().expect("a parent")).expect("a folder");
        path
    }

    pub(crate) fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(path), content).expect("a file");
    }

    pub(crate) fn link(&self, path: &str, target: impl AsRef<Path>) {
        std::os::unix::fs::symlink(target, self.path(path)).expect("a link");
    }

    pub(crate) fn sources(&self) -> Sources<'_> {
        Sources {
            stell_home: &self.stell_home,
            user_home: &self.home,
            relocations: &self.relocations,
            workspace: &self.workspace,
            directory: &self.directory,
            may_read: &|path| !path.iter().any(|name| name == ".env" || name == "secrets"),
            is_ruled_out: &|_, real| real.ends_with("denied.md"),
        }
    }

    pub(crate) fn unscreened(&self) -> Unscreened {
        load(&self.sources(), &self.cache)
    }

    pub(crate) fn trusted(&self) -> Library {
        self.unscreened().screened(true)
    }

    pub(crate) fn untrusted(&self) -> Library {
        self.unscreened().screened(false)
    }

    /// What is skipped, a line each.
    pub(crate) fn skipped(&self) -> String {
        self.trusted().skipped().iter().map(|skipped| format!("{skipped}\n")).collect()
    }
}

pub(crate) fn markdown(fields: &str, body: &str) -> String {
    format!("---\n{fields}\n---\n{body}\n")
}
