//! Turning changed files into batches of bounded size.

use std::fs::{self, Metadata, OpenOptions};
use std::io::{self, Read};
use std::mem;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;

use nix::fcntl::OFlag;
use stell_proto::worker::v1::file_change::Content;
use stell_proto::worker::v1::{FileBatch, FileChange, FileKind, GitBlob};

/// A larger file is left out of checkpoints.
pub(super) const MAX_FILE_BYTES: u64 = 16 << 20;
/// So are the files that one scan meets after it has read this much.
const MAX_SCAN_BYTES: u64 = 256 << 20;
const BATCH_BYTES: usize = 1 << 20;

pub(super) struct Report<'a, F> {
    root: &'a Path,
    send: F,
    batch: FileBatch,
    batch_bytes: usize,
    bytes_read: u64,
}

impl<'a, F: FnMut(FileBatch)> Report<'a, F> {
    pub(super) fn new(root: &'a Path, send: F) -> Self {
        Self { root, send, batch: FileBatch::default(), batch_bytes: 0, bytes_read: 0 }
    }

    pub(super) fn removed(&mut self, path: &Path) {
        self.push(FileChange { path: name_in_tree(path), ..Default::default() });
    }

    /// A nested repository's own data is in no checkpoint, but that it is there is.
    pub(super) fn repository(&mut self, path: &Path, surfaced: bool) {
        let (path, kind) = (name_in_tree(path), FileKind::Uncovered.into());
        self.push(FileChange { path, kind, surfaced, ..Default::default() });
    }

    /// `blob` is what git says the file is, which saves reading it.
    pub(super) fn changed(
        &mut self,
        path: &Path,
        file: &Metadata,
        blob: Option<String>,
        surfaced: bool,
    ) {
        let kind = match file.mode() & 0o100 {
            _ if file.is_symlink() => FileKind::Symlink,
            0 => FileKind::Regular,
            _ => FileKind::Executable,
        };
        let size = file.len();
        let content = match blob {
            _ if size > MAX_FILE_BYTES => None,
            Some(id) => Some(Content::GitBlob(GitBlob { id, size })),
            None if self.bytes_read > MAX_SCAN_BYTES => None,
            None => {
                self.bytes_read += size;
                read(&self.root.join(path), kind).ok().map(Content::Data)
            }
        };
        let (kind, content) = content.map(|content| (kind, content)).unwrap_or_else(|| {
            let fingerprint = format!("{size} {}.{}", file.mtime(), file.mtime_nsec());
            (FileKind::Uncovered, Content::Data(fingerprint.into()))
        });
        let mode = super::unusual(file.mode()).filter(|_| file.is_file());
        let path = path.as_os_str().as_bytes().into();
        self.push(FileChange { path, kind: kind.into(), content: Some(content), surfaced, mode });
    }

    fn push(&mut self, change: FileChange) {
        let data = if let Some(Content::Data(data)) = &change.content { data.len() } else { 0 };
        self.batch_bytes += size_of::<FileChange>() + change.path.len() + data;
        self.batch.changes.push(change);
        if self.batch_bytes >= BATCH_BYTES {
            (self.send)(mem::take(&mut self.batch));
            self.batch_bytes = 0;
        }
    }

    /// The last batch says why the scan is incomplete, if it is.
    pub(super) fn finish(mut self, incomplete: String) {
        (self.send)(FileBatch { incomplete, ..self.batch });
    }
}

/// The file may have grown, or become a pipe, since it was looked at.
fn read(path: &Path, kind: FileKind) -> io::Result<Vec<u8>> {
    if kind == FileKind::Symlink {
        return Ok(fs::read_link(path)?.into_os_string().into_vec());
    }
    let flags = OFlag::O_NOFOLLOW | OFlag::O_NONBLOCK;
    let file = OpenOptions::new().read(true).custom_flags(flags.bits()).open(path)?;
    let mut data = Vec::new();
    match file.take(MAX_FILE_BYTES + 1).read_to_end(&mut data)? as u64 {
        ..=MAX_FILE_BYTES => Ok(data),
        _ => Err(io::ErrorKind::FileTooLarge.into()),
    }
}

/// No tree can hold the name `.git`.
fn name_in_tree(path: &Path) -> Vec<u8> {
    let suffix = if super::is_git_name(path) { " (repository)" } else { "" };
    [path.as_os_str().as_bytes(), suffix.as_bytes()].concat()
}
