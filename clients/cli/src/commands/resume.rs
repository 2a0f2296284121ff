//! `stell resume`: returns to a session, or goes on with a turn that has no answer.

use clap::Args;
use stell_connection::Connection;
use stell_proto::Problem;
use stell_proto::v1::{ResumeRequest, Session, SessionState};
use stell_tui::Opening;

use super::attach::require_turn;
use super::{Client, connect, tui};
use crate::failure::Outcome;
use crate::flags::{Place, Settings};
use crate::terminal::keyboard::Keyboard;
use crate::terminal::output;
use crate::turn::{Interrupt, Report, Turn, catch_interrupts, starting};

/// Return to a session, or go on with a turn that has no answer
///
/// On a terminal this opens the session in the interface. Otherwise, or with --json, it goes on with
/// a turn that failed, was cancelled or reached a limit, and the limits of the earlier try no longer
/// hold. A turn that is running or has its answer is only shown. Ctrl-C cancels the turn.
#[derive(Debug, Args)]
pub(crate) struct Resume {
    /// The session [default: the newest top session of this project that has had a turn]
    id: Option<String>,
    #[command(flatten)]
    place: Place,
    /// Print each event as a line of JSON, in place of the answer
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    settings: Settings,
}

impl Client for Resume {
    async fn run(self) -> Outcome {
        let caller = self.place.caller()?;
        let connection = connect().await?;
        let session = match &self.id {
            Some(id) => connection.session(id).await?,
            None => newest_in(&connection.locate(caller.clone()).directory, &connection).await?,
        };
        if !self.json && tui::has_screen() {
            return tui::show(caller, self.settings.into(), Opening::Existing(session.id)).await;
        }
        require_turn(&session)?;
        if session.state() == SessionState::Completed {
            let id = &session.id;
            output::advise(&format!(
                "This turn has its answer. `stell exec --session {id} PROMPT` starts the next."
            ));
        }
        let interrupt = Interrupt::Cancels(catch_interrupts()?);
        let request = ResumeRequest {
            session: session.id,
            caller: Some(caller.clone()),
            overrides: Some(self.settings.into()),
            unattended: Keyboard::find().is_none(),
        };
        let session = starting(connection.sessions().resume(request)).await?.session;
        let turn = Turn::new(connection, session, caller, Report::from_flag(self.json))?;
        turn.follow(interrupt, |_| {}).await
    }
}

async fn newest_in(directory: &str, connection: &Connection) -> Outcome<Session> {
    Ok(connection.newest_session_in(directory).await?.ok_or_else(|| {
        Problem::failed(format!("no session has worked in {directory}"))
            .hint("name one from `stell sessions`, or start one with `stell exec PROMPT`")
    })?)
}
