//! An agent's changes as whole files, for a checkout on another machine. They come from the
//! checkpoints, and so it is all the same where the agent worked and what it has committed.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use stell_proto::Problem;
use stell_proto::v1::{EntryKind, PullResponse, PulledFile};
use stell_workspace::{Delta, Entry};

use super::browse::kind_of;
use super::restore::{self, MAX_PATHS, Span};
use crate::session::Session;
use crate::setup::Project;
use crate::shift::names;
use crate::supervisor::Supervisor;
use crate::{turns, worktrees};

const PIECE_BYTES: usize = 256 << 10;

/// Hands `send` the responses in order, for as long as that returns true.
pub(crate) fn pull(
    supervisor: &Supervisor,
    session: &Arc<Session>,
    after_seq: u64,
    mut send: impl FnMut(PullResponse) -> bool,
) -> Result<(), Problem> {
    let seq = session.seq();
    if after_seq > seq {
        return Err(Problem::invalid(format!("session {} has no event {after_seq}", session.id)));
    }
    let backward = restore::timeline(supervisor, session)?.steps(seq, after_seq);
    let trees = Project::new(&supervisor.home, session.checkout()).trees()?;
    let Some(Span { start, end, mut uncovered }) = Span::of(&trees, &backward)? else {
        send(PullResponse { seq, ..Default::default() });
        return Ok(());
    };
    let site =
        worktrees::site(supervisor, turns::stored_setup(supervisor, session.top(), None)?.0)?;
    let (deltas, left_out): (Vec<_>, Vec<_>) =
        trees.deltas(start, end)?.into_iter().partition(Delta::is_covered);
    uncovered.extend(left_out.into_iter().map(|delta| delta.path));
    let mut is_wanted =
        send(PullResponse { seq, left_out: names(&uncovered, MAX_PATHS), ..Default::default() });

    let mut deltas = deltas.into_iter();
    while is_wanted && let Some(Delta { path, old, new }) = deltas.next() {
        let side = |entry: Option<Entry>| match entry.map(|it| (kind_of(it), trees.read(it))) {
            None => Ok((EntryKind::Unspecified, Vec::new())),
            Some((kind, Some(bytes))) => Ok((kind, bytes)),
            Some((_, None)) => {
                Err(Problem::failed(format!("git no longer has the content of {path:?}")))
            }
        };
        let ((old_kind, old), (new_kind, new)) = (side(old)?, side(new)?);
        let file = PulledFile {
            path: path.as_os_str().as_bytes().to_vec(),
            old_kind: old_kind.into(),
            old_size: old.len() as u64,
            new_kind: new_kind.into(),
            new_size: new.len() as u64,
            is_protected: site.is_protected(&path) || site.is_protected(&folded(&path)),
        };
        let mut pieces = old.chunks(PIECE_BYTES).chain(new.chunks(PIECE_BYTES));
        is_wanted = send(PullResponse { file: Some(file), ..Default::default() })
            && pieces.all(|data| send(PullResponse { data: data.to_vec(), ..Default::default() }));
    }
    Ok(())
}

/// What a path may stand for on the other machine, whose disk may ignore case as a Mac's does.
fn folded(path: &Path) -> PathBuf {
    // By way of capitals, which alone turn `ſ` into `s`.
    path.to_string_lossy().to_uppercase().to_lowercase().into()
}
