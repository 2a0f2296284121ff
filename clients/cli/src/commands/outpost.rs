//! `stell outpost`.

use clap::Args;
use stell_proto::Home;

use super::Run;
use crate::Host;
use crate::failure::Outcome;

/// Work for the supervisor that has made this pod
#[derive(Debug, Args)]
#[command(hide = true)]
pub(crate) struct Outpost {}

impl Run for Outpost {
    fn run(self, host: Host) -> Outcome {
        Ok((host.outpost)(Home::from_env()?)?)
    }
}
