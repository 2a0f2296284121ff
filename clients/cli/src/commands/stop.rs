//! `stell stop`.

use std::fs;

use clap::Args;
use stell_connection::When;
use stell_proto::Home;

use super::Client;
use crate::failure::Outcome;
use crate::target;
use crate::terminal::output;
use crate::terminal::units::counted;

/// Stop the supervisor, and wait until it has exited
///
/// Background jobs end, also those that a killed supervisor left. Turns that are running go on when
/// the next one starts; `stell cancel` ends a turn for good.
#[derive(Debug, Args)]
pub(crate) struct Stop {}

impl Client for Stop {
    async fn run(self) -> Outcome {
        let connector = target::connector()?;
        let connection = match connector.find().await? {
            Some(running) => running,
            // Only a supervisor can reach the jobs that a killed one has left behind.
            None if has_jobs(connector.home()) => connector.connect().await?,
            None => {
                // Or the next would listen where a killed one did.
                let _ = fs::remove_file(connector.home().listener_file());
                return output::line("The supervisor is not running.");
            }
        };
        connection.stop(When::Now).await?;
        if let Some(address) = connector.remote() {
            output::warn(&format!(
                "the supervisor at {address} can be started only on its machine"
            ));
        }
        match connection.status().turns {
            0 => output::line("Stopped."),
            turns => output::line(format_args!(
                "Stopped. {} will go on when the supervisor next starts.",
                counted(turns as usize, "turn")
            )),
        }
    }
}

fn has_jobs(home: &Home) -> bool {
    fs::read_dir(home.pens_folder()).is_ok_and(|mut pens| pens.next().is_some())
}
