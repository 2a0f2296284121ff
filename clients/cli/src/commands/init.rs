//! `stell init`.

use clap::Args;
use stell_proto::v1::Prompt;

use super::Client;
use crate::failure::Outcome;
use crate::launch::Launch;

/// Have the agent study this project and write its AGENTS.md
///
/// This is `stell exec /init`.
#[derive(Debug, Args)]
pub(crate) struct Init {
    #[command(flatten)]
    launch: Launch,
}

impl Client for Init {
    async fn run(self) -> Outcome {
        self.launch.run(Prompt { text: "/init".to_owned(), ..Prompt::default() }).await
    }
}
