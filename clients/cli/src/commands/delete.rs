//! `stell delete`.

use clap::Args;
use stell_proto::v1::DeleteSessionRequest;

use super::{Client, connect};
use crate::failure::Outcome;
use crate::terminal::text::{Shape, clean};
use crate::terminal::{output, units};

/// Remove a session and its subagents for good
///
/// It must be a top session with no turn or job running. Your files, its forks and the branches
/// with its work all stay. What the worktrees still hold goes on branches first, but for files that
/// git ignores. Its log stays on disk, unlisted, until its last fork is deleted, and its images
/// stay in `blobs/`.
#[derive(Debug, Args)]
pub(crate) struct Delete {
    /// The session
    id: String,
}

impl Client for Delete {
    async fn run(self) -> Outcome {
        let request = DeleteSessionRequest { session: self.id };
        let done = connect().await?.sessions().delete_session(request).await?.into_inner();
        for branch in &done.branches {
            output::line(format_args!("Kept the branch {}", clean(branch, Shape::Line)))?;
        }
        output::line(format_args!("Deleted {}.", units::counted(done.deleted.len(), "session")))
    }
}
