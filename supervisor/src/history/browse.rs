//! A session's files as they were, read from the store of trees.

use std::path::Path;
use std::sync::Arc;

use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{EntryKind, FileEntry, ListFilesResponse};
use stell_proto::worker::v1::FileKind;
use stell_workspace::{Entry, Trees};
use tokio::task::block_in_place;
use tonic::Code;

use super::{records, restore};
use crate::paths::text;
use crate::session::Session;
use crate::setup::Project;
use crate::supervisor::Supervisor;
use crate::words::shorten;

const MAX_ENTRIES: usize = 10_000;

/// A path in a checkpoint.
struct Spot {
    trees: Trees,
    checkpoint: u64,
    entry: Entry,
}

/// `None` if the session has no checkpoint.
fn locate(
    supervisor: &Supervisor,
    session: &Arc<Session>,
    seq: u64,
    path: &str,
) -> Result<Option<Spot>, Problem> {
    let mut point = None;
    records::visit(supervisor, session, |event| {
        if let Some(Data::CheckpointCreated(created)) = &event.data
            && !created.tree.is_empty()
            && (seq == 0 || event.seq <= seq || point.is_none())
        {
            point = Some((event.seq, created.tree.clone()));
        }
    })?;
    let Some((checkpoint, tree)) = point else { return Ok(None) };
    block_in_place(|| {
        let trees = Project::new(&supervisor.home, session.checkout()).trees()?;
        let entry = trees.find(restore::kept(&trees, &tree)?, path.as_ref())?;
        Ok(Some(Spot { entry: entry.ok_or_else(|| unknown(path))?, trees, checkpoint }))
    })
}

fn unknown(path: &str) -> Problem {
    Problem::new(Code::NotFound, format!("that checkpoint has no {:?}", shorten(path, 200)))
        .hint("a path starts at the workspace, and checkpoints lack most of what git ignores")
}

pub(super) fn kind_of(entry: Entry) -> EntryKind {
    match entry.kind() {
        FileKind::Unspecified => EntryKind::Folder,
        FileKind::Regular => EntryKind::File,
        FileKind::Executable => EntryKind::Executable,
        FileKind::Symlink => EntryKind::Link,
        FileKind::Uncovered => EntryKind::LeftOut,
    }
}

pub(crate) fn list(
    supervisor: &Supervisor,
    session: &Arc<Session>,
    seq: u64,
    path: &str,
) -> Result<ListFilesResponse, Problem> {
    let Some(Spot { trees, checkpoint, entry }) = locate(supervisor, session, seq, path)? else {
        return Ok(ListFilesResponse::default());
    };
    if kind_of(entry) != EntryKind::Folder {
        return Err(Problem::invalid(format!("{path:?} is not a folder")));
    }
    block_in_place(|| {
        let mut found = trees.entries(entry)?;
        found.sort_by_key(|(_, entry)| kind_of(*entry) != EntryKind::Folder);
        let truncated = found.len() > MAX_ENTRIES;
        let entries = found.into_iter().take(MAX_ENTRIES).map(|(name, entry)| FileEntry {
            path: text(&Path::new(path).join(&name)),
            name: text(name.as_ref()),
            kind: kind_of(entry).into(),
            size: trees.size(entry).unwrap_or(0),
        });
        Ok(ListFilesResponse { entries: entries.collect(), checkpoint, truncated })
    })
}

pub(crate) fn read(
    supervisor: &Supervisor,
    session: &Arc<Session>,
    seq: u64,
    path: &str,
) -> Result<(EntryKind, Vec<u8>), Problem> {
    let Spot { trees, entry, .. } =
        locate(supervisor, session, seq, path)?.ok_or_else(|| unknown(path))?;
    match (kind_of(entry), block_in_place(|| trees.read(entry))) {
        (kind, Some(bytes)) => Ok((kind, bytes)),
        (EntryKind::Folder, _) => Err(Problem::invalid(format!("{path:?} is a folder"))),
        (EntryKind::LeftOut, _) => Err(Problem::failed(format!(
            "checkpoints leave out {path:?}, which was too large or could not be read"
        ))),
        _ => Err(Problem::failed(format!("git no longer has that content of {path:?}"))),
    }
}
