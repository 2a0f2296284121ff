//! `stell exec`: one turn, in a new session or an old one.

use std::io::{self, Read};
use std::path::PathBuf;

use clap::{Args, ValueHint};
use stell_connection::{Connection, read_images};
use stell_proto::Problem;
use stell_proto::v1::command_service_client::CommandServiceClient;
use stell_proto::v1::{
    Caller, CommandKind, CreateSessionRequest, ListCommandsRequest, Prompt, PromptRequest,
    RunCommandRequest,
};

use super::{Client, connect};
use crate::failure::Outcome;
use crate::flags::{Layout, Place, Settings};
use crate::terminal::keyboard::Keyboard;
use crate::terminal::output;
use crate::turn::{Interrupt, Report, Turn, catch_interrupts};

const MAX_PROMPT_BYTES: u64 = 4 << 20;

/// Give the agent a task, and print its answer
///
/// The answer goes to stdout and progress to stderr. On a terminal you are asked before whatever
/// needs approval; without one it is denied, and the agent goes on. Ctrl-C cancels the turn. If this
/// command ends in any other way the turn goes on, and `stell attach` picks it up.
#[derive(Debug, Args)]
#[command(short_flag = 'p')]
pub(crate) struct Exec {
    /// What to do, or a slash command; `-` reads it from stdin
    ///
    /// Stdin may hold up to 4 MiB. A slash command that only reports, such as `/mcp`, is printed
    /// and starts no turn.
    prompt: String,
    /// Show the model this PNG, JPEG, GIF or WebP file; it may be given several times
    ///
    /// Each may have up to 3.5 MB and 8,000 pixels a side, and all together up to 7 MiB.
    #[arg(long = "image", value_name = "FILE", value_hint = ValueHint::FilePath)]
    images: Vec<PathBuf>,
    #[command(flatten)]
    launch: Launch,
}

// Where and how a turn is started. A doc comment would replace the help of each command that has it.
#[derive(Debug, Args)]
pub(super) struct Launch {
    #[command(flatten)]
    pub(super) place: Place,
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
    pub(super) json: bool,
    #[command(flatten)]
    layout: Layout,
    #[command(flatten)]
    settings: Settings,
}

impl Client for Exec {
    async fn run(self) -> Outcome {
        let images = read_images(self.launch.place.caller()?.directory.as_ref(), &self.images)?;
        let text = prompt_text(self.prompt, io::stdin())?;
        self.launch.run(Prompt { text, images, ..Prompt::default() }).await
    }
}

impl Launch {
    pub(super) async fn run(self, prompt: Prompt) -> Outcome {
        let (caller, panes) = (self.place.caller()?, self.layout.panes()?);
        let (connection, overrides) = (connect().await?, Some(self.settings.into()));
        if is_report(&connection, &caller, &prompt.text).await? {
            let (session, line) = (self.session.unwrap_or_default(), prompt.text);
            let request = RunCommandRequest { caller: Some(caller), session, line, overrides };
            return report(&connection, request, self.json).await;
        }
        let unattended = !self.detach && Keyboard::find().is_none();
        let prompt = Some(Prompt { overrides, unattended, ..prompt });
        let interrupt = Interrupt::Cancels(catch_interrupts()?);

        let mut sessions = connection.sessions();
        let session = match self.session.clone() {
            Some(session) => {
                let request = PromptRequest { session, caller: Some(caller.clone()), prompt };
                sessions.prompt(request).await?.into_inner().session
            }
            None => {
                let request = CreateSessionRequest {
                    caller: Some(caller.clone()),
                    prompt,
                    worktree: self.worktree,
                };
                sessions.create_session(request).await?.into_inner().session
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

/// Whether the prompt is a slash command that needs no turn.
async fn is_report(connection: &Connection, caller: &Caller, prompt: &str) -> Outcome<bool> {
    let word = prompt.split(char::is_whitespace).next();
    let Some(name) = word.and_then(|word| word.strip_prefix('/')) else { return Ok(false) };
    let request = ListCommandsRequest { caller: Some(caller.clone()) };
    let listed = connection.client(CommandServiceClient::new).list_commands(request).await?;
    let mut commands = listed.into_inner().commands.into_iter();
    Ok(commands.any(|command| command.name == name && command.kind() == CommandKind::Report))
}

async fn report(connection: &Connection, request: RunCommandRequest, as_json: bool) -> Outcome {
    let report =
        connection.client(CommandServiceClient::new).run_command(request).await?.into_inner();
    if as_json { output::json(&report) } else { output::answer(&report.output) }
}

fn prompt_text(argument: String, stdin: impl Read) -> Result<String, Problem> {
    let text = if argument == "-" { read_prompt(stdin)? } else { argument };
    if text.trim().is_empty() {
        return Err(Problem::invalid("the prompt is empty")
            .hint(r#"say what to do, as in `stell exec "fix the failing test"`"#));
    }
    Ok(text)
}

fn read_prompt(stdin: impl Read) -> Result<String, Problem> {
    let mut bytes = Vec::new();
    let length = stdin
        .take(MAX_PROMPT_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| Problem::failed(format!("cannot read the prompt from stdin: {error}")))?;
    if length as u64 > MAX_PROMPT_BYTES {
        return Err(Problem::invalid("the prompt on stdin is longer than 4 MiB")
            .hint("put the text in a file, and name that in the prompt"));
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stdin_is_read_only_for_a_dash_and_may_hold_any_bytes() {
        assert_eq!(prompt_text("-".into(), &b"caf\xe9"[..]).unwrap(), "caf\u{fffd}");
        assert_eq!(prompt_text("hello".into(), io::repeat(b'x')).unwrap(), "hello");
    }

    #[test]
    fn a_blank_or_endless_prompt_is_wrong_usage() {
        assert!(prompt_text("-".into(), io::repeat(b'x').take(MAX_PROMPT_BYTES)).is_ok());
        let endless = prompt_text("-".into(), io::repeat(b'x'));
        for refused in [endless, prompt_text(" \n".into(), io::empty())] {
            assert_eq!(refused.unwrap_err().code, tonic::Code::InvalidArgument);
        }
    }
}
