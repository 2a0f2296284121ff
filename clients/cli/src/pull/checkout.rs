//! The user's files. No link is followed, and nothing is replaced but what the plan has seen.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, Metadata, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use stell_proto::Problem;

use super::{Content, Kind};

#[derive(Debug)]
pub(crate) struct Checkout {
    pub(crate) root: PathBuf,
}

/// Files that are about to be removed. They are known by their inodes, since a file system that
/// ignores case has several names for each.
#[derive(Debug, Default)]
pub(super) struct Doomed(HashSet<(u64, u64)>);

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Found {
    Free(Option<Content>),
    /// This is in the way: a folder at the path, or no ordinary folder above it.
    Blocked(PathBuf),
}

impl Doomed {
    fn has(&self, file: &Metadata) -> bool {
        self.0.contains(&(file.dev(), file.ino()))
    }

    /// Whether nothing but empty folders will be left there.
    fn covers(&self, path: &Path) -> io::Result<bool> {
        let found = fs::symlink_metadata(path)?;
        if !found.is_dir() {
            return Ok(self.has(&found));
        }
        fs::read_dir(path)?.try_fold(true, |all, entry| Ok(all && self.covers(&entry?.path())?))
    }
}

impl Checkout {
    /// The repository that holds `directory`, or else that directory. It never holds all of the
    /// user's home, whose files a shell or `ssh` obeys.
    pub(crate) fn find(directory: &Path, user_home: &Path) -> Result<Self, Problem> {
        let unfit = |why: &str| {
            Problem::invalid(format!("cannot pull into {}: {why}", directory.display()))
                .hint("run it in your copy of the project, or name that with -C")
        };
        let real = directory.canonicalize().map_err(|error| unfit(&error.to_string()))?;
        let user_home = user_home.canonicalize().unwrap_or_else(|_| user_home.to_owned());
        if !real.is_dir() || user_home.starts_with(&real) {
            return Err(unfit("it is not the folder of a project"));
        }
        let mut folders = real.ancestors().take_while(|at| !user_home.starts_with(at));
        let root = folders.find(|at| at.join(".git").exists()).unwrap_or(&real);
        match is_git_directory(root) {
            true => Err(unfit("it is a bare repository")),
            false => Ok(Self { root: root.to_owned() }),
        }
    }

    /// What is at a path once the `doomed` files are gone.
    pub(super) fn look(&self, path: &Path, doomed: &Doomed) -> io::Result<Found> {
        let mut way = PathBuf::new();
        for name in path {
            way.push(name);
            let whole = self.root.join(&way);
            let found = match fs::symlink_metadata(&whole) {
                Err(error) if error.kind() == ErrorKind::NotFound => break,
                found => found?,
            };
            let is_last = way == path;
            if doomed.has(&found) || (is_last && doomed.covers(&whole)?) {
                break;
            } else if is_last && (found.is_file() || found.is_symlink()) {
                return Ok(Found::Free(Some(read(&whole, &found)?)));
            } else if is_last || !found.is_dir() || is_git_directory(&whole) {
                return Ok(Found::Blocked(way));
            }
        }
        Ok(Found::Free(None))
    }

    pub(super) fn doom(&self, path: &Path, doomed: &mut Doomed) -> io::Result<()> {
        let file = fs::symlink_metadata(self.root.join(path))?;
        doomed.0.insert((file.dev(), file.ino()));
        Ok(())
    }

    /// Puts `new` in place of `seen`, in one step.
    pub(super) fn replace(
        &self,
        path: &Path,
        seen: Option<&Content>,
        new: Option<&Content>,
    ) -> io::Result<()> {
        if !matches!(self.look(path, &Doomed::default())?, Found::Free(now) if now.as_ref() == seen)
        {
            return Err(io::Error::other("it has changed meanwhile"));
        }
        let whole = self.root.join(path);
        let Some(Content { kind, bytes }) = new else {
            fs::remove_file(&whole)?;
            // As git does. It stops at the first folder that holds something.
            let mut folders = whole.ancestors().skip(1).take_while(|at| *at != self.root);
            let _ = folders.try_for_each(fs::remove_dir);
            return Ok(());
        };
        let (folder, old) = (whole.with_file_name(""), fs::symlink_metadata(&whole).ok());
        fs::create_dir_all(&folder)?;
        if old.as_ref().is_some_and(Metadata::is_dir) {
            remove_empty_folders(&whole)?;
        }
        let mut draft = tempfile::Builder::new();
        draft.prefix(".stell-pull-");
        if *kind == Kind::Link {
            let link = draft.make_in(&folder, |at| symlink(OsStr::from_bytes(bytes), at))?;
            return Ok(link.into_temp_path().persist(&whole)?);
        }
        // The umask counts for a new file, and an old one keeps its mode.
        let is_executable = *kind == Kind::Executable;
        draft.permissions(Permissions::from_mode(if is_executable { 0o777 } else { 0o666 }));
        let mut file = draft.tempfile_in(&folder)?;
        if let Some(old) = old.filter(Metadata::is_file) {
            file.as_file().set_permissions(Permissions::from_mode(mode(&old, is_executable)))?;
        }
        file.write_all(bytes)?;
        // It may hold the only copy of the user's own changes.
        file.as_file().sync_data()?;
        Ok(file.into_temp_path().persist(&whole)?)
    }
}

/// A repository's own folder need not be called `.git`.
fn is_git_directory(folder: &Path) -> bool {
    folder.join("HEAD").is_file() && folder.join("objects").is_dir()
}

fn read(path: &Path, file: &Metadata) -> io::Result<Content> {
    if file.is_symlink() {
        let bytes = fs::read_link(path)?.into_os_string().into_vec();
        return Ok(Content { kind: Kind::Link, bytes });
    }
    let kind = if file.mode() & 0o100 == 0 { Kind::File } else { Kind::Executable };
    Ok(Content { kind, bytes: fs::read(path)? })
}

/// Whoever may read a file that becomes executable may run it.
fn mode(old: &Metadata, is_executable: bool) -> u32 {
    match old.mode() & 0o777 {
        mode if (mode & 0o100 != 0) == is_executable => mode,
        mode if is_executable => mode | ((mode & 0o444) >> 2),
        mode => mode & 0o666,
    }
}

fn remove_empty_folders(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            remove_empty_folders(&entry.path())?;
        }
    }
    fs::remove_dir(folder)
}
