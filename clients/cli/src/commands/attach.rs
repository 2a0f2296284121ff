//! `stell attach`: follows a turn that another client started.

use clap::Args;
use stell_connection::caller;
use stell_proto::Problem;
use stell_proto::v1::Session;

use super::{Client, connect};
use crate::failure::Outcome;
use crate::turn::{Interrupt, Report, Turn, catch_interrupts};

/// Follow a session's last turn, and print its answer
///
/// It shows the turn from its start, asks what is still unanswered, and prints and exits as
/// `stell exec` would. Ctrl-C leaves the turn running.
#[derive(Debug, Args)]
pub(crate) struct Attach {
    /// The session
    id: String,
    /// Print each event as a line of JSON, in place of the answer
    #[arg(long)]
    json: bool,
}

impl Client for Attach {
    async fn run(self) -> Outcome {
        let connection = connect().await?;
        let session = connection.session(&self.id).await?;
        require_turn(&session)?;
        let report = Report::from_flag(self.json);
        let turn = Turn::new(connection, Some(session), caller(".".as_ref())?, report)?;
        turn.follow(Interrupt::Leaves(catch_interrupts()?), |_| {}).await
    }
}

pub(super) fn require_turn(session: &Session) -> Result<(), Problem> {
    let id = &session.id;
    match session.turn_seq {
        0 => Err(Problem::failed(format!("session {id} has had no turn"))
            .hint(format!("`stell exec --session {id} PROMPT` starts one"))),
        _ => Ok(()),
    }
}
