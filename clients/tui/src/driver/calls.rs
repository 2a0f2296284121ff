//! Jobs, as calls of the API and as work on the user's files.

use futures::TryStreamExt;
use futures::future::join_all;
use stell_connection::{Authorized, Connection, Connector, read_images};
use stell_proto::Problem;
use stell_proto::v1::command_service_client::CommandServiceClient;
use stell_proto::v1::session_service_client::SessionServiceClient;
use stell_proto::v1::*;
use tokio::task::spawn_blocking;
use tonic::{Code, Response};

use super::remote;
use super::{files, history, unattended};
use crate::state::conversation::{Question, Request};
use crate::state::exchange::{Answer, Direction, Heard, Job, Outcome, Pass, Restore, Words};

/// Well-known providers on this machine, which the supervisor asks only when they are named.
const LOCAL: [&str; 4] = ["ollama", "llamacpp", "lmstudio", "vllm"];
const MAX_DIFF_BYTES: usize = 8 << 20;

#[derive(Clone)]
pub(super) struct Calls {
    pub(super) connector: Connector,
    pub(super) caller: Caller,
    /// Where the user's own images and exports are. It differs from `caller` for a remote supervisor.
    pub(super) here: Caller,
    /// The one that is open.
    pub(super) session: Option<String>,
}

impl Calls {
    pub(super) async fn run(self, job: Job) -> Heard {
        self.attempt(job.clone()).await.unwrap_or_else(|problem| Heard::Failed(job.into(), problem))
    }

    async fn attempt(&self, job: Job) -> Outcome<Heard> {
        let (caller, home) = (Some(self.caller.clone()), self.connector.home().clone());
        let id = |session: Option<Session>| session.unwrap_or_default().id;
        Ok(match job {
            Job::ListFiles(directory) if self.is_remote() => {
                let (connection, session) = (self.connect().await?, self.session.as_deref());
                Heard::Files(remote::files(&connection, session, &directory).await?)
            }
            Job::ReadBranch(_) if self.is_remote() => Heard::Branch(self.remote_branch().await),
            Job::ListFiles(directory) => {
                Heard::Files(aside(move || Ok(files::list(&directory))).await?)
            }
            Job::ReadBranch(directory) => {
                Heard::Branch(aside(move || Ok(files::branch(&directory))).await?)
            }
            Job::ReadHistory => Heard::History(aside(move || history::read(&home)).await?),
            Job::Remember(text) => history::append(&home, &text).map(nothing)?,
            Job::Export { path, markdown } => {
                Heard::Exported(files::export(&path, &markdown, &self.here)?)
            }
            Job::Survey(overrides) => self.survey(overrides).await?,
            Job::ListModels => Heard::Models(self.list_models().await?),
            Job::Probe(model) => {
                let mut providers = self.connect().await?.providers();
                Heard::Probed(
                    providers.test_model(TestModelRequest { caller, model }).await?.into_inner(),
                )
            }
            Job::SaveModel(model) => {
                let value = toml::Value::from(model.as_str()).to_string();
                let request = SaveSettingRequest { key: "model".into(), value };
                let saved = self.connect().await?.supervisor().save_setting(request).await?;
                Heard::ModelSaved { model, file: saved.into_inner().file }
            }
            Job::StoreKey { provider, key } => {
                self.connect()
                    .await?
                    .providers()
                    .store_key(StoreKeyRequest { caller, provider, key })
                    .await?;
                Heard::KeyStored
            }
            Job::Trust(digest) => {
                self.connect().await?.supervisor().trust(TrustRequest { caller, digest }).await?;
                Heard::Trusted
            }
            Job::ListCommands => {
                Heard::Commands(self.connect().await?.list_commands(caller).await?)
            }
            Job::Report { session, line, overrides } => {
                let request =
                    RunCommandRequest { caller, session, line, overrides: Some(overrides) };
                Heard::Report(
                    self.commands().await?.run_command(request).await?.into_inner().output,
                )
            }
            Job::Shell { session, command, overrides } => {
                let request =
                    RunShellRequest { caller, session, command, overrides: Some(overrides) };
                self.commands().await?.run_shell(request.clone()).await?;
                Heard::ShellEnded(request.command)
            }
            Job::ListSessions(query) => {
                let listed = self.connect().await?.list_sessions(&query);
                let sessions = listed.try_collect::<Vec<_>>().await?;
                Heard::Sessions { query, sessions }
            }
            Job::Create { words, in_worktree: worktree } => {
                let prompt = words.map(|words| self.prompt(words)).transpose()?;
                let request = CreateSessionRequest { caller, prompt, worktree };
                Heard::Created(id(self
                    .sessions()
                    .await?
                    .create_session(request)
                    .await?
                    .into_inner()
                    .session))
            }
            Job::Send { session, words, running } => {
                self.send(session, words, running.map(|it| *it)).await?;
                Heard::Sent
            }
            Job::Tell { session, words } => nothing(self.send(session, words, None).await?),
            Job::Answer(question, answer) => self.answer(*question, answer).await?,
            Job::SetMode(session, mode) => nothing(
                self.sessions()
                    .await?
                    .set_mode(SetModeRequest { session, mode: mode.into() })
                    .await?,
            ),
            Job::Retry(session, overrides) => {
                let request = ResumeRequest {
                    session,
                    caller,
                    overrides: Some(overrides),
                    ..Default::default()
                };
                nothing(self.sessions().await?.resume(request).await?)
            }
            Job::Compact(session, overrides) => {
                let request = CompactRequest { session, caller, overrides: Some(overrides) };
                nothing(self.sessions().await?.compact(request).await?)
            }
            Job::Cancel(session) => {
                nothing(self.sessions().await?.cancel(CancelRequest { session }).await?)
            }
            Job::Close(session) => {
                // A supervisor that the user has stopped is not started for this.
                let Some(connection) = self.connector.find().await? else {
                    return Ok(Heard::Nothing);
                };
                let request = CloseSessionRequest { session, caller };
                match connection.sessions().close_session(request).await {
                    // A token that cannot close a session has kept none open.
                    Err(status) if status.code() == Code::PermissionDenied => Heard::Nothing,
                    closed => nothing(closed?),
                }
            }
            Job::Fork(session) => Heard::Forked(id(self
                .sessions()
                .await?
                .fork(ForkRequest { session })
                .await?
                .into_inner()
                .session)),
            Job::Diff { session, title } => Heard::Diff { title, patch: self.diff(session).await? },
            Job::CountInbox => unattended::count(&self.connector, caller).await?,
            Job::Look(lookup) => unattended::look(self.connect().await?, caller, lookup).await?,
            Job::Do(deed) => unattended::act(self.connect().await?, caller, deed).await?,
            Job::Restore(session, restore) => {
                Heard::Restored(restore, self.restore(session, restore).await?)
            }
        })
    }

    fn is_remote(&self) -> bool {
        self.connector.remote().is_some()
    }

    async fn remote_branch(&self) -> String {
        let Some(session) = &self.session else { return String::new() };
        let Ok(connection) = self.connect().await else { return String::new() };
        remote::branch(&connection, session, self.caller.clone()).await
    }

    /// Each job connects anew, which costs a round trip, so none meets a supervisor that has gone.
    async fn connect(&self) -> Outcome<Connection> {
        self.connector.connect().await
    }

    async fn sessions(&self) -> Outcome<SessionServiceClient<Authorized>> {
        Ok(self.connect().await?.sessions())
    }

    async fn commands(&self) -> Outcome<CommandServiceClient<Authorized>> {
        Ok(self.connect().await?.commands())
    }

    async fn survey(&self, overrides: Overrides) -> Outcome<Heard> {
        let (caller, connection) = (Some(self.caller.clone()), self.connect().await?);
        let request = ShowSettingsRequest { caller: caller.clone(), overrides: Some(overrides) };
        let settings = connection.supervisor().show_settings(request).await?.into_inner();
        let review = connection.supervisor().review_trust(ReviewTrustRequest { caller }).await?;
        Ok(Heard::Surveyed { settings, review: review.into_inner(), warning: connection.warning() })
    }

    /// That a local server does not answer is no news, unless the settings name it.
    async fn list_models(&self) -> Outcome<ListModelsResponse> {
        let connection = self.connect().await?;
        let ask = async |provider: &str| {
            let (caller, provider) = (Some(self.caller.clone()), provider.to_owned());
            connection.providers().list_models(ListModelsRequest { caller, provider }).await
        };
        let (in_use, local) = tokio::join!(ask(""), join_all(LOCAL.map(ask)));
        let mut listed = in_use?.into_inner();
        let local = local.into_iter().flatten().flat_map(|it| it.into_inner().models);
        let new = Vec::from_iter(local.filter(|model| !listed.models.contains(model)));
        listed.models.extend(new);
        Ok(listed)
    }

    fn prompt(&self, Words { text, directory, overrides }: Words) -> Outcome<Prompt> {
        let images = match directory {
            Some(from) => {
                let from = if self.is_remote() { &self.here.directory } else { &from };
                read_images(from.as_ref(), &files::images_in(&text, from, &self.here))?
            }
            None => Vec::new(),
        };
        Ok(Prompt {
            text,
            images,
            overrides: Some(overrides),
            stays_open: true,
            ..Default::default()
        })
    }

    /// The user's own settings are tried first, in case the turn has just ended.
    async fn send(
        &self,
        session: String,
        words: Words,
        running: Option<Overrides>,
    ) -> Outcome<Response<PromptResponse>> {
        let (caller, prompt) = (Some(self.caller.clone()), self.prompt(words)?);
        let request = |prompt| PromptRequest {
            session: session.clone(),
            caller: caller.clone(),
            prompt: Some(prompt),
        };
        let mut sessions = self.sessions().await?;
        Ok(match sessions.prompt(request(prompt.clone())).await {
            Err(status) if status.code() == Code::InvalidArgument && running.is_some() => {
                sessions.prompt(request(Prompt { overrides: running, ..prompt })).await?
            }
            sent => sent?,
        })
    }

    async fn answer(&self, question: Question, Answer { reply, text }: Answer) -> Outcome<Heard> {
        let (session, mut sessions) = (question.session, self.sessions().await?);
        Ok(match question.request {
            Request::Words(UserAsked { call_id, .. }) => {
                nothing(sessions.respond(RespondRequest { session, call_id, text }).await?)
            }
            Request::Permission(it) => {
                let (question, reply) = (it.question, reply.into());
                nothing(
                    sessions
                        .answer(AnswerRequest { session, question, reply, reason: text })
                        .await?,
                )
            }
        })
    }

    async fn diff(&self, session: String) -> Outcome<String> {
        let request = DiffRequest { session: session.clone(), ..Default::default() };
        let mut pieces = self.connect().await?.checkpoints().diff(request).await?.into_inner();
        let mut patch = Vec::new();
        while let Some(piece) = pieces.message().await? {
            patch.extend(piece.patch);
            if patch.len() > MAX_DIFF_BYTES {
                return Err(Problem::failed("the diff is over 8 MiB")
                    .hint(format!("`stell diff {session}` prints it")));
            }
        }
        Ok(String::from_utf8_lossy(&patch).into_owned())
    }

    async fn restore(
        &self,
        session: String,
        Restore { direction, pass }: Restore,
    ) -> Outcome<Restoration> {
        let (caller, mut checkpoints) =
            (Some(self.caller.clone()), self.connect().await?.checkpoints());
        let (dry_run, keep_clashes) = (pass == Pass::DryRun, pass == Pass::AroundClashes);
        let restoration = match direction {
            Direction::Undo(scope) => {
                let scope = scope.into();
                let request = UndoRequest { session, caller, to: 0, scope, dry_run, keep_clashes };
                checkpoints.undo(request).await?.into_inner().restoration
            }
            Direction::Redo => {
                let request = RedoRequest { session, caller, dry_run, keep_clashes };
                checkpoints.redo(request).await?.into_inner().restoration
            }
        };
        Ok(restoration.unwrap_or_default())
    }
}

/// For a job whose result shows in the session's events.
fn nothing<T>(_: T) -> Heard {
    Heard::Nothing
}

async fn aside<T: Send + 'static>(
    work: impl FnOnce() -> Outcome<T> + Send + 'static,
) -> Outcome<T> {
    spawn_blocking(work).await.map_err(Problem::failed)?
}
