use super::Client;
use crate::failure::Outcome;

/// run
#[derive(Debug, clap::Args)]
pub(crate) struct Run {}

impl Client for Run {
    async fn run(self) -> Outcome {
        Err(stell_proto::Problem::failed("not built").into())
    }
}
