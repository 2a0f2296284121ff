//! `stell stop`.

use clap::Args;
use stell_connection::When;

use super::{Client, connector};
use crate::failure::Outcome;
use crate::terminal::output;
use crate::terminal::units::counted;

/// Stop the supervisor, and wait until it has exited
///
/// Turns that are running go on when the next one starts. `stell cancel` ends a turn for good.
#[derive(Debug, Args)]
pub(crate) struct Stop {}

impl Client for Stop {
    async fn run(self) -> Outcome {
        let Some(connection) = connector()?.find().await? else {
            return output::line("The supervisor is not running.");
        };
        connection.stop(When::Now).await?;
        match connection.status().turns {
            0 => output::line("Stopped."),
            turns => output::line(format_args!(
                "Stopped. {} will go on when the supervisor next starts.",
                counted(turns as usize, "turn")
            )),
        }
    }
}
