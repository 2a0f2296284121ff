use super::Client;
use crate::failure::Outcome;

/// acp
#[derive(Debug, clap::Args)]
pub(crate) struct Acp {}

impl Client for Acp {
    async fn run(self) -> Outcome {
        Err(stell_proto::Problem::failed("not built").into())
    }
}
