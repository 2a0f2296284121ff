use super::Client;
use crate::failure::Outcome;

/// plugin
#[derive(Debug, clap::Args)]
pub(crate) struct Plugin {}

impl Client for Plugin {
    async fn run(self) -> Outcome {
        Err(stell_proto::Problem::failed("not built").into())
    }
}
