//! `stell attach`: follows a turn that another client started.

use std::io::{self, IsTerminal};

use clap::Args;
use stell_proto::Problem;
use stell_proto::v1::Session;

use super::{Client, connect};
use crate::failure::Outcome;
use crate::flags::Layout;
use crate::target::caller;
use crate::terminal::output::{self, aside};
use crate::terminal::text::head;
use crate::turn::{Interrupt, Report, Turn, catch_interrupts};

const TITLE_WIDTH: usize = 60;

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
    /// Send each line of stdin to the agent, and stay for its later turns
    #[arg(long)]
    chat: bool,
    #[command(flatten)]
    layout: Layout,
}

impl Client for Attach {
    async fn run(self) -> Outcome {
        let panes = self.layout.panes()?;
        let connection = connect().await?;
        let session = connection.session(&self.id).await?;
        require_turn(&session)?;
        let report = Report::from_flag(self.json);
        let mut turn = Turn::new(connection, Some(session.clone()), caller(".".as_ref())?, report)?;
        if self.chat {
            introduce(&session);
            turn = turn.with_chat(&session);
        }
        turn.with_panes(panes).follow(Interrupt::Leaves(catch_interrupts()?), |_| {}).await
    }
}

/// Tells whoever sits at a terminal who this is, there and in its title.
fn introduce(session: &Session) {
    let separator = if session.name.is_empty() { "" } else { ": " };
    let title = head(&format!("{}{separator}{}", session.name, session.title), TITLE_WIDTH);
    if io::stderr().is_terminal() && !console::is_dumb() {
        // In a pane's border, tmux takes `#[` for the start of a style.
        output::tell_raw(&format!("\x1b]2;{}\x07", title.replace("#[", "# [")));
        output::tell(aside(title).bold());
        output::tell(aside("Type a line to send it to this agent. Ctrl-C leaves.").dim());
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
