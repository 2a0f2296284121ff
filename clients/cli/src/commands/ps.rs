//! `stell ps`.

use clap::Args;
use stell_proto::v1::ListWorkersRequest;

use super::{Client, connect};
use crate::failure::Outcome;
use crate::terminal::{output, table};

/// List the agents that are at work, and their processes
#[derive(Debug, Args)]
pub(crate) struct Ps {
    /// Print a JSON array, which has each agent's workspace too
    #[arg(long)]
    json: bool,
}

impl Client for Ps {
    async fn run(self) -> Outcome {
        let listed = connect().await?.supervisor().list_workers(ListWorkersRequest {}).await?;
        let workers = listed.into_inner().workers;
        if self.json {
            return output::json(&workers);
        }
        if workers.is_empty() {
            output::tell("No agent is at work.");
            return Ok(());
        }
        let rows = workers.into_iter().map(|worker| {
            let parent = worker.parent.unwrap_or_else(|| "-".to_owned());
            let process = match worker.kubernetes_job.as_str() {
                "" => worker.pid.to_string(),
                job => format!("job/{job}"),
            };
            [worker.session, parent, process, worker.tier, worker.title]
        });
        table::print(["SESSION", "PARENT", "PID", "TIER", "TITLE"], rows)
    }
}
