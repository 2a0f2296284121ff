//! `stell cancel`.

use clap::Args;
use stell_proto::v1::CancelRequest;

use super::{Client, connect};
use crate::failure::Outcome;
use crate::terminal::output;

/// Stop a session's turn, and its subagents
///
/// It returns once they have ended. `stell resume` goes on from there.
#[derive(Debug, Args)]
pub(crate) struct Cancel {
    /// The session
    id: String,
}

impl Client for Cancel {
    async fn run(self) -> Outcome {
        let request = CancelRequest { session: self.id };
        let cancelled = connect().await?.sessions().cancel(request).await?.get_ref().cancelled;
        output::line(if cancelled { "Cancelled." } else { "No turn was running." })
    }
}
