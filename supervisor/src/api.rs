//! The public gRPC API. These modules only translate: the work is done elsewhere.
//!
//! Who may call what is for the `door` alone to decide.

mod access;
mod browser;
mod checkpoints;
mod commands;
mod door;
mod extensions;
mod files;
mod forge;
mod gateway;
mod goals;
mod inbox;
mod insight;
mod jobs;
mod mcp;
mod mcp_packages;
mod memory;
mod overview;
mod pages;
mod plugins;
mod providers;
mod records;
mod reflection;
mod scenarios;
mod schedules;
mod sessions;
mod supervisor;
mod terminals;
mod watch;
mod wiki;
mod worktrees;

use std::convert::Infallible;
use std::sync::Arc;

use stell_proto::channel::MAX_MESSAGE_BYTES;
use stell_proto::v1::checkpoint_service_server::CheckpointServiceServer;
use stell_proto::v1::session_service_server::SessionServiceServer;
use stell_proto::v1::supervisor_service_server::SupervisorServiceServer;
use stell_proto::v1::{Caller, Overrides};
use stell_proto::{Problem, SessionId};
use tokio::net::UnixListener;
use tokio::task::block_in_place;
use tokio_stream::wrappers::UnixListenerStream;
use tonic::body::Body;
use tonic::service::{Routes, RoutesBuilder};
use tonic::transport::Server;
use tonic::{Code, Response, Status};

pub(crate) use self::door::Door;
use crate::setup::Setup;
use crate::supervisor::Supervisor;

/// For a prompt with its images. Most services keep to tonic's 4 MiB.
const MAX_REQUEST_BYTES: usize = MAX_MESSAGE_BYTES / 8;
/// Anyone may send one.
const MAX_HEALTH_CHECK_BYTES: usize = 1 << 10;

type Reply<T> = Result<Response<T>, Status>;

#[derive(Clone, Debug)]
struct Api(Arc<Supervisor>);

/// Serves the Unix socket.
pub(crate) async fn serve(supervisor: Arc<Supervisor>, listener: UnixListener, token: String) {
    let (door, token) = (Door::new(&supervisor).await, Arc::<str>::from(token));
    let service = tower::service_fn(move |request: hyper::Request<Body>| {
        let answer = door.clone().answer_local(token.clone(), request);
        async move { Ok::<_, Infallible>(answer.await) }
    });
    let served = Server::builder().serve_with_incoming(service, UnixListenerStream::new(listener));
    if let Err(error) = served.await {
        tracing::error!(%error, "the API has stopped");
    }
    supervisor.stopping.cancel();
}

async fn public_routes(api: Api) -> Routes {
    let (reporter, health) = tonic_health::server::health_reporter();
    reporter.set_serving::<SessionServiceServer<Api>>().await;
    reporter.set_serving::<CheckpointServiceServer<Api>>().await;
    reporter.set_serving::<SupervisorServiceServer<Api>>().await;
    let mut routes = RoutesBuilder::default();
    let services = [
        access::add,
        browser::add,
        checkpoints::add,
        commands::add,
        extensions::add,
        files::add,
        forge::add,
        gateway::add,
        goals::add,
        inbox::add,
        insight::add,
        jobs::add,
        mcp::add,
        mcp_packages::add,
        memory::add,
        plugins::add,
        providers::add,
        records::add,
        reflection::add,
        scenarios::add,
        schedules::add,
        sessions::add,
        supervisor::add,
        terminals::add,
        wiki::add,
        worktrees::add,
    ];
    for add in services {
        add(&mut routes, api.clone());
    }
    routes.add_service(health.max_decoding_message_size(MAX_HEALTH_CHECK_BYTES));
    routes.routes().prepare()
}

/// The services of `stell.worker.v1` that are reached over TLS, where no token guards them.
fn workers_routes(api: Api) -> Routes {
    let mut routes = RoutesBuilder::default();
    crate::pods::muster::add(&mut routes, api.0);
    routes.routes().prepare()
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
        tokio::spawn(work).await.map_err(|panic| Problem::new(Code::Internal, panic))?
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
