//! `stell fork`.

use clap::Args;
use stell_proto::v1::ForkRequest;

use super::{Client, connect};
use crate::failure::Outcome;
use crate::terminal::output;

/// Branch a conversation into a new session, and print its id
///
/// The new session works in the same files. `stell exec --session ID PROMPT` goes on with it.
#[derive(Debug, Args)]
pub(crate) struct Fork {
    /// The session to start from
    id: String,
}

impl Client for Fork {
    async fn run(self) -> Outcome {
        let forked = connect().await?.sessions().fork(ForkRequest { session: self.id }).await?;
        output::line(forked.into_inner().session.unwrap_or_default().id)
    }
}
