//! `stell tasks`: a session's board, as a graph.

use clap::Args;
use stell_proto::v1::ListTasksRequest;

use super::{Client, connect};
use crate::failure::Outcome;
use crate::progress::chart::print_board;
use crate::terminal::output;

/// Show a session's tasks as a graph, with their states, verdicts, time and cost
#[derive(Debug, Args)]
pub(crate) struct Tasks {
    /// The session
    id: String,
    /// Print a JSON array, which has each task's check, evidence and branches too
    #[arg(long)]
    json: bool,
}

impl Client for Tasks {
    async fn run(self) -> Outcome {
        let mut insight = connect().await?.insight();
        let request = ListTasksRequest { session: self.id, ..Default::default() };
        let listed = insight.list_tasks(request).await?.into_inner();
        listed.warnings.iter().for_each(|warning| output::warn(warning));
        if self.json {
            return output::json(&listed.tasks);
        } else if listed.tasks.is_empty() {
            output::tell("The session has no tasks.");
            return Ok(());
        }
        print_board(&listed.tasks)
    }
}
