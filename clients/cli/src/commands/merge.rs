//! `stell merge`.

use clap::Args;
use stell_proto::v1::{MergeRequest, MergeResponse};

use super::{Client, connect};
use crate::failure::Outcome;
use crate::target::{aimed, caller};
use crate::terminal::output;
use crate::terminal::text::{Shape, clean};
use crate::terminal::units::counted;

/// Bring the work of a subagent, or of a --worktree session, into your files
///
/// It is merged three-way, whole or not at all. HEAD and the index stay as they are, and
/// `stell undo` takes it back. `stell worktrees` lists what there is to merge.
#[derive(Debug, Args)]
pub(crate) struct Merge {
    /// The session
    id: String,
    /// Only list the files that would change
    #[arg(long)]
    dry_run: bool,
    /// Also merge work whose verdict is FAIL or BLOCKED, or that changes protected paths
    #[arg(long)]
    force: bool,
}

impl Client for Merge {
    async fn run(self) -> Outcome {
        let Self { id: session, dry_run, force } = self;
        let request = MergeRequest { session, caller: Some(caller(".".as_ref())?), dry_run, force };
        let mut service = connect().await?.worktrees();
        let MergeResponse { session, paths, warnings } = service.merge(request).await?.into_inner();
        warnings.iter().for_each(|warning| output::warn(warning));
        if paths.is_empty() {
            return output::line("There is nothing to merge.");
        }
        let verb = if dry_run { "The merge would change" } else { "Merged" };
        output::line(format_args!("{verb} {}:", counted(paths.len(), "file")))?;
        for path in &paths {
            output::line(format_args!("  {}", clean(path, Shape::Exact)))?;
        }
        if !dry_run {
            output::line(aimed(&format!("`stell undo {session}` takes it back.")))?;
        }
        Ok(())
    }
}
