//! `stell checkpoints`.

use clap::Args;
use stell_proto::name_of;
use stell_proto::v1::ListCheckpointsRequest;

use super::{Client, connect};
use crate::failure::Outcome;
use crate::terminal::{output, table, units};

/// List the states that a session's files have gone through
///
/// The first is the session's start, and each step that changed files adds one. `stell diff` and
/// `stell undo --to` take their ids.
#[derive(Debug, Args)]
pub(crate) struct Checkpoints {
    /// The session
    id: String,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

impl Client for Checkpoints {
    async fn run(self) -> Outcome {
        let request = ListCheckpointsRequest { session: self.id, ..Default::default() };
        let listed = connect().await?.checkpoints().list_checkpoints(request).await?;
        let checkpoints = listed.into_inner().checkpoints;
        if self.json {
            return output::json(&checkpoints);
        }
        let rows = checkpoints.into_iter().map(|point| {
            let (time, cause) = (units::ago(point.time), name_of(point.cause()));
            [point.id.to_string(), time, point.changed.to_string(), cause, point.summary]
        });
        table::print(["ID", "TIME", "FILES", "CAUSE", "SUMMARY"], rows)
    }
}
