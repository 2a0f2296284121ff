//! Telling the user, by a command or a webhook of theirs, what has happened with nobody there.
//!
//! Nothing waits for a notification, and none is sent twice. Its words are models' and so are only
//! ever data: JSON, and variables.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use stell_mcp::Url;
use stell_memory::Secrets;
use stell_proto::v1::{Caller, Overrides};
use stell_timetable::Kind;
use stell_web::Endpoint;
use tokio::process::Command;
use tokio::time::{sleep, timeout};

use super::shelf::Entry;
use crate::lock;
use crate::session::Session;
use crate::setup::{Setup, Variables};
use crate::supervisor::Supervisor;
use crate::walls::gate::route;
use crate::words::{shorten, title_of};

const PATIENCE: Duration = Duration::from_secs(20);
const DETAIL_BYTES: usize = 2_000;
const COMPLAINT_BYTES: u64 = 300;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    /// A command line that gets each notification as JSON on stdin, and in variables. It is not confined.
    command: Option<String>,
    /// Each notification is posted here as JSON.
    url: Option<Webhook>,
}

/// It may hold a secret, so no message has more of it than its host.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
struct Webhook(String);

#[derive(Clone, Copy, Debug)]
pub(super) enum Occasion {
    Question,
    RunEnded,
    GoalReached,
    GoalPaused,
    Held,
}

/// The JSON that a command or a webhook gets.
#[derive(Debug, Default, Serialize)]
pub(super) struct Notice {
    pub(super) event: &'static str,
    /// One line. Chat services show a field of this name.
    pub(super) text: String,
    pub(super) detail: String,
    pub(super) schedule: String,
    pub(super) goal: String,
    pub(super) session: String,
    pub(super) directory: String,
    pub(super) state: String,
    pub(super) branches: Vec<String>,
    pub(super) commands: Vec<String>,
}

impl TryFrom<String> for Webhook {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let webhook = Self(text);
        webhook.target().map(|_| webhook)
    }
}

impl Webhook {
    fn target(&self) -> Result<(Endpoint, Url), &'static str> {
        let target = Url::parse(&self.0).ok().and_then(|url| Some((Endpoint::of(&url)?, url)));
        target.ok_or("it is not a whole http:// or https:// URL")
    }
}

impl Notice {
    /// As in "schedule 1a2b" "has a question" about "Update the lock file".
    pub(super) fn new(occasion: Occasion, who: &str, what: &str, subject: &str) -> Self {
        let event = match occasion {
            Occasion::Question => "question",
            Occasion::RunEnded => "run_ended",
            Occasion::GoalReached => "goal_reached",
            Occasion::GoalPaused => "goal_paused",
            Occasion::Held => "held",
        };
        Self {
            event,
            text: format!("stell's {who} {what}: {}", title_of(subject)),
            ..Self::default()
        }
    }
}

impl<T: Kind> Entry<T> {
    pub(super) fn notice(&self, occasion: Occasion, what: &str) -> Notice {
        let (id, who) = (self.id.to_string(), format!("{} {}", T::NOUN, self.id));
        let notice = self.read(|record| Notice {
            directory: record.charter.directory.clone(),
            ..Notice::new(occasion, &who, what, record.state.subject())
        });
        match T::NOUN {
            "goal" => Notice { goal: id, ..notice },
            _ => Notice { schedule: id, ..notice },
        }
    }

    pub(super) fn notify(
        &self,
        supervisor: &Arc<Supervisor>,
        notice: Notice,
        session: Option<Arc<Session>>,
    ) {
        // That its project is gone, or has broken settings, is worth telling too.
        let setup = self.setup(supervisor).or_else(|_| {
            let nowhere = Caller { directory: "/".to_owned(), ..self.caller() };
            Setup::of_caller(&supervisor.home, nowhere, &Overrides::default())
        });
        match setup {
            Ok(setup) => send(supervisor, &setup, notice, session),
            Err(problem) => report(supervisor, session.as_deref(), Some(problem.message)),
        }
    }
}

/// Returns at once. A failure is a warning in the session and in the inbox.
pub(super) fn send(
    supervisor: &Arc<Supervisor>,
    setup: &Setup,
    mut notice: Notice,
    session: Option<Arc<Session>>,
) {
    let Settings { command, url } = setup.settings.notify.clone();
    if command.is_none() && url.is_none() {
        return;
    }
    let withheld = setup.stored_environment().withheld;
    let secrets = withheld.iter().filter_map(|name| setup.variables().get(name).cloned());
    let secrets = Secrets::knowing(secrets.chain(url.as_ref().map(|url| url.0.clone())));
    notice.text = plain(&secrets.redact(&notice.text));
    notice.detail = shorten(&plain(&secrets.redact(&notice.detail)), DETAIL_BYTES);
    let mut variables = setup.escalated_variables();
    // Nothing that an agent has put on the PATH runs out here.
    variables.extend(setup.variables().get("PATH").map(|path| ("PATH".to_owned(), path.clone())));

    let (busy, supervisor) = (supervisor.busy(), supervisor.clone());
    tokio::spawn(async move {
        let json = serde_json::to_string(&notice).unwrap_or_default();
        let by_command = async {
            let ran = run(command.as_deref()?, &variables, &notice, &json, sleep(PATIENCE)).await;
            let why = ran.unwrap_or_else(|error| Some(format!("could not be run: {error}")))?;
            Some(format!("notify.command {}", plain(&secrets.redact(&why))))
        };
        let by_webhook = async {
            let posted = timeout(PATIENCE, post(url.as_ref()?, &variables, &json)).await;
            let late = |_| Err(format!("it did not answer within {PATIENCE:?}"));
            posted.unwrap_or_else(late).err().map(|why| format!("notify.url: {why}"))
        };
        let (command, webhook) = tokio::join!(by_command, by_webhook);
        let failures = command.into_iter().chain(webhook).reduce(|a, b| format!("{a}; {b}"));
        report(&supervisor, session.as_deref(), failures);
        drop(busy);
    });
}

fn report(supervisor: &Supervisor, session: Option<&Session>, failure: Option<String>) {
    let warning = failure.map(|why| format!("a notification was not delivered: {why}"));
    lock(&supervisor.unattended.undelivered).clone_from(&warning);
    if let Some(warning) = warning {
        tracing::warn!("{warning}");
        if let Some(session) = session {
            let _ = session.warn(warning);
        }
    }
}

/// With nothing that a terminal would obey, or that a variable cannot hold.
fn plain(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', " ")
}

/// Says what was wrong, if anything. It gets files and not pipes, so nothing it leaves behind is awaited.
async fn run(
    line: &str,
    variables: &Variables,
    notice: &Notice,
    json: &str,
    deadline: impl Future<Output = ()>,
) -> io::Result<Option<String>> {
    let (mut input, mut errors) = (tempfile::tempfile()?, tempfile::tempfile()?);
    writeln!(input, "{json}").and_then(|()| input.rewind())?;
    let mut child = Command::new("/bin/sh")
        .args(["-c", line])
        .env_clear()
        .envs(variables)
        .env("STELL_EVENT", notice.event)
        .env("STELL_TEXT", &notice.text)
        .env("STELL_DETAIL", &notice.detail)
        .env("STELL_SESSION", &notice.session)
        // Not a project, whose files an agent can change.
        .current_dir("/")
        .stdin(input)
        .stdout(Stdio::null())
        .stderr(errors.try_clone()?)
        .process_group(0)
        .spawn()?;
    let status = tokio::select! {
        status = child.wait() => Some(status),
        () = deadline => None,
    };
    let Some(status) = status else {
        if let Some(group) = child.id().and_then(|id| i32::try_from(id).ok()) {
            let _ = killpg(Pid::from_raw(group), Signal::SIGKILL);
        }
        return Ok(Some(format!("was killed after {PATIENCE:?}")));
    };
    let (status, mut complaint) = (status?, Vec::new());
    errors.seek(SeekFrom::Start(errors.metadata()?.len().saturating_sub(COMPLAINT_BYTES)))?;
    errors.take(COMPLAINT_BYTES).read_to_end(&mut complaint)?;
    let failure = format!("failed ({status}) {}", String::from_utf8_lossy(&complaint));
    Ok((!status.success()).then(|| failure.trim().to_owned()))
}

/// The user has named the server, which may well be a local one. No redirect is followed.
async fn post(webhook: &Webhook, variables: &Variables, json: &str) -> Result<(), String> {
    let (endpoint, url) = webhook.target()?;
    let unreachable = |why: String| format!("cannot reach {endpoint}: {why}");
    let route = route(variables, &endpoint, &|_| true).await;
    let route = route.map_err(|error| unreachable(error.to_string()))?;
    let builder = stell_web::client_builder(&endpoint, route, variables).await;
    let client = builder.map_err(|error| unreachable(error.to_string()))?.build();
    let client = client.map_err(|error| unreachable(error.to_string()))?;
    let request = client.post(url).header("content-type", "application/json").body(json.to_owned());
    let response =
        request.send().await.map_err(|error| unreachable(cause(&error.without_url())))?;
    match response.status() {
        status if status.is_success() => Ok(()),
        status => Err(format!("{endpoint} answered {status}")),
    }
}

/// The outer errors of an HTTP client only say that a request failed.
fn cause(error: &(dyn std::error::Error + 'static)) -> String {
    error.source().map_or_else(|| error.to_string(), cause)
}

#[cfg(test)]
mod tests {
    use tokio::io::AsyncReadExt;

    use super::*;

    #[tokio::test]
    async fn a_command_that_hangs_is_ended_with_all_that_it_has_started() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("pipe");
        assert!(Command::new("mkfifo").arg(&path).status().await.unwrap().success());
        let (line, mut pipe) = (format!("sleep 60 >'{}' & wait", path.display()), None);
        // It opens once the shell's child has the other end.
        let deadline = async { pipe = Some(tokio::fs::File::open(&path).await.unwrap()) };

        let why = run(&line, &Variables::new(), &Notice::default(), "{}", deadline).await.unwrap();

        assert!(why.unwrap().starts_with("was killed"));
        let (mut pipe, mut byte): (tokio::fs::File, _) = (pipe.unwrap(), [0_u8]);
        assert_eq!(timeout(PATIENCE, pipe.read(&mut byte)).await.unwrap().unwrap(), 0);
    }
}
