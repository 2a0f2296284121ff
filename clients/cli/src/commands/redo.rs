//! `stell redo`.

use clap::Args;
use stell_proto::v1::RedoRequest;

use super::{Client, connect};
use crate::failure::Outcome;
use crate::restore::{Pass, Restore};
use crate::target::caller;

/// Take back the last undo
///
/// That works for as long as no turn has followed it. If later edits touch the same lines, it lists
/// the files, changes nothing and exits with 1. On a terminal it shows what would change and asks
/// first; without one it goes ahead.
#[derive(Debug, Args)]
pub(crate) struct Redo {
    /// The session
    id: String,
    #[command(flatten)]
    restore: Restore,
}

impl Client for Redo {
    async fn run(self) -> Outcome {
        let connection = connect().await?;
        let redo = async |pass| {
            let request = RedoRequest {
                session: self.id.clone(),
                caller: Some(caller(".".as_ref())?),
                dry_run: pass == Pass::DryRun,
                keep_clashes: self.restore.keep_clashes,
            };
            Ok(connection.checkpoints().redo(request).await?.into_inner().restoration)
        };
        self.restore.carry_out("redo", redo).await
    }
}
