//! `stell rename`.

use clap::Args;
use stell_proto::v1::RenameSessionRequest;

use super::{Client, connect};
use crate::failure::Outcome;

/// Give a session another title
#[derive(Debug, Args)]
pub(crate) struct Rename {
    /// The session
    id: String,
    /// One line of at most 200 characters
    title: String,
}

impl Client for Rename {
    async fn run(self) -> Outcome {
        let request = RenameSessionRequest { session: self.id, title: self.title };
        connect().await?.sessions().rename_session(request).await?;
        Ok(())
    }
}
