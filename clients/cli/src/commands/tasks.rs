use super::Client;
use crate::failure::Outcome;

/// tasks
#[derive(Debug, clap::Args)]
pub(crate) struct Tasks {}

impl Client for Tasks {
    async fn run(self) -> Outcome {
        Err(stell_proto::Problem::failed("not built").into())
    }
}
