use super::Client;
use crate::failure::Outcome;

/// memory
#[derive(Debug, clap::Args)]
pub(crate) struct Memory {}

impl Client for Memory {
    async fn run(self) -> Outcome {
        Err(stell_proto::Problem::failed("not built").into())
    }
}
