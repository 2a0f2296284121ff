//! `WorktreeService`.

use stell_proto::v1::worktree_service_server::{WorktreeService, WorktreeServiceServer};
use stell_proto::v1::{ListWorktreesRequest, ListWorktreesResponse, MergeRequest, MergeResponse};
use tonic::Request;
use tonic::service::RoutesBuilder;

use super::pages::page;
use super::{Api, Reply, required};
use crate::worktrees;

pub(super) fn add(routes: &mut RoutesBuilder, api: Api) {
    routes.add_service(WorktreeServiceServer::new(api));
}

impl WorktreeService for Api {
    async fn list_worktrees(
        &self,
        request: Request<ListWorktreesRequest>,
    ) -> Reply<ListWorktreesResponse> {
        let ListWorktreesRequest { caller, page_size, page_token } = request.into_inner();
        let all = worktrees::list(&self.0, required(caller)?).await?;
        let (worktrees, next_page_token) =
            page(all, page_size, &page_token, |it| it.session.clone())?;
        Ok(ListWorktreesResponse { worktrees, next_page_token }.into())
    }

    async fn merge(&self, request: Request<MergeRequest>) -> Reply<MergeResponse> {
        self.refuse_if_stopping()?;
        let mut request = request.into_inner();
        let caller = required(request.caller.take())?;
        Ok(self.finish(worktrees::merge(self.0.clone(), caller, request)).await?.into())
    }
}
