use super::Client;
use crate::failure::Outcome;

/// worktrees
#[derive(Debug, clap::Args)]
pub(crate) struct Worktrees {}

impl Client for Worktrees {
    async fn run(self) -> Outcome {
        Err(stell_proto::Problem::failed("not built").into())
    }
}
