use super::Client;
use crate::failure::Outcome;

/// trace
#[derive(Debug, clap::Args)]
pub(crate) struct Trace {}

impl Client for Trace {
    async fn run(self) -> Outcome {
        Err(stell_proto::Problem::failed("not built").into())
    }
}
