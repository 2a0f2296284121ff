//! `stell compact`: makes room in a session's context.

use clap::Args;
use stell_proto::v1::{CompactRequest, Overrides};

use super::{Client, connect};
use crate::failure::Outcome;
use crate::target::caller;
use crate::turn::{Interrupt, Report, Turn, catch_interrupts};

/// Put a summary in place of the older part of a conversation
///
/// A running turn does so before its next request. The log keeps everything. This command then
/// follows the turn as `stell attach` does.
#[derive(Debug, Args)]
pub(crate) struct Compact {
    /// The session
    id: String,
    /// The model that writes the summary, unless a turn is running
    #[arg(long, value_name = "PROVIDER/MODEL")]
    model: Option<String>,
    /// Print each event as a line of JSON
    #[arg(long)]
    json: bool,
}

impl Client for Compact {
    async fn run(self) -> Outcome {
        let (caller, connection) = (caller(".".as_ref())?, connect().await?);
        let overrides =
            Some(Overrides { model: self.model.unwrap_or_default(), ..Default::default() });
        let request = CompactRequest { session: self.id, caller: Some(caller.clone()), overrides };
        let session = connection.sessions().compact(request).await?.into_inner().session;
        let turn = Turn::new(connection, session, caller, Report::from_flag(self.json))?;
        turn.follow(Interrupt::Leaves(catch_interrupts()?), |_| {}).await
    }
}
