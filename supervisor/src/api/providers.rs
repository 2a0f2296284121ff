//! `ProviderService`.

pub(super) mod models;

use stell_gateway::Route;
use stell_proto::Problem;
use stell_proto::v1::provider_service_server::{ProviderService, ProviderServiceServer};
use stell_proto::v1::{
    GetProviderRequest, GetProviderResponse, ListModelsRequest, ListModelsResponse, Overrides,
    Provider, RemoveKeyRequest, RemoveKeyResponse, StoreKeyRequest, StoreKeyResponse,
    TestModelRequest, TestModelResponse,
};
use tonic::Request;
use tonic::service::RoutesBuilder;

use super::{Api, Reply, required};
use crate::setup::{Setup, keys};

pub(super) fn add(routes: &mut RoutesBuilder, api: Api) {
    routes.add_service(ProviderServiceServer::new(api));
}

impl ProviderService for Api {
    async fn get_provider(
        &self,
        request: Request<GetProviderRequest>,
    ) -> Reply<GetProviderResponse> {
        let GetProviderRequest { caller, provider } = request.into_inner();
        let provider = describe(&self.setup_of(caller)?, provider)?;
        Ok(GetProviderResponse { provider: Some(provider) }.into())
    }

    async fn store_key(&self, request: Request<StoreKeyRequest>) -> Reply<StoreKeyResponse> {
        let StoreKeyRequest { caller, provider, key } = request.into_inner();
        let provider = describe(&self.setup_of(caller)?, provider)?;
        keys::store(&self.0.home, &provider.name, &key)?;
        Ok(StoreKeyResponse {}.into())
    }

    async fn remove_key(&self, request: Request<RemoveKeyRequest>) -> Reply<RemoveKeyResponse> {
        let RemoveKeyRequest { caller, mut provider } = request.into_inner();
        if provider.is_empty() {
            provider = current_provider(&self.setup_of(caller)?)?;
        }
        if !keys::remove(&self.0.home, &provider)? {
            provider.clear();
        }
        Ok(RemoveKeyResponse { provider }.into())
    }

    async fn list_models(&self, request: Request<ListModelsRequest>) -> Reply<ListModelsResponse> {
        let _busy = self.0.busy();
        let ListModelsRequest { caller, provider } = request.into_inner();
        Ok(models::list(&self.0.gateway, &self.setup_of(caller)?, provider).await?.into())
    }

    async fn test_model(&self, request: Request<TestModelRequest>) -> Reply<TestModelResponse> {
        let _busy = self.0.busy();
        let TestModelRequest { caller, model } = request.into_inner();
        let flags = Overrides { model, ..Default::default() };
        let setup = Setup::of_caller(&self.0.home, required(caller)?, &flags)?;
        let route = setup.routes()?.swap_remove(0);
        let diagnosis = stell_gateway::probe(&route).await.map_err(Problem::from)?;
        let response = TestModelResponse {
            model: route.name().to_owned(),
            findings: diagnosis.findings,
            advice: Vec::from_iter(diagnosis.advice),
            warnings: setup.warnings,
        };
        Ok(response.into())
    }
}

/// An unknown name is not repeated, because it may be a key that was given in the wrong place.
fn describe(setup: &Setup, name: String) -> Result<Provider, Problem> {
    let name = if name.is_empty() { current_provider(setup)? } else { name };
    let providers = &setup.settings.providers;
    if !stell_gateway::provider_names(providers).contains(&name) {
        return Err(Problem::invalid("there is no provider of that name").hint(choices(setup)));
    }
    let route = Route::of_provider(&name, providers, setup.variables())?;
    Ok(Provider { key_origin: route.key_origin().unwrap_or_default().to_owned(), name })
}

fn current_provider(setup: &Setup) -> Result<String, Problem> {
    let model = setup.settings.model.as_ref().ok_or_else(|| {
        Problem::invalid("no provider is named, and no model is set up").hint(choices(setup))
    })?;
    Ok(provider_of(model.as_str()).to_owned())
}

fn choices(setup: &Setup) -> String {
    format!("name one of {}", stell_gateway::provider_names(&setup.settings.providers).join(", "))
}

fn provider_of(model: &str) -> &str {
    model.split_once('/').map_or(model, |(provider, _)| provider)
}

fn route_to(setup: &Setup, provider: &str) -> Result<Route, Problem> {
    let route = Route::of_provider(provider, &setup.settings.providers, setup.variables())?;
    keys::supply(&setup.project.home, route)
}
