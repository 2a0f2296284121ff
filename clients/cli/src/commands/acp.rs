//! `stell acp`: the agent of an editor.

use std::path::PathBuf;

use clap::Args;
use stell_proto::Problem;

use super::Client;
use crate::failure::Outcome;
use crate::flags::Settings;
use crate::target;

/// Serve an editor, in the Agent Client Protocol on stdin and stdout
///
/// The editor runs this command. The flags hold for each of its turns, except that the mode and the
/// model can be changed in its menus.
#[derive(Debug, Args)]
pub(crate) struct Acp {
    /// With --remote: the directory over there that the editor's folder is a copy of
    #[arg(short = 'C', value_name = "DIR")]
    directory: Option<PathBuf>,
    #[command(flatten)]
    settings: Settings,
}

impl Client for Acp {
    async fn run(self) -> Outcome {
        if self.directory.is_some() && !target::is_remote() {
            let refusal = "-C needs --remote: on this machine the editor names the directory";
            return Err(Problem::invalid(refusal).into());
        }
        let directory = self.directory.unwrap_or_default();
        Ok(stell_acp::serve(target::connector()?, directory, self.settings.into()).await?)
    }
}
