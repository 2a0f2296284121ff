//! What a worker may ask of the supervisor. Nothing that it says is taken on trust.

use std::ops::RangeInclusive;
use std::sync::{Arc, Weak};

use futures::FutureExt;
use futures::stream::{BoxStream, StreamExt};
use stell_proto::Problem;
use stell_proto::channel::{self, MAX_MESSAGE_BYTES};
use stell_proto::v1::event::Data;
use stell_proto::v1::{Author, Event, ModelRequest, SessionCompacted, ToolDelta};
use stell_proto::worker::v1::kernel_server::{self, KernelServer};
use stell_proto::worker::v1::{
    CallResult, DispatchRequest, DispatchResponse, Empty, GenerateRequest, GenerateResponse, Nudge,
    Receipt, Summary,
};
use stell_store::{Line, Reader};
use tokio::net::UnixStream;
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tokio_util::task::AbortOnDropHandle;
use tonic::transport::Server;
use tonic::{Request, Response, Status};

use super::Shift;
use crate::hooks;
use crate::session::tail;
use crate::words::{message, shorten};

const MAX_DELTA_BYTES: usize = 16 << 10;
/// A worker runs 32 calls at once, and each may show its output meanwhile.
const MAX_OPEN_CALLS: u32 = 128;

type Reply<T> = Result<Response<T>, Status>;
/// Takes many at a time, so that a long log costs few wake-ups.
type Events = mpsc::Sender<Vec<Result<Event, Status>>>;

struct Kernel(Weak<Shift>);

/// Serves one of the shift's workers, until its socket closes or the result is dropped.
pub(super) fn serve(shift: Weak<Shift>, socket: UnixStream) -> AbortOnDropHandle<()> {
    let service = KernelServer::new(Kernel(shift)).max_decoding_message_size(MAX_MESSAGE_BYTES);
    let server = Server::builder().max_concurrent_streams(MAX_OPEN_CALLS);
    let serving = server.serve_with_incoming(service, channel::only(socket));
    AbortOnDropHandle::new(tokio::spawn(serving.map(drop)))
}

impl Kernel {
    fn shift(&self) -> Result<Arc<Shift>, Status> {
        self.0.upgrade().ok_or_else(over)
    }
}

fn over() -> Status {
    Status::aborted("this worker has been replaced")
}

/// After `block_in_place` a task may go on outside the runtime. From there a reply's headers, body
/// and trailers would each wake another thread, and be written on their own.
async fn rejoin_runtime() {
    tokio::task::yield_now().await;
}

impl Shift {
    /// Runs a handler so that closing the shift ends it, and waits for that.
    pub(crate) fn handle<T>(
        &self,
        work: impl Future<Output = Result<T, Problem>>,
    ) -> impl Future<Output = Result<T, Status>> {
        let work = Box::pin(work);
        let work = async {
            if self.is_outgrown() {
                std::future::pending::<()>().await;
            }
            work.await
        };
        async {
            let work = self.handlers.track_future(self.closing.run_until_cancelled(work));
            Ok(work.await.ok_or_else(over)??)
        }
    }

    fn receipt(&self) -> Response<Receipt> {
        Receipt { seq: self.agent.session.seq() }.into()
    }

    /// Sends the logs that this session was forked from, and then its own as it grows.
    async fn send_log(&self, events: &Events) -> Result<(), Problem> {
        let (supervisor, session) = (self.agent.supervisor(), &self.agent.session);
        for (origin, last) in supervisor.sessions.origins(session)? {
            let (standing, length) =
                (origin.read(|state| state.standing(last)), *origin.length().borrow());
            send(&mut supervisor.store.reader(&origin.id), length, &standing, events).await?;
        }
        // No undo comes while a worker has the turn.
        let standing = session.read(|state| state.standing(u64::MAX));
        let (mut reader, mut length) = (supervisor.store.reader(&session.id), session.length());
        loop {
            let known = *length.borrow_and_update();
            send(&mut reader, known, &standing, events).await?;
            let _ = length.changed().await;
        }
    }

    async fn log(&self, event: Data) -> Reply<Receipt> {
        self.handle(async { self.agent.session.append([event]) }).await?;
        Ok(self.receipt())
    }
}

async fn send(
    reader: &mut Reader,
    length: u64,
    wanted: &[RangeInclusive<u64>],
    events: &Events,
) -> Result<(), Problem> {
    while reader.offset() < length {
        let lines = tail::read(reader, length)?;
        if lines.is_empty() {
            break;
        }
        let mut batch = Vec::new();
        for line in lines {
            if let Line::Event(event) = line
                && wanted.iter().any(|range| range.contains(&event.seq))
            {
                batch.push(Ok(*event));
            }
        }
        events.send(batch).await.map_err(Problem::failed)?;
    }
    Ok(())
}

impl kernel_server::Kernel for Kernel {
    type FollowStream = BoxStream<'static, Result<Event, Status>>;

    async fn follow(&self, _: Request<Empty>) -> Reply<Self::FollowStream> {
        let (shift, (events, stream)) = (self.shift()?, mpsc::channel(1));
        tokio::spawn(async move {
            tokio::select! {
                Err(status) = shift.handle(shift.send_log(&events)) => drop(events.send(vec![Err(status)]).await),
                () = events.closed() => {}
            }
        });
        Ok(Response::new(ReceiverStream::new(stream).flat_map(futures::stream::iter).boxed()))
    }

    async fn generate(&self, request: Request<GenerateRequest>) -> Reply<GenerateResponse> {
        let shift = self.shift()?;
        let overflowed = shift.handle(shift.generate(request.into_inner())).await?;
        let (seq, window) = (shift.agent.session.seq(), shift.agent.models.window());
        Ok(GenerateResponse { seq, overflowed, window }.into())
    }

    async fn summarise(&self, request: Request<ModelRequest>) -> Reply<Summary> {
        let shift = self.shift()?;
        Ok(shift.handle(shift.summarise(request.into_inner())).await?.into())
    }

    async fn compact(&self, request: Request<SessionCompacted>) -> Reply<Receipt> {
        let (shift, compacted) = (self.shift()?, request.into_inner());
        let has_summary = !compacted.summary.is_empty();
        shift.log(Data::SessionCompacted(compacted)).await?;
        if has_summary {
            shift.handle(hooks::after_compaction(&shift)).await?;
        }
        Ok(shift.receipt())
    }

    async fn note(&self, request: Request<Nudge>) -> Reply<Receipt> {
        self.shift()?.log(message(Author::Stell, &request.into_inner().text)).await
    }

    async fn dispatch(&self, request: Request<DispatchRequest>) -> Reply<DispatchResponse> {
        let shift = self.shift()?;
        let response = shift.handle(shift.dispatch(request.into_inner())).await?;
        rejoin_runtime().await;
        Ok(DispatchResponse { seq: shift.agent.session.seq(), ..response }.into())
    }

    async fn record(&self, request: Request<CallResult>) -> Reply<Receipt> {
        let shift = self.shift()?;
        shift.handle(shift.record(request.into_inner())).await?;
        rejoin_runtime().await;
        Ok(shift.receipt())
    }

    async fn show(&self, request: Request<ToolDelta>) -> Reply<Empty> {
        let (shift, ToolDelta { call_id, text }) = (self.shift()?, request.into_inner());
        let session = &shift.agent.session;
        if session.read(|state| state.turn.call(&call_id).is_some()) {
            session.show(Data::ToolDelta(ToolDelta {
                call_id,
                text: shorten(&text, MAX_DELTA_BYTES),
            }));
        }
        Ok(Empty {}.into())
    }
}
