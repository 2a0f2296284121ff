//! `stell serve`.

use std::time::Duration;

use clap::Args;
use stell_proto::Home;

use super::Run;
use crate::failure::Outcome;
use crate::host::{self, Host};

const ON_DEMAND_IDLE_SECONDS: u64 = 600;

/// Run the supervisor in the foreground
///
/// Other commands start one when they need it. This is for a service manager, or for watching it.
#[derive(Debug, Args)]
pub(crate) struct Serve {
    /// Leave after this long with nothing to do [default: never]
    #[arg(long, value_name = "SECONDS")]
    idle_exit: Option<u64>,
    #[arg(long, hide = true)]
    on_demand: bool,
}

impl Run for Serve {
    fn run(self, host: Host) -> Outcome {
        let seconds = self.idle_exit.or(self.on_demand.then_some(ON_DEMAND_IDLE_SECONDS));
        let idle_exit = seconds.map(Duration::from_secs);
        Ok((host.serve)(Home::from_env()?, host::Serve { on_demand: self.on_demand, idle_exit })?)
    }
}
