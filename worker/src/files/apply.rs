//! Writing one change. A crash leaves the old file or the new, and half of one only if it
//! has hard links.

use std::fs::{self, File, OpenOptions, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, symlink};
use std::path::Path;

use stell_proto::Problem;
use stell_proto::worker::v1::file_change::Content;
use stell_proto::worker::v1::{FileChange, FileKind};

use super::{UNFINISHED, path_of, unusual};

/// Folders that become empty are removed, but for `directory`, where commands start.
pub(crate) fn apply(root: &Path, directory: &Path, change: FileChange) -> Result<(), Problem> {
    let kind = change.kind();
    let path = root.join(path_of(change.path));
    let mut folders = path.ancestors().skip(1).take_while(|folder| *folder != root);
    let result = match change.content {
        _ if folders.clone().any(Path::is_symlink) => {
            Err(io::Error::other("a folder on the way is a symbolic link"))
        }
        Some(Content::Data(data)) => write(&path, kind, change.mode, data),
        _ => remove(&path).map(|()| {
            folders.find(|folder| *folder == directory || fs::remove_dir(folder).is_err());
        }),
    };
    result.map_err(|error| Problem::failed(format!("cannot write {}: {error}", path.display())))
}

fn remove(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        result => result,
    }
}

fn write(path: &Path, kind: FileKind, mode: Option<u32>, data: Vec<u8>) -> io::Result<()> {
    let unfinished = path.with_file_name(UNFINISHED);
    fs::create_dir_all(path.with_file_name(""))?;
    remove(&unfinished)?;
    let old = path.symlink_metadata().ok();
    if old.as_ref().is_some_and(fs::Metadata::is_dir) {
        fs::remove_dir(path)?;
    }
    let is_linked = old.as_ref().is_some_and(|old| old.is_file() && old.nlink() > 1);
    if is_linked && kind != FileKind::Symlink {
        // A new file would part it from its other names.
        let file = OpenOptions::new().write(true).truncate(true).open(path)?;
        return fill(file, &data, kind, mode, None);
    }
    let written = if kind == FileKind::Symlink {
        symlink(path_of(data), &unfinished)
    } else {
        let old_mode = old.filter(fs::Metadata::is_file).map(|old| old.mode());
        let file = OpenOptions::new()
            .write(true)
            .create_new(true)
            .mode(mode.unwrap_or(0o666))
            .open(&unfinished);
        file.and_then(|file| fill(file, &data, kind, mode, old_mode))
    };
    written.and_then(|()| fs::rename(&unfinished, path)).inspect_err(|_| drop(remove(&unfinished)))
}

/// With no `mode`, the old file or else the umask decides whether the group may write.
fn fill(
    mut file: File,
    data: &[u8],
    kind: FileKind,
    mode: Option<u32>,
    old_mode: Option<u32>,
) -> io::Result<()> {
    let group =
        old_mode.filter(|old| unusual(*old).is_none()).unwrap_or(file.metadata()?.mode()) & 0o020;
    let usual = group | if kind == FileKind::Executable { 0o755 } else { 0o644 };
    file.set_permissions(Permissions::from_mode(mode.unwrap_or(usual)))?;
    file.write_all(data)
}
