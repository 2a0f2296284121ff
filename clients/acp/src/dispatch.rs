//! The connection to the editor: its requests, in their order, and where each goes.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::Responder;
use agent_client_protocol::v1::schema::{
    AgentCapabilities, CancelNotification, ClientCapabilities, ClientRequest, Implementation,
    InitializeResponse, McpCapabilities, McpServer, NewSessionRequest, PromptCapabilities,
    SessionCapabilities, SessionCloseCapabilities, SessionId, SessionListCapabilities,
    SessionResumeCapabilities,
};
use agent_client_protocol::{Agent, Error, on_receive_notification, on_receive_request};
use stell_connection::Connector;
use stell_proto::v1::{self, CreateSessionRequest, Overrides};
use stell_proto::{Problem, VERSION};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc::{self, UnboundedSender};
use tokio::task::JoinSet;
use tokio::time::timeout;
use tonic::Code;

use crate::choices::Choices;
use crate::editor::{Editor, refuse, respond};
use crate::place::Place;
use crate::session::{Opening, Order, Session, Wish};
use crate::{listing, wire};

/// How long leaving waits for a remote supervisor, which may be out of reach.
const FAREWELL: Duration = Duration::from_secs(5);

/// Speaks the protocol on stdin and stdout until the editor leaves. Each session starts with `flags`.
/// With a remote supervisor it works in `there`, in place of the folder that the editor names.
pub async fn serve(connector: Connector, there: PathBuf, flags: Overrides) -> Result<(), Problem> {
    let is_apart = connector.remote().is_some();
    let mut terminated = signal(SignalKind::terminate())
        .map_err(|error| Problem::failed(format!("cannot catch SIGTERM: {error}")))?;
    let (requests, mut inbox) = mpsc::unbounded_channel();
    let cancels = requests.clone();
    let agent = Agent
        .v1()
        .on_receive_request(
            async move |request: ClientRequest, responder, _| {
                let message = Message::Request(Box::new(request), Box::new(responder));
                requests.send(message).map_err(|_| Error::request_cancelled())
            },
            on_receive_request!(),
        )
        .on_receive_notification(
            async move |cancel: CancelNotification, _| {
                let message = Message::Cancel(cancel.session_id);
                cancels.send(message).map_err(|_| Error::request_cancelled())
            },
            on_receive_notification!(),
        );
    let served = agent.connect_with(wire::stdio(), async |connection| {
        let editor = Editor::new(connection.clone(), ClientCapabilities::new(), is_apart);
        let (open, tasks) = (HashMap::new(), JoinSet::new());
        let mut dispatcher = Dispatcher { connector, there, flags, editor, open, tasks };
        loop {
            tokio::select! {
                biased;
                Some(message) = inbox.recv() => dispatcher.take(message).await,
                Some(_) = dispatcher.tasks.join_next() => {}
                () = connection.incoming_closed() => break,
                _ = terminated.recv() => break,
            }
        }
        dispatcher.open.clear();
        let patience = if is_apart { FAREWELL } else { Duration::MAX };
        let _ = timeout(patience, dispatcher.tasks.join_all()).await;
        Ok(())
    });
    served.await.map_err(|error| Problem::failed(format!("lost the editor: {error}")))
}

enum Message {
    Request(Box<ClientRequest>, Box<Responder>),
    Cancel(SessionId),
}

struct Dispatcher {
    connector: Connector,
    there: PathBuf,
    flags: Overrides,
    editor: Editor,
    /// The task of a session ends when its sender is dropped.
    open: HashMap<SessionId, UnboundedSender<Order>>,
    tasks: JoinSet<()>,
}

impl Dispatcher {
    async fn take(&mut self, message: Message) {
        match message {
            Message::Request(request, responder) => self.route(*request, *responder).await,
            Message::Cancel(id) => {
                if let Some(session) = self.open.get(&id) {
                    let _ = session.send(Order::Cancel);
                }
            }
        }
    }

    async fn route(&mut self, request: ClientRequest, responder: Responder) {
        let (id, wish) = match request {
            ClientRequest::InitializeRequest(request) => {
                let connection = self.editor.connection.clone();
                self.editor =
                    Editor::new(connection, request.client_capabilities, self.editor.is_apart);
                return respond(responder, Ok(introduction()));
            }
            ClientRequest::ListSessionsRequest(request) => {
                return respond(
                    responder,
                    listing::page(&self.connector, &self.there, request).await,
                );
            }
            ClientRequest::NewSessionRequest(request) => {
                let created = self.create(request).await;
                return self.start(created, Opening::New, responder);
            }
            ClientRequest::LoadSessionRequest(request) => {
                let found = self.find(&request.session_id, &request.cwd, request.mcp_servers).await;
                return self.start(found, Opening::Load, responder);
            }
            ClientRequest::ResumeSessionRequest(request) => {
                let found = self.find(&request.session_id, &request.cwd, request.mcp_servers).await;
                return self.start(found, Opening::Resume, responder);
            }
            ClientRequest::PromptRequest(it) => (it.session_id, Wish::Prompt(it.prompt)),
            ClientRequest::SetSessionModeRequest(it) => (it.session_id, Wish::Mode(it.mode_id)),
            ClientRequest::SetSessionConfigOptionRequest(it) => {
                (it.session_id, Wish::Option(it.config_id, it.value))
            }
            ClientRequest::CloseSessionRequest(it) => (it.session_id, Wish::Close),
            other => {
                let message = format!("stell does not offer {}", other.method());
                return refuse(responder, Problem::new(Code::Unimplemented, message));
            }
        };
        self.open.retain(|_, session| !session.is_closed());
        let Some(session) = self.open.get(&id) else {
            let problem = Problem::new(Code::NotFound, format!("session {:?} is not open", id.0));
            return refuse(responder, problem.hint("send session/new or session/load first"));
        };
        // A responder that is dropped answers with an error.
        let _ = session.send(Order::Request(wish, Box::new(responder)));
    }

    /// Wrong settings leave no session behind.
    async fn create(&self, request: NewSessionRequest) -> Result<Found, Problem> {
        let (place, connection) =
            Place::connect(&self.connector, &self.there, &request.cwd, request.mcp_servers).await?;
        let choices = Choices::read(&connection, &place.caller, self.flags.clone()).await?;
        let request =
            CreateSessionRequest { caller: Some(place.caller.clone()), ..Default::default() };
        let created = connection.sessions().create_session(request).await?.into_inner();
        Ok((created.session.unwrap_or_default(), place, choices))
    }

    async fn find(
        &self,
        id: &SessionId,
        cwd: &Path,
        servers: Vec<McpServer>,
    ) -> Result<Found, Problem> {
        let (place, connection) =
            Place::connect(&self.connector, &self.there, cwd, servers).await?;
        let session = connection.session(&id.0).await?;
        if session.id != *id.0 {
            return Err(Problem::unknown_session(&id.0));
        } else if let Some(parent) = &session.parent {
            return Err(Problem::invalid(format!("session {id} is a subagent"))
                .hint(format!("load the session above it, {parent}")));
        }
        let choices = Choices::read(&connection, &place.caller, self.flags.clone()).await?;
        Ok((session, place, choices))
    }

    fn start(&mut self, found: Result<Found, Problem>, opening: Opening, responder: Responder) {
        let (summary, place, choices) = match found {
            Ok(found) => found,
            Err(problem) => return refuse(responder, problem),
        };
        let (id, (orders, inbox)) = (SessionId::new(summary.id), mpsc::unbounded_channel());
        self.open.insert(id.clone(), orders);
        let session = Session::new(id, self.connector.clone(), self.editor.clone(), place, choices);
        self.tasks.spawn(session.run(opening, responder, inbox));
    }
}

type Found = (v1::Session, Place, Choices);

fn introduction() -> InitializeResponse {
    let sessions = SessionCapabilities::new()
        .list(SessionListCapabilities::new())
        .resume(SessionResumeCapabilities::new())
        .close(SessionCloseCapabilities::new());
    let capabilities = AgentCapabilities::new()
        .load_session(true)
        .prompt_capabilities(PromptCapabilities::new().image(true).embedded_context(true))
        .mcp_capabilities(McpCapabilities::new().http(true).sse(true))
        .session_capabilities(sessions);
    InitializeResponse::new(ProtocolVersion::V1)
        .agent_capabilities(capabilities)
        .agent_info(Implementation::new("stell", VERSION))
}
