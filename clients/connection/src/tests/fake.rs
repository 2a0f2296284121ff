//! A stand-in for the supervisor, on a real socket, which can die as abruptly as a killed one.

use std::collections::VecDeque;
use std::fs;
use std::sync::{Arc, Mutex};

use futures::stream::{self, BoxStream, StreamExt};
use stell_proto::v1::command_service_server::{CommandService, CommandServiceServer};
use stell_proto::v1::session_service_server::{SessionService, SessionServiceServer};
use stell_proto::v1::supervisor_service_server::{SupervisorService, SupervisorServiceServer};
use stell_proto::v1::*;
use stell_proto::{Home, VERSION, channel};
use tempfile::TempDir;
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::watch;
use tonic::transport::Server;
use tonic::{Request, Response, Status};

use crate::Connector;
use crate::connector::Way;

type Answer<T> = Result<Response<T>, Status>;

/// How the stream of one `Watch` goes on after its events.
pub(super) enum Then {
    End,
    Wait,
    Fail(Status),
}

#[derive(Default)]
pub(super) struct State {
    pub(super) version: String,
    pub(super) busy: bool,
    pub(super) streams: VecDeque<(Vec<Event>, Then)>,
    pub(super) watches: Vec<WatchRequest>,
}

#[derive(Clone)]
pub(super) struct Fake {
    folder: Arc<TempDir>,
    pub(super) state: Arc<Mutex<State>>,
    deaths: watch::Sender<()>,
}

impl Fake {
    pub(super) fn new() -> Self {
        let state = State { version: VERSION.to_owned(), ..State::default() };
        let folder = Arc::new(TempDir::new().unwrap());
        Self { folder, state: Arc::new(Mutex::new(state)), deaths: watch::Sender::new(()) }
    }

    pub(super) fn home(&self) -> Home {
        Home::at(self.folder.path().to_owned())
    }

    /// A connector whose `serve` is this shell script.
    pub(super) fn connector(&self, script: &str) -> Connector {
        let path = self.folder.path().join("serve");
        // Written by a child: a descriptor open for writing here could leak into the fork of
        // another test, and make the script's start fail with ETXTBSY.
        let write = r#"printf '#!/bin/sh\n%s\n' "$1" > "$0" && chmod +x "$0""#;
        let mut shell = std::process::Command::new("sh");
        assert!(shell.args(["-c", write]).arg(&path).arg(script).status().unwrap().success());
        let mut connector = Connector::new(self.home()).unwrap();
        if let Way::Local(launcher) = &mut connector.way {
            launcher.program = path;
        }
        connector
    }

    /// Serves at `STELL_HOME/name`.
    pub(super) fn listen(&self, name: &str) {
        fs::write(self.home().token_file(), "secret\n").unwrap();
        let listener = UnixListener::bind(self.folder.path().join(name)).unwrap();
        let fake = self.clone();
        tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                tokio::spawn(fake.clone().serve(socket));
            }
        });
    }

    /// Cuts every connection, with no goodbye.
    pub(super) fn die(&self) {
        self.deaths.send_replace(());
    }

    async fn serve(self, mut outer: UnixStream) {
        let mut death = self.deaths.subscribe();
        let (mut inner, served) = UnixStream::pair().unwrap();
        let router = Server::builder()
            .add_service(SupervisorServiceServer::new(self.clone()))
            .add_service(CommandServiceServer::new(self.clone()))
            .add_service(SessionServiceServer::new(self));
        tokio::select! {
            _ = router.serve_with_incoming(channel::only(served)) => {}
            _ = tokio::io::copy_bidirectional(&mut outer, &mut inner) => {}
            _ = death.changed() => {}
        }
    }
}

/// Implements a service: the given methods, and a refusal for each of the others.
macro_rules! service {
    ($service:ident { $($given:tt)* } $($name:ident($request:ty) -> $response:ty;)*) => {
        impl $service for Fake {
            $($given)*
            $(async fn $name(&self, _: Request<$request>) -> Answer<$response> {
                Err(Status::unimplemented(stringify!($name)))
            })*
        }
    };
}

service! {
    SupervisorService {
        async fn status(&self, request: Request<StatusRequest>) -> Answer<StatusResponse> {
            if request.metadata().get("authorization").is_none_or(|it| it != "Bearer secret") {
                return Err(Status::unauthenticated("wrong token"));
            }
            let version = self.state.lock().unwrap().version.clone();
            Ok(Response::new(StatusResponse { version, ..Default::default() }))
        }

        async fn stop(&self, request: Request<StopRequest>) -> Answer<StopResponse> {
            let mut state = self.state.lock().unwrap();
            let stopping = !(state.busy && request.get_ref().only_if_idle);
            if stopping {
                state.version = VERSION.to_owned();
                self.die();
            }
            Ok(Response::new(StopResponse { stopping }))
        }
    }
    list_workers(ListWorkersRequest) -> ListWorkersResponse;
    show_settings(ShowSettingsRequest) -> ShowSettingsResponse;
    save_setting(SaveSettingRequest) -> SaveSettingResponse;
    review_trust(ReviewTrustRequest) -> ReviewTrustResponse;
    trust(TrustRequest) -> TrustResponse;
    diagnose(DiagnoseRequest) -> DiagnoseResponse;
    collect_garbage(CollectGarbageRequest) -> CollectGarbageResponse;
}

service! {
    SessionService {
        type WatchSessionsStream = BoxStream<'static, Result<WatchSessionsResponse, Status>>;
        type WatchStream = BoxStream<'static, Result<WatchResponse, Status>>;

        async fn watch(&self, request: Request<WatchRequest>) -> Answer<Self::WatchStream> {
            let mut state = self.state.lock().unwrap();
            state.watches.push(request.into_inner());
            let (events, then) = state.streams.pop_front().expect("a stream for each watch");
            let respond = |event| WatchResponse { event: Some(event), ..Default::default() };
            let rest = match then {
                Then::End => stream::empty().boxed(),
                Then::Wait => stream::pending().boxed(),
                Then::Fail(status) => stream::iter([Err(status)]).boxed(),
            };
            Ok(Response::new(stream::iter(events).map(respond).map(Ok).chain(rest).boxed()))
        }

        /// Three pages, each with a session that is named for the query and the page's token.
        async fn list_sessions(
            &self,
            request: Request<ListSessionsRequest>,
        ) -> Answer<ListSessionsResponse> {
            let ListSessionsRequest { query, page_token, .. } = request.into_inner();
            let sessions = vec![Session { id: query + &page_token, ..Default::default() }];
            let next_page_token = if page_token == "++" { String::new() } else { page_token + "+" };
            Ok(Response::new(ListSessionsResponse { sessions, next_page_token }))
        }
    }
    create_session(CreateSessionRequest) -> CreateSessionResponse;
    prompt(PromptRequest) -> PromptResponse;
    resume(ResumeRequest) -> ResumeResponse;
    fork(ForkRequest) -> ForkResponse;
    answer(AnswerRequest) -> AnswerResponse;
    cancel(CancelRequest) -> CancelResponse;
    respond(RespondRequest) -> RespondResponse;
    compact(CompactRequest) -> CompactResponse;
    set_mode(SetModeRequest) -> SetModeResponse;
    close_session(CloseSessionRequest) -> CloseSessionResponse;
    get_session(GetSessionRequest) -> GetSessionResponse;
    rename_session(RenameSessionRequest) -> RenameSessionResponse;
    delete_session(DeleteSessionRequest) -> DeleteSessionResponse;
    watch_sessions(WatchSessionsRequest) -> Self::WatchSessionsStream;
    list_questions(ListQuestionsRequest) -> ListQuestionsResponse;
}

service! {
    CommandService {
        async fn list_commands(
            &self,
            _: Request<ListCommandsRequest>,
        ) -> Answer<ListCommandsResponse> {
            let kind = CommandKind::Report.into();
            let commands = vec![Command { name: "long".into(), kind, ..Default::default() }];
            Ok(Response::new(ListCommandsResponse { commands }))
        }

        async fn run_command(&self, _: Request<RunCommandRequest>) -> Answer<RunCommandResponse> {
            Ok(Response::new(RunCommandResponse { output: "x".repeat(5 << 20) }))
        }
    }
    run_shell(RunShellRequest) -> RunShellResponse;
}
