//! The public gRPC API. These modules only translate: the work is done elsewhere.

mod checkpoints;
mod commands;
mod extensions;
mod files;
mod insight;
mod jobs;
mod mcp;
mod memory;
mod overview;
mod plugins;
mod providers;
mod records;
mod reflection;
mod scenarios;
mod sessions;
mod supervisor;
mod terminals;
mod watch;
mod worktrees;

use std::sync::Arc;

use stell_proto::channel::MAX_MESSAGE_BYTES;
use stell_proto::v1::checkpoint_service_server::CheckpointServiceServer;
use stell_proto::v1::session_service_server::SessionServiceServer;
use stell_proto::v1::supervisor_service_server::SupervisorServiceServer;
use stell_proto::v1::{Caller, Overrides};
use stell_proto::{Problem, SessionId};
use subtle::ConstantTimeEq;
use tokio::net::UnixListener;
use tokio::task::block_in_place;
use tokio_stream::wrappers::UnixListenerStream;
use tonic::service::interceptor::InterceptedService;
use tonic::service::{Interceptor, RoutesBuilder};
use tonic::transport::Server;
use tonic::{Code, Request, Response, Status};

use crate::setup::Setup;
use crate::supervisor::Supervisor;

type Reply<T> = Result<Response<T>, Status>;

#[derive(Clone, Debug)]
struct Api(Arc<Supervisor>);

/// Checks the token. The peer's uid would prove nothing: workers have it too.
#[derive(Clone)]
struct Door {
    header: Arc<str>,
    supervisor: Arc<Supervisor>,
}

impl Interceptor for Door {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        let given = request.metadata().get("authorization").map(|value| value.as_bytes());
        if !bool::from(given.unwrap_or_default().ct_eq(self.header.as_bytes())) {
            let refusal = Problem::new(Code::Unauthenticated, "the token is missing or wrong");
            return Err(refusal
                .hint("send `authorization: Bearer TOKEN`; `stell status` names its file")
                .into());
        }
        request.extensions_mut().insert(Arc::new(self.supervisor.busy()));
        Ok(request)
    }
}

pub(crate) async fn serve(supervisor: Arc<Supervisor>, listener: UnixListener, token: String) {
    let door = Door { header: format!("Bearer {token}").into(), supervisor: supervisor.clone() };
    if let Err(error) = route(Api(supervisor.clone()), door, listener).await {
        tracing::error!(%error, "the API has stopped");
    }
    supervisor.stopping.cancel();
}

async fn route(
    api: Api,
    door: Door,
    listener: UnixListener,
) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    let (reporter, health) = tonic_health::server::health_reporter();
    reporter.set_serving::<SessionServiceServer<Api>>().await;
    reporter.set_serving::<CheckpointServiceServer<Api>>().await;
    reporter.set_serving::<SupervisorServiceServer<Api>>().await;
    let sessions =
        SessionServiceServer::new(api.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES / 8);
    let mut routes = RoutesBuilder::default();
    let services = [
        commands::add,
        extensions::add,
        files::add,
        insight::add,
        jobs::add,
        mcp::add,
        memory::add,
        plugins::add,
        providers::add,
        records::add,
        reflection::add,
        scenarios::add,
        terminals::add,
        worktrees::add,
    ];
    for add in services {
        add(&mut routes, api.clone(), door.clone());
    }
    Server::builder()
        .add_routes(routes.routes())
        .add_service(health)
        .add_service(InterceptedService::new(sessions, door.clone()))
        .add_service(CheckpointServiceServer::with_interceptor(api.clone(), door.clone()))
        .add_service(SupervisorServiceServer::with_interceptor(api, door))
        .serve_with_incoming(UnixListenerStream::new(listener))
        .await?;
    Ok(())
}

impl Api {
    /// For the workspace in which the caller stands, with no flags.
    fn setup_of(&self, caller: Option<Caller>) -> Result<Setup, Problem> {
        let caller = required(caller)?;
        block_in_place(|| Setup::of_caller(&self.0.home, caller, &Overrides::default()))
    }

    /// Runs work to its end, even if the client that asked for it goes away.
    async fn finish<T: Send + 'static>(
        &self,
        work: impl Future<Output = Result<T, Problem>> + Send + 'static,
    ) -> Result<T, Problem> {
        let busy = self.0.busy();
        let work = async move { (work.await, busy).0 };
        tokio::spawn(work).await.map_err(Problem::failed)?
    }

    /// New work is for the next supervisor, which a client starts when it gets this error.
    fn refuse_if_stopping(&self) -> Result<(), Problem> {
        match self.0.stopping.is_cancelled() {
            true => {
                Err(Problem::new(Code::Unavailable, "the supervisor is stopping").hint("try again"))
            }
            false => Ok(()),
        }
    }
}

fn required(caller: Option<Caller>) -> Result<Caller, Problem> {
    caller.ok_or_else(|| Problem::invalid("the request has no `caller`"))
}

/// As much as one response takes, from `offset` on.
fn piece(whole: &[u8], offset: u64) -> Vec<u8> {
    let rest = whole.get(offset as usize..).unwrap_or_default();
    rest[..rest.len().min(2 << 20)].to_vec()
}

pub(crate) fn stopped(session: &SessionId) -> Problem {
    Problem::new(Code::Aborted, "the supervisor was stopped")
        .hint(format!("`stell resume {session}` goes on with its turn"))
}
