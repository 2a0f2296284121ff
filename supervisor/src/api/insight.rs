//! `InsightService`.

use stell_proto::v1::insight_service_server::{InsightService, InsightServiceServer};
use stell_proto::v1::{
    GetStatsRequest, GetStatsResponse, GetTraceRequest, GetTraceResponse, ListTasksRequest,
    ListTasksResponse, ListWorkflowsRequest, ListWorkflowsResponse,
};
use tokio::task::block_in_place;
use tonic::Request;
use tonic::service::RoutesBuilder;

use super::pages::page;
use super::{Api, Reply};
use crate::history::insight;
use crate::tasks::workflow;

pub(super) fn add(routes: &mut RoutesBuilder, api: Api) {
    routes.add_service(InsightServiceServer::new(api));
}

impl InsightService for Api {
    async fn list_tasks(&self, request: Request<ListTasksRequest>) -> Reply<ListTasksResponse> {
        let ListTasksRequest { session, page_size, page_token } = request.into_inner();
        let session = self.0.sessions.find(&session)?;
        let ListTasksResponse { tasks, warnings, .. } =
            block_in_place(|| insight::tasks(&self.0, &session));
        let (tasks, next_page_token) =
            page(tasks, page_size, &page_token, |it| it.task.to_string())?;
        Ok(ListTasksResponse { tasks, warnings, next_page_token }.into())
    }

    async fn get_trace(&self, request: Request<GetTraceRequest>) -> Reply<GetTraceResponse> {
        let session = self.0.sessions.find(&request.get_ref().session)?;
        Ok(block_in_place(|| insight::trace(&self.0, &session.id)).into())
    }

    async fn get_stats(&self, request: Request<GetStatsRequest>) -> Reply<GetStatsResponse> {
        Ok(block_in_place(|| insight::stats(&self.0, request.get_ref()))?.into())
    }

    async fn list_workflows(
        &self,
        request: Request<ListWorkflowsRequest>,
    ) -> Reply<ListWorkflowsResponse> {
        let setup = self.setup_of(request.into_inner().caller)?;
        Ok(block_in_place(|| workflow::list(&setup)).into())
    }
}
