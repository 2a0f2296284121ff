//! `stell deny`: a no from outside the turn's own client.

use clap::Args;
use stell_proto::v1::Reply;

use super::{Client, approve};
use crate::failure::Outcome;

/// Refuse what a session, or one under it, waits for
///
/// It answers the oldest open request for permission, and prints what that was. The turn goes on.
#[derive(Debug, Args)]
pub(crate) struct Deny {
    /// The session
    id: String,
    /// Tell the agent why, or what to do instead
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
}

impl Client for Deny {
    async fn run(self) -> Outcome {
        approve::answer(self.id, Reply::Deny, self.reason.unwrap_or_default()).await
    }
}
