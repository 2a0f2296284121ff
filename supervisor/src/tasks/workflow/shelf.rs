//! Finding and reading the files of workflows.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::path::{Path, PathBuf};

use nix::dir::Dir;
use nix::errno::Errno;
use nix::fcntl::{AT_FDCWD, OFlag, openat};
use nix::sys::stat::Mode;
use stell_proto::Problem;

use super::format::Workflow;

const FOLDER: &str = "workflows";
const EXTENSION: &str = ".toml";
const MAX_FILES: usize = 256;
const MAX_FILE_BYTES: u64 = 256 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Owner {
    /// Its files come with a clone, so no link among them is followed: it could lead to a secret.
    Project,
    User,
}

/// A folder of workflows, held open so that it cannot be swapped for a link.
#[derive(Debug)]
pub(super) struct Shelf {
    pub(super) owner: Owner,
    pub(super) names: BTreeSet<String>,
    path: PathBuf,
    folder: OwnedFd,
}

impl Shelf {
    /// The workflows in a `.stell` folder, if it has any.
    pub(super) fn open(above: &Path, owner: Owner) -> Result<Option<Self>, Problem> {
        let path = above.join(FOLDER);
        let open = || {
            let folder = open_in(open_in(AT_FDCWD, above, owner)?, FOLDER.as_ref(), owner)?;
            Ok::<_, io::Error>((names_in(&folder)?, folder))
        };
        use io::ErrorKind::{NotADirectory, NotFound};
        match open() {
            Ok((names, folder)) => Ok(Some(Self { owner, names, path, folder })),
            Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(None),
            Err(error) => Err(unreadable(&path, &error)),
        }
    }

    pub(super) fn read(&self, name: &str) -> Result<Workflow, Problem> {
        let name = format!("{name}{EXTENSION}");
        let path = self.path.join(&name);
        let bytes = self.bytes(name.as_ref()).map_err(|error| unreadable(&path, &error))?;
        Workflow::parse(path.display().to_string(), &bytes)
    }

    fn bytes(&self, name: &Path) -> io::Result<Vec<u8>> {
        let (file, mut bytes) = (File::from(open_in(&self.folder, name, self.owner)?), Vec::new());
        if !file.metadata()?.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        match file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 {
            ..=MAX_FILE_BYTES => Ok(bytes),
            _ => Err(io::Error::other(format!("it is larger than {} KiB", MAX_FILE_BYTES >> 10))),
        }
    }
}

fn open_in(folder: impl AsFd, name: &Path, owner: Owner) -> io::Result<OwnedFd> {
    // Without O_NONBLOCK, opening a FIFO would wait for its other end.
    let mut flags = OFlag::O_RDONLY | OFlag::O_NONBLOCK | OFlag::O_NOCTTY | OFlag::O_CLOEXEC;
    flags.set(OFlag::O_NOFOLLOW, owner == Owner::Project);
    openat(&folder, name, flags, Mode::empty()).map_err(|errno| match (errno, owner) {
        (Errno::ELOOP, Owner::Project) => io::Error::other("links in a project are not followed"),
        _ => errno.into(),
    })
}

fn names_in(folder: &OwnedFd) -> io::Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    let flags = OFlag::O_RDONLY | OFlag::O_DIRECTORY | OFlag::O_CLOEXEC;
    for entry in Dir::openat(folder, ".", flags, Mode::empty())?.iter() {
        let entry = entry?;
        let name = entry.file_name().to_str().ok().and_then(|name| name.strip_suffix(EXTENSION));
        // Editors and macOS leave hidden files beside the real ones.
        names.extend(name.filter(|it| !it.is_empty() && !it.starts_with('.')).map(str::to_owned));
        if names.len() > MAX_FILES {
            return Err(io::Error::other(format!("it holds more than {MAX_FILES} workflows")));
        }
    }
    Ok(names)
}

fn unreadable(path: &Path, error: &io::Error) -> Problem {
    Problem::invalid(format!("cannot read {}: {error}", path.display()))
}
