use super::Client;
use crate::failure::Outcome;

/// stats
#[derive(Debug, clap::Args)]
pub(crate) struct Stats {}

impl Client for Stats {
    async fn run(self) -> Outcome {
        Err(stell_proto::Problem::failed("not built").into())
    }
}
