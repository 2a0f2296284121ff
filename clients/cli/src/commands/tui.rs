//! `stell` with no command: the terminal interface.

use std::env;
use std::io::{self, IsTerminal};

use clap::Args;
use stell_proto::Problem;
use stell_proto::v1::{Caller, Overrides};
use stell_tui::{Ending, Launch, Opening};

use super::Client;
use crate::failure::{Failure, Outcome};
use crate::flags::{Place, Settings};
use crate::target;
use crate::terminal::output;

// A doc comment would replace the help of `stell` itself.
#[derive(Debug, Args)]
pub(crate) struct Tui {
    #[command(flatten)]
    place: Place,
    /// Work in a worktree at HEAD, and end each turn in a commit on the branch stell/ID
    #[arg(long)]
    worktree: bool,
    #[command(flatten)]
    settings: Settings,
}

impl Client for Tui {
    async fn run(self) -> Outcome {
        let caller = self.place.caller()?;
        if !has_screen() {
            return Err(Problem::invalid("with no command, stell needs a terminal to draw on")
                .hint("`stell exec PROMPT` needs none, and `stell help` lists the commands")
                .into());
        }
        let opening = if self.worktree { Opening::NewInWorktree } else { Opening::New };
        show(caller, self.settings.into(), opening).await
    }
}

pub(super) fn has_screen() -> bool {
    let is_dumb = env::var_os("TERM").is_some_and(|name| name == "dumb");
    io::stdin().is_terminal() && io::stdout().is_terminal() && !is_dumb
}

pub(super) async fn show(caller: Caller, overrides: Overrides, opening: Opening) -> Outcome {
    let connector = target::connector()?;
    let launch = Launch { connector, aim: target::aimed, caller, overrides, opening };
    match stell_tui::run(launch).await? {
        Ending::Left(None) => {}
        Ending::Left(Some(session)) => {
            let note =
                target::aimed(&format!("\n`stell resume {session}` returns to this session."));
            output::tell(output::aside(note).dim());
        }
        Ending::Signalled(signal) => return Err(Failure::Exit(128 + signal)),
    }
    Ok(())
}
