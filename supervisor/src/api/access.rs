//! `AccessService`.

use stell_proto::v1::access_service_server::{AccessService, AccessServiceServer};
use stell_proto::v1::{
    CreateTokenRequest, CreateTokenResponse, ListTokensRequest, ListTokensResponse, ListenRequest,
    ListenResponse, RevokeTokenRequest, RevokeTokenResponse,
};
use tokio::task::block_in_place;
use tonic::Request;
use tonic::service::RoutesBuilder;

use super::{Api, Reply};
use crate::{access, turns};

pub(super) fn add(routes: &mut RoutesBuilder, api: Api) {
    routes.add_service(AccessServiceServer::new(api));
}

impl AccessService for Api {
    async fn listen(&self, request: Request<ListenRequest>) -> Reply<ListenResponse> {
        self.refuse_if_stopping()?;
        let (supervisor, request) = (self.0.clone(), request.into_inner());
        let address =
            self.finish(async move { access::listen(&supervisor, request).await }).await?;
        // Turns may be waiting for the keys that this caller has brought.
        tokio::spawn(turns::recover_all(self.0.clone()));
        Ok(ListenResponse { address: address.reveal() }.into())
    }

    async fn create_token(
        &self,
        request: Request<CreateTokenRequest>,
    ) -> Reply<CreateTokenResponse> {
        let (access, terms) = (&self.0.access, request.into_inner());
        let (token, secret) =
            block_in_place(|| access.tokens.create(&terms.name, terms.scope(), terms.lifetime_s))?;
        let address = access.station().map(|station| station.address(secret.clone()).reveal());
        Ok(CreateTokenResponse { token: Some(token), secret, address: address.unwrap_or_default() }
            .into())
    }

    async fn list_tokens(&self, _: Request<ListTokensRequest>) -> Reply<ListTokensResponse> {
        Ok(ListTokensResponse { tokens: self.0.access.tokens.list()? }.into())
    }

    async fn revoke_token(
        &self,
        request: Request<RevokeTokenRequest>,
    ) -> Reply<RevokeTokenResponse> {
        block_in_place(|| self.0.access.tokens.revoke(&request.get_ref().name))?;
        Ok(RevokeTokenResponse {}.into())
    }
}
