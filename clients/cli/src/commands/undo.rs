//! `stell undo`.

use clap::{Args, value_parser};
use stell_proto::v1::{UndoRequest, UndoScope};

use super::{Client, connect};
use crate::failure::Outcome;
use crate::restore::{Pass, Restore};
use crate::target::caller;

/// Take back the last turn: its changes to files, and its part of the conversation
///
/// That covers what commands changed too, and spares your own later edits. If those touch the same
/// lines, it lists the files, changes nothing and exits with 1. On a terminal it shows what would
/// change and asks first; without one it goes ahead. `stell redo` takes an undo back.
#[derive(Debug, Args)]
pub(crate) struct Undo {
    /// The session
    id: String,
    /// Return to this checkpoint, from `stell checkpoints`
    #[arg(long, value_name = "CHECKPOINT", value_parser = value_parser!(u64).range(1..))]
    to: Option<u64>,
    /// Leave the conversation as it is
    #[arg(long, conflicts_with = "conversation_only")]
    files_only: bool,
    /// Leave the files as they are
    #[arg(long)]
    conversation_only: bool,
    #[command(flatten)]
    restore: Restore,
}

impl Client for Undo {
    async fn run(self) -> Outcome {
        let scope = match self {
            Self { files_only: true, .. } => UndoScope::Files,
            Self { conversation_only: true, .. } => UndoScope::Conversation,
            _ => UndoScope::Unspecified,
        };
        let connection = connect().await?;
        let undo = async |pass| {
            let request = UndoRequest {
                session: self.id.clone(),
                caller: Some(caller(".".as_ref())?),
                to: self.to.unwrap_or_default(),
                scope: scope.into(),
                dry_run: pass == Pass::DryRun,
                keep_clashes: self.restore.keep_clashes,
            };
            Ok(connection.checkpoints().undo(request).await?.into_inner().restoration)
        };
        self.restore.carry_out("undo", undo).await
    }
}
