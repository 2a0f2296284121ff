use super::Client;
use crate::failure::Outcome;

/// mcp
#[derive(Debug, clap::Args)]
pub(crate) struct Mcp {}

impl Client for Mcp {
    async fn run(self) -> Outcome {
        Err(stell_proto::Problem::failed("not built").into())
    }
}
