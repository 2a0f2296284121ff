use super::Client;
use crate::failure::Outcome;

/// merge
#[derive(Debug, clap::Args)]
pub(crate) struct Merge {}

impl Client for Merge {
    async fn run(self) -> Outcome {
        Err(stell_proto::Problem::failed("not built").into())
    }
}
