//! `ForgeService`.

use stell_proto::v1::forge_service_server::{ForgeService, ForgeServiceServer};
use stell_proto::v1::{ForgeMcpServerRequest, ForgeMcpServerResponse};
use tonic::Request;
use tonic::service::RoutesBuilder;

use super::{Api, MAX_REQUEST_BYTES, Reply, required};
use crate::forge;

pub(super) fn add(routes: &mut RoutesBuilder, api: Api) {
    routes.add_service(ForgeServiceServer::new(api).max_decoding_message_size(MAX_REQUEST_BYTES));
}

impl ForgeService for Api {
    async fn forge_mcp_server(
        &self,
        request: Request<ForgeMcpServerRequest>,
    ) -> Reply<ForgeMcpServerResponse> {
        self.refuse_if_stopping()?;
        let mut request = request.into_inner();
        let caller = required(request.caller.take())?;
        let (session, name) = forge::start(&self.0, caller, request).await?;
        Ok(ForgeMcpServerResponse { session: Some(session.summary()), name }.into())
    }
}
