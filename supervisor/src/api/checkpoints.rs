//! `CheckpointService`.

use std::mem;

use futures::stream::{BoxStream, StreamExt};
use stell_proto::v1::checkpoint_service_server::{CheckpointService, CheckpointServiceServer};
use stell_proto::v1::{
    DiffRequest, DiffResponse, ListCheckpointsRequest, ListCheckpointsResponse, PullRequest,
    PullResponse, RedoRequest, RedoResponse, UndoRequest, UndoResponse,
};
use tokio::sync::mpsc;
use tokio::task::spawn_blocking;
use tokio_stream::wrappers::ReceiverStream;
use tonic::service::RoutesBuilder;
use tonic::{Request, Response, Status};

use super::pages::page;
use super::{Api, Reply, required};
use crate::history::pull::pull;
use crate::history::restore::{self, Aim, Order};

const PIECE_BYTES: usize = 64 << 10;

pub(super) fn add(routes: &mut RoutesBuilder, api: Api) {
    routes.add_service(CheckpointServiceServer::new(api));
}

impl CheckpointService for Api {
    async fn list_checkpoints(
        &self,
        request: Request<ListCheckpointsRequest>,
    ) -> Reply<ListCheckpointsResponse> {
        let ListCheckpointsRequest { session, page_size, page_token } = request.into_inner();
        let session = self.0.sessions.find(&session)?;
        let all = restore::timeline(&self.0, &session)?.checkpoints();
        let (checkpoints, next_page_token) =
            page(all, page_size, &page_token, |point| point.id.to_string())?;
        Ok(ListCheckpointsResponse { checkpoints, next_page_token }.into())
    }

    type DiffStream = BoxStream<'static, Result<DiffResponse, Status>>;

    async fn diff(&self, request: Request<DiffRequest>) -> Reply<Self::DiffStream> {
        let DiffRequest { session, from, to } = request.into_inner();
        let session = self.0.sessions.find(&session)?;
        let (supervisor, (pieces, stream)) = (self.0.clone(), mpsc::channel(4));
        spawn_blocking(move || {
            let send = |patch: Vec<u8>| pieces.blocking_send(Ok(DiffResponse { patch })).is_ok();
            let mut piece = Vec::new();
            let written = restore::diff(&supervisor, &session, from, to, |bytes| {
                piece.extend_from_slice(bytes);
                piece.len() < PIECE_BYTES || send(mem::take(&mut piece))
            });
            let _ = pieces.blocking_send(
                written.map(|()| DiffResponse { patch: piece }).map_err(Status::from),
            );
        });
        Ok(Response::new(ReceiverStream::new(stream).boxed()))
    }

    type PullStream = BoxStream<'static, Result<PullResponse, Status>>;

    async fn pull(&self, request: Request<PullRequest>) -> Reply<Self::PullStream> {
        let PullRequest { session, after_seq } = request.into_inner();
        let session = self.0.sessions.find(&session)?;
        let (supervisor, (pieces, stream)) = (self.0.clone(), mpsc::channel(4));
        spawn_blocking(move || {
            let send = |piece| pieces.blocking_send(Ok(piece)).is_ok();
            if let Err(problem) = pull(&supervisor, &session, after_seq, send) {
                let _ = pieces.blocking_send(Err(Status::from(problem)));
            }
        });
        Ok(Response::new(ReceiverStream::new(stream).boxed()))
    }

    async fn undo(&self, request: Request<UndoRequest>) -> Reply<UndoResponse> {
        let request = request.into_inner();
        let aim = Aim::Undo { to: request.to, scope: request.scope() };
        let UndoRequest { session, caller, dry_run, keep_clashes, .. } = request;
        let order = Order { caller: required(caller)?, aim, dry_run, keep_clashes };
        let work = restore::restore(self.0.clone(), self.0.sessions.find(&session)?, order);
        Ok(UndoResponse { restoration: Some(self.finish(work).await?) }.into())
    }

    async fn redo(&self, request: Request<RedoRequest>) -> Reply<RedoResponse> {
        let RedoRequest { session, caller, dry_run, keep_clashes } = request.into_inner();
        let order = Order { caller: required(caller)?, aim: Aim::Redo, dry_run, keep_clashes };
        let work = restore::restore(self.0.clone(), self.0.sessions.find(&session)?, order);
        Ok(RedoResponse { restoration: Some(self.finish(work).await?) }.into())
    }
}
