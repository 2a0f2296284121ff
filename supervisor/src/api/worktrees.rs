//! `WorktreeService`.

use stell_proto::v1::worktree_service_server::{WorktreeService, WorktreeServiceServer};
use stell_proto::v1::{ListWorktreesRequest, ListWorktreesResponse, MergeRequest, MergeResponse};
use tonic::Request;
use tonic::service::RoutesBuilder;

use super::{Api, Door, Reply, required};
use crate::worktrees;

pub(super) fn add(routes: &mut RoutesBuilder, api: Api, door: Door) {
    routes.add_service(WorktreeServiceServer::with_interceptor(api, door));
}

#[tonic::async_trait]
impl WorktreeService for Api {
    async fn list_worktrees(
        &self,
        request: Request<ListWorktreesRequest>,
    ) -> Reply<ListWorktreesResponse> {
        let worktrees = worktrees::list(&self.0, required(request.into_inner().caller)?).await?;
        Ok(ListWorktreesResponse { worktrees }.into())
    }

    async fn merge(&self, request: Request<MergeRequest>) -> Reply<MergeResponse> {
        self.refuse_if_stopping()?;
        let mut request = request.into_inner();
        let caller = required(request.caller.take())?;
        Ok(self.finish(worktrees::merge(self.0.clone(), caller, request)).await?.into())
    }
}
