//! The file system as one call may use it: its authorized targets, less what is hidden.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path};
use std::sync::Weak;

use crate::disk::{self, Access, Version, nofollow};
use crate::error::Failure;
use crate::{Targets, Workbench};

/// The largest file that is held in memory whole, to be edited or parsed.
const WHOLE_FILE_BYTES: u64 = 64 << 20;

#[derive(Debug, Clone)]
pub(crate) struct Files {
    pub(crate) bench: Workbench,
    targets: Targets,
    /// Dangles once nobody waits for the result.
    waiting: Weak<()>,
}

impl Files {
    pub(crate) fn new(bench: Workbench, targets: Targets, waiting: Weak<()>) -> Self {
        Self { bench, targets, waiting }
    }

    /// The real path that was authorized for `given`.
    pub(crate) fn target(&self, given: &str) -> Result<&Path, Failure> {
        let target = self.targets.get(given).ok_or_else(|| Failure::Unauthorized(given.into()))?;
        // A hidden name stays hidden when it is a link, as `.env` often is.
        let name = self.bench.absolute(given);
        let direct = name.components().all(|component| component != Component::ParentDir);
        if self.hides(target) || direct && self.hides(&name) {
            return Err(Failure::Hidden(given.into()));
        }
        Ok(target)
    }

    pub(crate) fn hides(&self, path: &Path) -> bool {
        self.bench.walls.hides(path)
    }

    /// `path` as the model would write it.
    pub(crate) fn display<'a>(&self, path: &'a Path) -> std::path::Display<'a> {
        path.strip_prefix(&self.bench.directory).unwrap_or(path).display()
    }

    /// Long loops ask this, since a blocking thread cannot be stopped from outside.
    pub(crate) fn still_wanted(&self) -> Result<(), Failure> {
        if self.waiting.strong_count() == 0 { Err(Failure::Cancelled) } else { Ok(()) }
    }

    /// Reads `file` until the call is cancelled.
    pub(crate) fn while_wanted<'a>(&'a self, file: &'a File) -> impl Read + 'a {
        WhileWanted { files: self, file }
    }

    /// Opens a file to show it to the model, and remembers it as read.
    pub(crate) fn open_to_show(&self, target: &Path) -> Result<File, Failure> {
        let (file, version) = open(target)?;
        self.bench.ledger.record(target, version);
        Ok(file)
    }

    /// Opens a file to change it, unless it has changed since the model saw it.
    pub(crate) fn open_to_change(&self, target: &Path) -> Result<File, Failure> {
        let (file, version) = open(target)?;
        if self.bench.ledger.contradicts(target, version) {
            return Err(Failure::Stale(target.to_owned()));
        }
        Ok(file)
    }

    /// Like [`Self::open_to_change`], for a file that need not exist.
    pub(crate) fn open_if_present(&self, target: &Path) -> Result<Option<File>, Failure> {
        match self.open_to_change(target) {
            Err(Failure::Io { source, .. }) if source.kind() == io::ErrorKind::NotFound => Ok(None),
            opened => opened.map(Some),
        }
    }

    /// Replaces a file's content with the model's edit of it.
    pub(crate) fn save_edit(&self, target: &Path, content: &[u8]) -> Result<(), Failure> {
        let version =
            disk::save(target, content, Access::Usual).map_err(Failure::io("write", target))?;
        self.bench.ledger.refresh(target, version);
        Ok(())
    }
}

struct WhileWanted<'a> {
    files: &'a Files,
    file: &'a File,
}

impl Read for WhileWanted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.files.still_wanted().map_err(io::Error::other)?;
        self.file.read(buffer)
    }
}

fn open(target: &Path) -> Result<(File, Version), Failure> {
    let file = nofollow::read(target).map_err(Failure::io("open", target))?;
    let version = Version::of(&file).map_err(Failure::io("read", target))?;
    Ok((file, version))
}

/// All of `file`, which was opened at `target`.
pub(crate) fn read_whole(mut file: &File, target: &Path) -> Result<Vec<u8>, Failure> {
    let failure = Failure::io("read", target);
    if file.metadata().map_err(&failure)?.len() > WHOLE_FILE_BYTES {
        let mebibytes = WHOLE_FILE_BYTES >> 20;
        let problem = format!("it is larger than {mebibytes} MiB; work on it with run_shell");
        return Err(failure(io::Error::other(problem)));
    }
    let mut content = Vec::new();
    file.read_to_end(&mut content).map_err(failure)?;
    Ok(content)
}
