//! What the supervisor may ask of a worker.

use std::sync::{Arc, OnceLock, PoisonError};
use std::time::Duration;

use futures::stream::{BoxStream, StreamExt};
use stell_proto::worker::v1::worker_server::Worker;
use stell_proto::worker::v1::{
    Assignment, BundleRequest, CallResult, CheckoutRequest, Chunk, ContinueRequest, Empty,
    ExecuteRequest, Execution, FileBatch, RunRequest, ScanRequest, StockRequest, StockResponse,
    TurnEnd,
};
use tokio::sync::mpsc;
use tokio::task::spawn_blocking;
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Request, Response, Status};

use crate::bench::Bench;
use crate::files::{self, Scanner};
use crate::turn::Turn;
use crate::{Kernel, git};

type Reply<T> = Result<Response<T>, Status>;

#[derive(Debug)]
pub(crate) struct Service {
    kernel: Kernel,
    bench: OnceLock<Arc<Bench>>,
}

impl Service {
    pub(crate) fn new(kernel: Kernel) -> Self {
        Self { kernel, bench: OnceLock::new() }
    }

    fn bench(&self) -> Result<&Arc<Bench>, Status> {
        self.bench.get().ok_or_else(|| Status::internal("the worker has no assignment"))
    }
}

impl Worker for Service {
    async fn assign(&self, request: Request<Assignment>) -> Reply<Empty> {
        let bench = Bench::new(request.into_inner(), self.kernel.clone())?;
        self.bench.set(Arc::new(bench)).map_err(|_| Status::internal("assigned twice"))?;
        Ok(Empty {}.into())
    }

    async fn ping(&self, _: Request<Empty>) -> Reply<Empty> {
        Ok(Empty {}.into())
    }

    async fn r#continue(&self, request: Request<ContinueRequest>) -> Reply<TurnEnd> {
        let turn = Turn::follow(self.kernel.clone(), self.bench()?, request.into_inner()).await?;
        Ok(turn.finish().await.into())
    }

    async fn run(&self, request: Request<RunRequest>) -> Reply<CallResult> {
        let RunRequest { call, targets } = request.into_inner();
        let targets = targets.into_iter().map(|(given, real)| (given, real.into())).collect();
        Ok(self.bench()?.run(&call.unwrap_or_default(), &targets).await.into())
    }

    async fn execute(&self, request: Request<ExecuteRequest>) -> Reply<Execution> {
        let ExecuteRequest { line, timeout_ms, input, environment } = request.into_inner();
        let (tools, timeout) = (&self.bench()?.tools, Duration::from_millis(timeout_ms));
        let stell_toolbox::Execution { exit_status, timed_out, output, errors } = tools
            .execute(&line, timeout, input.as_deref(), &environment)
            .await
            .map_err(|error| Status::failed_precondition(format!("cannot run a shell: {error}")))?;
        let strays = stell_sandbox::has_strays();
        Ok(Execution { exit_status, timed_out, output, errors, strays }.into())
    }

    async fn stock(&self, request: Request<StockRequest>) -> Reply<StockResponse> {
        let (bench, request) = (self.bench()?.clone(), request.into_inner());
        let warnings = blocking(move || {
            let StockRequest { caches, home, environment } = request;
            stell_caches::prepare(caches.as_ref(), &bench.workspace, home.as_ref(), &environment)
        });
        Ok(StockResponse { warnings: warnings.await? }.into())
    }

    type ScanStream = BoxStream<'static, Result<FileBatch, Status>>;

    async fn scan(&self, request: Request<ScanRequest>) -> Reply<Self::ScanStream> {
        let bench = self.bench()?.clone();
        let ScanRequest { include, others_since } = request.into_inner();
        let include = include.into_iter().map(files::path_of).collect();
        let others_since = others_since.map(Duration::from_millis);
        let (batches, stream) = mpsc::channel(1);
        spawn_blocking(move || {
            let mut scanner = bench.scanner.lock().unwrap_or_else(PoisonError::into_inner);
            let scanner = scanner.get_or_insert_with(|| {
                let index = git::Index::read(&bench);
                Scanner::new(bench.workspace.clone(), bench.hidden.clone(), index)
            });
            scanner.scan(include, others_since, |batch| drop(batches.blocking_send(Ok(batch))));
        });
        Ok(Response::new(ReceiverStream::new(stream).boxed()))
    }

    async fn apply(&self, request: Request<FileBatch>) -> Reply<Empty> {
        let bench = self.bench()?.clone();
        let written = blocking(move || {
            let mut changes = request.into_inner().changes.into_iter();
            changes.try_for_each(|change| files::apply(&bench.workspace, &bench.directory, change))
        });
        written.await??;
        Ok(Empty {}.into())
    }

    async fn checkout(&self, request: Request<CheckoutRequest>) -> Reply<Empty> {
        git::checkout(self.bench()?, request.into_inner()).await?;
        Ok(Empty {}.into())
    }

    type BundleStream = BoxStream<'static, Result<Chunk, Status>>;

    async fn bundle(&self, request: Request<BundleRequest>) -> Reply<Self::BundleStream> {
        Ok(Response::new(git::bundle(self.bench()?, request.into_inner())?.boxed()))
    }
}

/// The runtime has one thread, which must stay free to answer heartbeats.
async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Status> {
    spawn_blocking(work).await.map_err(|error| Status::internal(error.to_string()))
}
