//! Writes a file so that a failure leaves the old content, and the file stays the one it was.
//!
//! The content goes to a draft beside the file and is renamed over it, which survives a full disk
//! and a kill. Where a new inode would lose something (a hard link, the owner) or cannot be had
//! (a read-only folder, a mount point), the file is overwritten in place instead.

use std::fs::{File, Metadata, Permissions};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{FileExt, MetadataExt, fchown};
use std::path::{Path, PathBuf};

use nix::sys::stat::Mode;

use super::{Version, nofollow};

/// The permissions of a saved file.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) enum Access {
    /// Those that it has, or for a new file what the umask leaves.
    #[default]
    Usual,
    /// The same, but a new file is executable.
    Executable,
    Exactly(Permissions),
}

/// Makes `content` the content of `path`, with any missing folders.
pub(crate) fn save(path: &Path, content: &[u8], access: Access) -> io::Result<Version> {
    Staged::new(path, content, access)?.commit()
}

/// A save that has done all that it can without changing the file. Dropping it leaves no trace.
#[derive(Debug)]
pub(crate) struct Staged<'a> {
    path: &'a Path,
    content: &'a [u8],
    access: Access,
    draft: Option<(PathBuf, Version)>,
    /// Outermost first.
    new_folders: Vec<&'a Path>,
}

impl<'a> Staged<'a> {
    pub(crate) fn new(path: &'a Path, content: &'a [u8], access: Access) -> io::Result<Self> {
        let mut staged = Self { path, content, access, draft: None, new_folders: Vec::new() };
        // Opened for writing because a rename would pass over a read-only file.
        match nofollow::update(path).and_then(|file| file.metadata()) {
            Ok(old) if old.nlink() > 1 => {}
            Ok(old) => match staged.write_draft(Some(&old)) {
                Err(error) if needs_writing_in_place(&error) => {}
                drafted => drafted?,
            },
            Err(error) if error.kind() == ErrorKind::NotFound => {
                staged.create_folders()?;
                staged.write_draft(None)?;
            }
            Err(error) => return Err(error),
        }
        Ok(staged)
    }

    pub(crate) fn commit(&mut self) -> io::Result<Version> {
        if let Some((draft, version)) = &self.draft {
            match nofollow::rename(draft, self.path).map(|()| *version) {
                Ok(version) => {
                    self.draft = None;
                    return Ok(version);
                }
                Err(error) if needs_writing_in_place(&error) => {}
                Err(error) => return Err(error),
            }
        }
        let file = nofollow::update(self.path)?;
        // Only the owner may set them, even to what they are.
        if let Access::Exactly(permissions) = &self.access
            && *permissions != file.metadata()?.permissions()
        {
            file.set_permissions(permissions.clone())?;
        }
        overwrite(&file, self.content)?;
        Version::of(&file)
    }

    fn create_folders(&mut self) -> io::Result<()> {
        let is_missing = |folder: &&Path| {
            nofollow::probe(folder).is_err_and(|error| error.kind() == ErrorKind::NotFound)
        };
        let missing: Vec<_> = self.path.ancestors().skip(1).take_while(is_missing).collect();
        for folder in missing.into_iter().rev() {
            nofollow::create_folder(folder)?;
            self.new_folders.push(folder);
        }
        Ok(())
    }

    fn write_draft(&mut self, old: Option<&Metadata>) -> io::Result<()> {
        let random = RandomState::new().hash_one(self.path);
        let draft = self.path.with_file_name(format!(".stell-{random:016x}.tmp"));
        // The draft of a private file must never be readable by others.
        let (mode, permissions) = match (&self.access, old) {
            (Access::Exactly(permissions), _) => (0o600, Some(permissions.clone())),
            (_, Some(old)) => (0o600, Some(old.permissions())),
            (Access::Usual, None) => (0o666, None),
            (Access::Executable, None) => (0o777, None),
        };
        let file = nofollow::create(&draft, Mode::from_bits_truncate(mode))?;
        let version = fill(file, self.content, old, permissions)
            .inspect_err(|_| _ = nofollow::remove_file(&draft))?;
        self.draft = Some((draft, version));
        Ok(())
    }
}

impl Drop for Staged<'_> {
    fn drop(&mut self) {
        if let Some((draft, _)) = &self.draft {
            _ = nofollow::remove_file(draft);
        }
        // A folder that holds the saved file is not empty, and so stays.
        for folder in self.new_folders.iter().rev() {
            _ = nofollow::remove_folder(folder);
        }
    }
}

fn fill(
    mut draft: File,
    content: &[u8],
    old: Option<&Metadata>,
    permissions: Option<Permissions>,
) -> io::Result<Version> {
    let new = draft.metadata()?;
    if let Some(old) = old.filter(|old| (old.uid(), old.gid()) != (new.uid(), new.gid())) {
        fchown(&draft, Some(old.uid()), Some(old.gid()))?;
    }
    draft.write_all(content)?;
    if let Some(permissions) = permissions {
        draft.set_permissions(permissions)?;
    }
    if old.is_some() {
        // Some file systems admit to being full only now.
        draft.sync_data()?;
    }
    Version::of(&draft)
}

fn needs_writing_in_place(error: &io::Error) -> bool {
    use ErrorKind::{InvalidInput, PermissionDenied, ReadOnlyFilesystem, ResourceBusy};
    // InvalidInput is what chown says of an owner that the user namespace does not map.
    matches!(error.kind(), PermissionDenied | ReadOnlyFilesystem | ResourceBusy | InvalidInput)
}

/// Grows the file before touching its old bytes, so that a full disk is met while they are whole.
/// They are put back if a copy-on-write file system runs out of space later.
fn overwrite(file: &File, content: &[u8]) -> io::Result<()> {
    let old_size = file.metadata()?.len();
    let (overlap, growth) = content.split_at(old_size.min(content.len() as u64) as usize);
    let mut overwritten = vec![0; overlap.len()];
    file.read_exact_at(&mut overwritten, 0)?;
    file.write_all_at(growth, old_size)
        .and_then(|()| file.write_all_at(overlap, 0))
        .and_then(|()| file.set_len(content.len() as u64))
        .inspect_err(|_| {
            _ = file.set_len(old_size);
            _ = file.write_all_at(&overwritten, 0);
        })
}
