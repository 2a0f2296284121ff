use super::Client;
use crate::failure::Outcome;

/// init
#[derive(Debug, clap::Args)]
pub(crate) struct Init {}

impl Client for Init {
    async fn run(self) -> Outcome {
        Err(stell_proto::Problem::failed("not built").into())
    }
}
