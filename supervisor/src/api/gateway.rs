//! `GatewayService`.

use std::sync::Arc;

use futures::future::BoxFuture;
use futures::stream::{self, BoxStream, StreamExt};
use stell_gateway::{Gateway, Host, Listener, Route};
use stell_proto::Problem;
use stell_proto::v1::gateway_service_server::{GatewayService, GatewayServiceServer};
use stell_proto::v1::{GatewayServed, Model, OpenGatewayRequest, OpenGatewayResponse};
use tonic::service::RoutesBuilder;
use tonic::{Code, Request, Status};

use super::providers::models;
use super::{Api, Reply};
use crate::gateway::{self, Accounts};
use crate::setup::Setup;

pub(super) fn add(routes: &mut RoutesBuilder, api: Api) {
    routes.add_service(GatewayServiceServer::new(api));
}

impl GatewayService for Api {
    type OpenGatewayStream = BoxStream<'static, Result<OpenGatewayResponse, Status>>;

    async fn open_gateway(
        &self,
        request: Request<OpenGatewayRequest>,
    ) -> Reply<Self::OpenGatewayStream> {
        self.refuse_if_stopping()?;
        let OpenGatewayRequest { caller, port, token } = request.into_inner();
        let port = port.map(u16::try_from).transpose();
        let port = port.map_err(|_| Problem::invalid("a port is a number from 0 to 65535"))?;
        let setup = Arc::new(self.setup_of(caller)?);
        let listener = Listener::bind(port, token).await?;
        let opened = OpenGatewayResponse {
            port: listener.port().into(),
            token: listener.token().to_owned(),
            warnings: setup.warnings.clone(),
        };

        let accounts = Accounts::open(self.0.clone(), setup.clone(), listener.port());
        let host: Arc<dyn Host> = Arc::new(Opener { api: self.clone(), setup, accounts });
        let stopping = self.0.stopping.clone();
        // The stream does the serving, so that the port closes when the client goes.
        let serving = async move {
            stopping.run_until_cancelled(listener.serve(host)).await;
            let stopped = Problem::new(Code::Aborted, "the supervisor was stopped");
            Err(Status::from(stopped.hint("run `stell gateway` again, and use its new token")))
        };
        Ok(stream::iter([Ok(opened)]).chain(stream::once(serving)).boxed().into())
    }
}

/// The client that has opened a gateway, whose providers it serves.
struct Opener {
    api: Api,
    setup: Arc<Setup>,
    accounts: Accounts,
}

impl Host for Opener {
    fn gateway(&self) -> &Gateway {
        &self.api.0.gateway
    }

    fn routes(&self, model: &str) -> Result<Vec<Route>, Problem> {
        gateway::routes(&self.setup, model)
    }

    fn models(&self) -> BoxFuture<'_, Result<Vec<Model>, Problem>> {
        Box::pin(async move {
            let listed = models::list(self.gateway(), &self.setup, String::new()).await?;
            Ok(gateway::with_usual_models(&self.setup, listed.models))
        })
    }

    fn account(&self, served: GatewayServed) {
        self.accounts.add(served);
    }
}
