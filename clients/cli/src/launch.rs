//! Starting a turn and following it, for `exec`, `run` and `init`.

use clap::Args;
use stell_proto::v1::{CreateSessionRequest, Overrides, Prompt, PromptRequest, RunCommandRequest};

use crate::commands::connect;
use crate::failure::Outcome;
use crate::flags::{Layout, Place, Settings};
use crate::terminal::keyboard::Keyboard;
use crate::terminal::output;
use crate::turn::{Interrupt, Report, Turn, catch_interrupts, starting};

// Where and how a turn is started. A doc comment would replace the help of each command that has it.
#[derive(Debug, Args)]
pub(crate) struct Launch {
    #[command(flatten)]
    pub(crate) place: Place,
    /// Go on with this session, in its own directory
    ///
    /// If its turn is running, the prompt joins it, and settings flags that differ from that turn's
    /// are an error.
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Work in a worktree at HEAD, and end in a commit on the branch stell/ID
    #[arg(long, conflicts_with = "session")]
    worktree: bool,
    /// Print the session's id and leave; questions wait for `stell approve` or `stell answer`
    #[arg(long, conflicts_with_all = ["json", "panes"])]
    detach: bool,
    /// Print each event as a line of JSON, in place of the answer
    #[arg(long)]
    pub(crate) json: bool,
    #[command(flatten)]
    layout: Layout,
    #[command(flatten)]
    settings: Settings,
}

impl Launch {
    pub(crate) async fn run(self, prompt: Prompt) -> Outcome {
        let (caller, panes) = (self.place.caller()?, self.layout.panes()?);
        let (connection, overrides) = (connect().await?, Some(Overrides::from(self.settings)));
        let request = RunCommandRequest {
            caller: Some(caller.clone()),
            session: self.session.clone().unwrap_or_default(),
            line: prompt.text.clone(),
            overrides: overrides.clone(),
        };
        if let Some(report) = connection.report(request).await? {
            return if self.json { output::json(&report) } else { output::answer(&report.output) };
        }
        let unattended = !self.detach && Keyboard::find().is_none();
        let prompt = Some(Prompt { overrides, unattended, ..prompt });
        let interrupt = Interrupt::Cancels(catch_interrupts()?);

        let mut sessions = connection.sessions();
        let session = match self.session.clone() {
            Some(session) => {
                let request = PromptRequest { session, caller: Some(caller.clone()), prompt };
                starting(sessions.prompt(request)).await?.session
            }
            None => {
                let request = CreateSessionRequest {
                    caller: Some(caller.clone()),
                    prompt,
                    worktree: self.worktree,
                };
                starting(sessions.create_session(request)).await?.session
            }
        };
        if self.detach {
            return output::line(session.unwrap_or_default().id);
        }
        let turn = Turn::new(connection, session, caller, Report::from_flag(self.json))?;
        let turn = if self.session.is_some() { turn } else { turn.of_new_session() };
        turn.with_panes(panes).follow(interrupt, |_| {}).await
    }
}
