//! An open connection to a supervisor, and the typed clients that share it.

use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use stell_proto::channel::{self, MAX_MESSAGE_BYTES};
use stell_proto::v1::access_service_client::AccessServiceClient;
use stell_proto::v1::checkpoint_service_client::CheckpointServiceClient;
use stell_proto::v1::command_service_client::CommandServiceClient;
use stell_proto::v1::file_service_client::FileServiceClient;
use stell_proto::v1::forge_service_client::ForgeServiceClient;
use stell_proto::v1::gateway_service_client::GatewayServiceClient;
use stell_proto::v1::goal_service_client::GoalServiceClient;
use stell_proto::v1::inbox_service_client::InboxServiceClient;
use stell_proto::v1::insight_service_client::InsightServiceClient;
use stell_proto::v1::job_service_client::JobServiceClient;
use stell_proto::v1::mcp_package_service_client::McpPackageServiceClient;
use stell_proto::v1::mcp_service_client::McpServiceClient;
use stell_proto::v1::memory_service_client::MemoryServiceClient;
use stell_proto::v1::plugin_service_client::PluginServiceClient;
use stell_proto::v1::provider_service_client::ProviderServiceClient;
use stell_proto::v1::record_service_client::RecordServiceClient;
use stell_proto::v1::scenario_service_client::ScenarioServiceClient;
use stell_proto::v1::schedule_service_client::ScheduleServiceClient;
use stell_proto::v1::session_service_client::SessionServiceClient;
use stell_proto::v1::supervisor_service_client::SupervisorServiceClient;
use stell_proto::v1::terminal_service_client::TerminalServiceClient;
use stell_proto::v1::wiki_service_client::WikiServiceClient;
use stell_proto::v1::worktree_service_client::WorktreeServiceClient;
use stell_proto::v1::{GetSessionRequest, Session, StatusRequest, StatusResponse, StopRequest};
use stell_proto::{Home, Problem, VERSION};
use tokio::net::UnixStream;
use tokio::time::{sleep, timeout};
use tonic::client::Grpc;
use tonic::metadata::AsciiMetadataValue;
use tonic::service::Interceptor;
use tonic::service::interceptor::InterceptedService;
use tonic::{Code, Request, Status};

use crate::connector::{Connector, Way, is_older};
use crate::line::Line;
use crate::wire::Wire;

/// How long a supervisor may take to say who it is, or to exit, before it counts as hung.
const PATIENCE: Duration = Duration::from_secs(30);
/// How often a remote supervisor is asked whether it is still there.
const POLL: Duration = Duration::from_millis(100);

/// A channel that presents the token with every call.
pub type Authorized = InterceptedService<Wire, Token>;

/// The supervisor's token, as the value of `authorization`.
#[derive(Clone, Debug)]
pub struct Token(pub(crate) AsciiMetadataValue);

impl Token {
    fn read(home: &Home) -> Result<Self, Problem> {
        let path = home.token_file();
        let value = fs::read_to_string(&path)
            .and_then(|token| format!("Bearer {}", token.trim()).parse().map_err(io::Error::other));
        let mut value: AsciiMetadataValue = value.map_err(|error| {
            Problem::failed(format!("cannot read the token in {}: {error}", path.display()))
                .hint("end the process `stell serve`; the next one writes a new token")
        })?;
        value.set_sensitive(true);
        Ok(Self(value))
    }
}

impl Interceptor for Token {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        request.metadata_mut().insert("authorization", self.0.clone());
        Ok(request)
    }
}

/// When a supervisor is to stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum When {
    Now,
    /// Only if no turn is running.
    Idle,
}

/// A connection to a supervisor. Calls to a local one fail with `Unavailable` once that process has
/// gone. Those to a remote one are tried again first.
#[derive(Clone, Debug)]
pub struct Connection {
    connector: Connector,
    channel: Authorized,
    status: StatusResponse,
}

/// Each client takes answers as large as the supervisor may send, and not only tonic's 4 MiB.
macro_rules! clients {
    ($($name:ident: $client:ident,)*) => {
        $(pub fn $name(&self) -> $client<Authorized> {
            $client::new(self.channel.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES)
        })*
    };
}

impl Connection {
    /// The token is read only now: a supervisor writes it before it listens.
    pub(crate) async fn open(connector: Connector, socket: UnixStream) -> Result<Self, Problem> {
        let wire = Wire::socket(channel::over(socket));
        let channel = InterceptedService::new(wire, Token::read(connector.home())?);
        let mut client = SupervisorServiceClient::new(channel.clone());
        let Ok(status) = timeout(PATIENCE, client.status(StatusRequest {})).await else {
            let socket = connector.home().socket();
            let message = format!("the supervisor at {} does not answer", socket.display());
            return Err(Problem::failed(message)
                .hint("kill the process `stell serve`; the next one goes on with its runs"));
        };
        Ok(Self { connector, channel, status: status?.into_inner() })
    }

    pub(crate) async fn over(connector: Connector, line: &Arc<Line>) -> Result<Self, Problem> {
        let status = line.greet().await?;
        let channel = InterceptedService::new(Wire::line(line.clone()), line.token.clone());
        Ok(Self { connector, channel, status })
    }

    clients! {
        access: AccessServiceClient,
        checkpoints: CheckpointServiceClient,
        commands: CommandServiceClient,
        files: FileServiceClient,
        forge: ForgeServiceClient,
        goals: GoalServiceClient,
        inbox: InboxServiceClient,
        gateway: GatewayServiceClient,
        insight: InsightServiceClient,
        jobs: JobServiceClient,
        mcp: McpServiceClient,
        mcp_packages: McpPackageServiceClient,
        memory: MemoryServiceClient,
        plugins: PluginServiceClient,
        providers: ProviderServiceClient,
        records: RecordServiceClient,
        scenarios: ScenarioServiceClient,
        schedules: ScheduleServiceClient,
        sessions: SessionServiceClient,
        supervisor: SupervisorServiceClient,
        terminals: TerminalServiceClient,
        wiki: WikiServiceClient,
        worktrees: WorktreeServiceClient,
        untyped: Grpc,
    }

    pub fn connector(&self) -> &Connector {
        &self.connector
    }

    /// What the supervisor said of itself when the connection was made.
    pub fn status(&self) -> &StatusResponse {
        &self.status
    }

    pub(crate) fn is_outdated(&self) -> bool {
        is_older(&self.status.version)
    }

    /// What the user should be told about this supervisor.
    pub fn warning(&self) -> Option<String> {
        let theirs = &self.status.version;
        let then = match self.connector.remote() {
            Some(_) => format!("only its own machine can replace it by {VERSION}"),
            None if self.status.listening.is_empty() => {
                format!("is replaced by {VERSION} once it is idle")
            }
            None => format!("is replaced by {VERSION} only after `stell stop`, since it listens"),
        };
        self.is_outdated().then(|| format!("the supervisor is version {theirs}, and {then}"))
    }

    /// The session whose id starts with `prefix`. If this supervisor has gone, the next is asked.
    pub async fn session(&self, prefix: &str) -> Result<Session, Problem> {
        match self.get_session(prefix).await {
            Err(problem) if problem.code == Code::Unavailable => {
                self.connector.connect().await?.get_session(prefix).await
            }
            found => found,
        }
    }

    async fn get_session(&self, prefix: &str) -> Result<Session, Problem> {
        let request = GetSessionRequest { session: prefix.to_owned() };
        let found = self.sessions().get_session(request).await?.into_inner().session;
        found.ok_or_else(|| Problem::unknown_session(prefix))
    }

    /// Stops the supervisor and waits until its process has exited. False if it stays.
    pub async fn stop(&self, when: When) -> Result<bool, Problem> {
        let witness = match &self.connector.way {
            // The supervisor leaves a silent connection open, so only its exit closes this one.
            Way::Local(_) => match self.connector.dial().await? {
                None => return Ok(true),
                socket => socket,
            },
            Way::Remote(_) => None,
        };
        let request = StopRequest { only_if_idle: when == When::Idle };
        match self.supervisor().stop(request).await.map_err(Problem::from) {
            Ok(response) if !response.get_ref().stopping => return Ok(false),
            Err(problem) if problem.code != Code::Unavailable => return Err(problem),
            // It may be gone before its answer is out.
            Ok(_) | Err(_) => {}
        }
        timeout(PATIENCE, self.exit(witness)).await.map(|()| true).map_err(|_| {
            Problem::failed("the supervisor was told to stop, and has not exited")
                .hint(format!("`kill -9 {}` on its machine loses no work", self.status.pid))
        })
    }

    async fn exit(&self, witness: Option<UnixStream>) {
        if let Some(mut witness) = witness {
            // A reset tells of the exit as well as an end of file does.
            let _ = tokio::io::copy(&mut witness, &mut tokio::io::sink()).await;
            return;
        }
        let is_same = |found: Connection| found.status.started == self.status.started;
        while self.connector.find().await.ok().flatten().is_some_and(is_same) {
            sleep(POLL).await;
        }
    }
}
