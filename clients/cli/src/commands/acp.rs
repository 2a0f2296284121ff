//! `stell acp`: the agent of an editor.

use clap::Args;

use super::{Client, connector};
use crate::failure::Outcome;
use crate::flags::Settings;

/// Serve an editor, in the Agent Client Protocol on stdin and stdout
///
/// The editor runs this command. The flags hold for each of its turns, except that the mode and the
/// model can be changed in its menus.
#[derive(Debug, Args)]
pub(crate) struct Acp {
    #[command(flatten)]
    settings: Settings,
}

impl Client for Acp {
    async fn run(self) -> Outcome {
        Ok(stell_acp::serve(connector()?, self.settings.into()).await?)
    }
}
