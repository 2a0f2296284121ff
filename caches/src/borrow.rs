//! Puts the user's files into the project's cache, each in one atomic step, so that no lock is
//! needed. Never by a hard link, through which a write would reach the user's file.

use std::fs::{self, File, FileType};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// Links `own` to `theirs`, unless something is there already.
pub(crate) fn link(theirs: &Path, own: &Path) -> io::Result<()> {
    let linked = match symlink(theirs, own) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            make_parent(own).and_then(|_| symlink(theirs, own))
        }
        linked => linked,
    };
    match linked {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(at(own, &error)),
        _ => Ok(()),
    }
}

/// Copies a file that its tool rewrites in place, unless `own` is a copy that is no older.
pub(crate) fn copy(theirs: &Path, own: &Path) -> io::Result<()> {
    let Ok(source) = File::open(theirs) else { return Ok(()) };
    let changed = source.metadata()?.modified()?;
    let current = |own: fs::Metadata| own.is_file() && own.modified().is_ok_and(|at| at >= changed);
    if fs::symlink_metadata(own).is_ok_and(current) { Ok(()) } else { write(own, source) }
}

/// Replaces `own`, and never writes through a link that is there.
pub(crate) fn write(own: &Path, mut content: impl Read) -> io::Result<()> {
    let written = make_parent(own).and_then(|folder| {
        let mut file = NamedTempFile::new_in(folder)?;
        io::copy(&mut content, &mut file)?;
        Ok(file.persist(own)?)
    });
    written.map(drop).map_err(|error| at(own, &error))
}

/// Removes the links among `entries` whose target the user has deleted: a tool that downloaded
/// the package again would try to write it through the link.
pub(crate) fn drop_dangling(entries: Vec<(PathBuf, FileType)>) {
    for (path, kind) in entries {
        if kind.is_symlink() && !path.exists() {
            // Another agent may have been quicker.
            fs::remove_file(path).ok();
        }
    }
}

/// What a folder holds, in order. One that is missing or hidden holds nothing.
pub(crate) fn entries(folder: &Path) -> Vec<(PathBuf, FileType)> {
    let listed = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut found: Vec<_> = listed.filter_map(|e| Some((e.path(), e.file_type().ok()?))).collect();
    found.sort_unstable_by(|(a, _), (b, _)| a.as_os_str().cmp(b.as_os_str()));
    found
}

/// Everything but folders, at any depth. Links are not followed.
pub(crate) fn leaves(folder: &Path) -> Vec<(PathBuf, FileType)> {
    let mut found = Vec::new();
    let mut pending = entries(folder);
    while let Some((path, kind)) = pending.pop() {
        if kind.is_dir() { pending.extend(entries(&path)) } else { found.push((path, kind)) }
    }
    found
}

/// The path that is to `own` as `path` is to `theirs`.
pub(crate) fn counterpart(path: &Path, theirs: &Path, own: &Path) -> PathBuf {
    own.join(path.strip_prefix(theirs).expect("the path was found in that folder"))
}

pub(crate) fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn make_parent(path: &Path) -> io::Result<&Path> {
    let folder = path.parent().ok_or(ErrorKind::InvalidInput)?;
    fs::create_dir_all(folder).map(|()| folder)
}

fn at(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display()))
}
