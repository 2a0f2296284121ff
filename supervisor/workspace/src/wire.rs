//! Files as workers report them, and as they are told to write them.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use git2::{ObjectType, Oid};
use stell_proto::worker::v1::file_change::Content;
use stell_proto::worker::v1::{FileChange, FileKind};

use crate::trees::{FILE, MODES};
use crate::{Delta, Edit, Entry, Error, Trees};

impl Trees {
    /// Takes in what a worker reports. `None` means that it named a blob which is not to be had.
    pub fn admit(&self, change: FileChange) -> Result<Option<Edit>, Error> {
        let kind = change.kind();
        let path = PathBuf::from(OsStr::from_bytes(&change.path));
        let Some((_, mode)) = MODES.into_iter().find(|(known, _)| *known == kind) else {
            return Ok(Some((path, None)));
        };
        let id = match change.content.unwrap_or(Content::Data(Vec::new())) {
            Content::Data(data) if kind == FileKind::Uncovered => {
                Oid::hash_object(ObjectType::Blob, &data)?
            }
            Content::Data(data) => self.store(&data)?,
            Content::GitBlob(blob) => {
                let expected = Ok((blob.size as usize, ObjectType::Blob));
                let id = blob.id.parse().ok().filter(|_| blob.id.len() == 40);
                match id.filter(|id| self.borrowed.read_header(*id) == expected) {
                    Some(id) => id,
                    None => return Ok(None),
                }
            }
        };
        let exact =
            change.mode.filter(|_| matches!(kind, FileKind::Regular | FileKind::Executable));
        let mode = exact.map_or(mode.into(), |exact| FILE | (exact & 0o777) as i32);
        Ok(Some((path, Some(Entry { mode, id }))))
    }

    /// The message that makes a worker write the new side of a covered delta.
    pub fn change(&self, delta: &Delta) -> Result<FileChange, Error> {
        let path = delta.path.as_os_str().as_bytes().to_vec();
        let Some(entry) = delta.new else { return Ok(FileChange { path, ..Default::default() }) };
        self.adopt(entry)?;
        let content = Content::Data(self.own.find_blob(entry.id)?.content().to_vec());
        let mode = (entry != entry.as_in_git()).then_some(entry.mode as u32 & 0o777);
        Ok(FileChange {
            path,
            kind: entry.kind().into(),
            content: Some(content),
            mode,
            surfaced: false,
        })
    }
}
