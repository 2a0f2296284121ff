//! Where the code of packages lies: in `STELL_HOME`, which no sandbox can write.
//!
//! A package's folder is named by its digest, and appears and goes by a rename.

use std::fs::{self, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use stell_package::{Package, archive};
use stell_proto::{Home, Problem};
use stell_sandbox::remove_tree;
use tempfile::TempDir;

const FILES: &str = "files";
const ARCHIVE: &str = "package.tar.gz";
/// How `tempfile` starts its names.
const TEMPORARY: &str = ".tmp";
/// No trial uses its folder for this long.
const ABANDONED_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Debug)]
pub(crate) struct Depot {
    path: PathBuf,
    settings_file: PathBuf,
}

impl Depot {
    pub(crate) fn of(home: &Home) -> Self {
        Self { path: home.path().join("mcp-packages"), settings_file: home.config_file() }
    }

    /// The code of the package that a server's settings name.
    pub(crate) fn files(&self, package: &str) -> PathBuf {
        self.path.join(package).join(FILES)
    }

    pub(super) fn install(&self, package: &Package) -> Result<(), Problem> {
        let folder = self.path.join(package.digest());
        if folder.exists() {
            return Ok(());
        }
        let unpacked = self.unpack(package)?;
        stell_store::replace_file(&unpacked.path().join(ARCHIVE), &archive::pack(package)?)?;
        let moved = fs::rename(unpacked.path(), &folder);
        moved.and_then(|()| fs::File::open(&self.path)?.sync_all()).map_err(cannot_write(&folder))
    }

    /// As it was accepted.
    pub(super) fn installed(&self, digest: &str) -> Result<Package, Problem> {
        let file = self.path.join(digest).join(ARCHIVE);
        let bytes = fs::read(&file)
            .map_err(|error| Problem::failed(format!("cannot read {}: {error}", file.display())))?;
        Ok(archive::unpack(&bytes)?.package)
    }

    /// Into a temporary folder, whose name can stand for a digest.
    pub(super) fn unpack(&self, package: &Package) -> Result<TempDir, Problem> {
        let write = || -> io::Result<TempDir> {
            fs::create_dir_all(&self.path)?;
            let folder = tempfile::tempdir_in(&self.path)?;
            for file in package.files() {
                let path = folder.path().join(FILES).join(&file.path);
                fs::create_dir_all(path.parent().unwrap_or(folder.path()))?;
                let mode = if file.is_executable { 0o500 } else { 0o400 };
                let mut new =
                    OpenOptions::new().write(true).create_new(true).mode(mode).open(path)?;
                new.write_all(&file.content)?;
                new.sync_data()?;
            }
            Ok(folder)
        };
        write().map_err(cannot_write(&self.path))
    }

    /// If the settings cannot be read, it stays.
    pub(super) fn remove_unless_declared(&self, digest: &str) {
        let is_declared = match fs::read_to_string(&self.settings_file) {
            Ok(settings) => settings.contains(digest),
            Err(error) => error.kind() != ErrorKind::NotFound,
        };
        if !is_declared && let Ok(bin) = tempfile::tempdir_in(&self.path) {
            let _ = fs::rename(self.path.join(digest), bin.path().join(digest));
        }
    }

    /// Removes the temporary folders that a crash has left.
    pub(super) fn sweep(&self) {
        let age = |path: &Path| path.symlink_metadata().ok()?.modified().ok()?.elapsed().ok();
        for path in entries(&self.path) {
            if is_temporary(&path) && age(&path) > Some(ABANDONED_AFTER) {
                remove_tree(&path);
            }
        }
    }
}

pub(super) fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

pub(super) fn is_temporary(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(TEMPORARY))
}

fn cannot_write(path: &Path) -> impl FnOnce(io::Error) -> Problem {
    move |error| Problem::failed(format!("cannot write {}: {error}", path.display()))
}
