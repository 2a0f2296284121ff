//! `stell demo`.

use clap::Args;

use super::Client;
use crate::failure::Outcome;
use crate::turn::Report;
use crate::{demo, target};

/// Watch subagents mend a scratch project, with no key, settings or network
///
/// Only the model is scripted. The processes, the sandbox, the worktrees, the checks and the merge
/// are real, and all that the demo makes is removed afterwards.
#[derive(Debug, Args)]
pub(crate) struct Demo {
    /// Print each event as a line of JSON, in place of the answer
    #[arg(long)]
    json: bool,
}

impl Client for Demo {
    async fn run(self) -> Outcome {
        target::stay_here("demo")?;
        demo::run(Report::from_flag(self.json)).await
    }
}
