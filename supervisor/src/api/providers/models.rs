//! Gathering the models of several providers, of which any may fail.

use futures::future::join_all;
use stell_gateway::{Gateway, Route};
use stell_proto::Problem;
use stell_proto::v1::{ListModelsResponse, Model, Prices, ProviderFailure};

use super::{provider_of, route_to};
use crate::setup::Setup;

/// Asks the provider that is named, or else all that are in use, at once.
pub(super) async fn list(
    gateway: &Gateway,
    setup: Setup,
    named: String,
) -> Result<ListModelsResponse, Problem> {
    let routes = if named.is_empty() {
        in_use(&setup)
    } else {
        let route = route_to(&setup, &named)?;
        vec![(named, Ok(route))]
    };
    let ask = async |(provider, route): (String, Result<Route, Problem>)| {
        let models = async { models_of(gateway, &route?).await }.await;
        models.map_err(|Problem { message, hint, .. }| ProviderFailure {
            provider,
            message,
            hint: hint.unwrap_or_default(),
        })
    };
    let mut response = ListModelsResponse { warnings: setup.warnings, ..Default::default() };
    for outcome in join_all(routes.into_iter().map(ask)).await {
        match outcome {
            Ok(models) => response.models.extend(models),
            Err(failure) => response.failures.push(failure),
        }
    }
    Ok(response)
}

/// A preset that the user has done nothing about is left alone: on its local port, anything may
/// be listening.
fn in_use(setup: &Setup) -> Vec<(String, Result<Route, Problem>)> {
    let settings = &setup.settings;
    let models = || settings.model.iter().chain(&settings.fallback_models);
    let names = stell_gateway::provider_names(&settings.providers).into_iter();
    let wanted = names.filter_map(|name| {
        let route = route_to(setup, &name);
        let is_named = settings.providers.contains_key(&name)
            || models().any(|model| provider_of(model.as_str()) == name);
        (is_named || route.as_ref().is_ok_and(Route::has_key)).then_some((name, route))
    });
    wanted.collect()
}

async fn models_of(gateway: &Gateway, route: &Route) -> Result<Vec<Model>, Problem> {
    let provider = route.provider();
    let describe = |model: stell_gateway::Model| Model {
        name: format!("{provider}/{}", model.name),
        provider: provider.to_owned(),
        context_window: route.context_window().or(model.context_window),
        prices: route.prices_of(&model.name).map(|prices| {
            let stell_gateway::Prices { input, output, cache_read, cache_write } = prices;
            Prices { input, output, cache_read, cache_write }
        }),
    };
    Ok(gateway.models(route).await?.into_iter().map(describe).collect())
}
