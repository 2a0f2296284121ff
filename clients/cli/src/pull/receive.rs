//! Reading the responses of `Pull`, and refusing what no checkout may be given.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::pin::pin;

use futures::{Stream, TryStreamExt};
use stell_proto::Problem;
use stell_proto::v1::{EntryKind, PullResponse, PulledFile};
use tonic::Status;

use super::{Change, Changes, Content, Kind};
use crate::failure::Outcome;

/// All of it is held in memory, so that nothing is written before all has come.
const MAX_BYTES: u64 = 1 << 30;
/// What a file counts for beside its bytes and its path.
const FILE_BYTES: u64 = 1 << 10;

#[derive(Debug)]
pub(crate) struct Work {
    /// The last event whose changes it holds.
    pub(crate) seq: u64,
    /// Changed files whose bytes the supervisor does not have.
    pub(crate) left_out: Vec<String>,
    pub(super) changes: Changes,
}

pub(crate) async fn receive(
    responses: impl Stream<Item = Result<PullResponse, Status>>,
) -> Outcome<Work> {
    let mut responses = pin!(responses);
    let PullResponse { seq, left_out, .. } = responses.try_next().await?.ok_or_else(garbled)?;
    let (mut changes, mut room) = (Changes::new(), MAX_BYTES);
    while let Some(response) = responses.try_next().await? {
        let file = response.file.ok_or_else(garbled)?;
        let path = inner_path(&file.path)?;
        let costs = [file.old_size, file.new_size, file.path.len() as u64, FILE_BYTES];
        room = costs.into_iter().try_fold(room, u64::checked_sub).ok_or_else(|| {
            Problem::failed("the changed files come to over 1 GiB, before and after")
                .hint("`stell diff` prints the changes as a patch")
        })?;
        let (size, mut bytes) = ((file.old_size + file.new_size) as usize, Vec::new());
        while bytes.len() < size {
            let piece = responses.try_next().await?.filter(|piece| !piece.data.is_empty());
            bytes.extend(piece.ok_or_else(garbled)?.data);
        }
        if bytes.len() > size || changes.insert(path, change(&file, bytes)?).is_some() {
            return Err(garbled().into());
        }
    }
    Ok(Work { seq, left_out, changes })
}

fn change(file: &PulledFile, mut old: Vec<u8>) -> Result<Change, Problem> {
    let new = old.split_off(file.old_size as usize);
    // Not by the getters, which take a kind that they do not know for no file.
    let content = |kind: i32, bytes: Vec<u8>| {
        let kind = match EntryKind::try_from(kind) {
            Ok(EntryKind::Unspecified) => return Ok(None),
            Ok(EntryKind::File) => Kind::File,
            Ok(EntryKind::Executable) => Kind::Executable,
            Ok(EntryKind::Link) => Kind::Link,
            _ => return Err(garbled()),
        };
        Ok(Some(Content { kind, bytes }))
    };
    let (old, new) = (content(file.old_kind, old)?, content(file.new_kind, new)?);
    Ok(Change { old, new, is_protected: file.is_protected })
}

/// A path that stays within a checkout, and out of any `.git`.
pub(super) fn inner_path(bytes: &[u8]) -> Result<PathBuf, Problem> {
    let path = PathBuf::from(OsStr::from_bytes(bytes));
    let is_unfit = |name: &[u8]| matches!(name, b"" | b"." | b"..") || is_dot_git(name);
    match bytes.contains(&0) || bytes.split(|&byte| byte == b'/').any(is_unfit) {
        false => Ok(path),
        true => Err(Problem::failed(format!(
            "nothing was pulled: the supervisor sent {path:?}, which leads out of the checkout or \
             into .git"
        ))),
    }
}

/// On any file system: some ignore case, invisible characters or last dots, and some have short names.
fn is_dot_git(name: &[u8]) -> bool {
    let name = String::from_utf8_lossy(name).to_lowercase();
    let is_invisible = |c: char| matches!(c, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}');
    let name = name.replace(is_invisible, "");
    let stem = name.split([':', '\\']).next().unwrap_or_default();
    matches!(stem.trim_end_matches(['.', ' ']), ".git" | "git~1")
}

fn garbled() -> Problem {
    Problem::failed("nothing was pulled: what the supervisor sent is incomplete or not understood")
        .hint("see that both machines have the same version of stell")
}
