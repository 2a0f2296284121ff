//! Gathering the models of several providers, of which any may fail.

use std::collections::BTreeSet;

use futures::future::join_all;
use stell_gateway::Gateway;
use stell_proto::Problem;
use stell_proto::v1::{ListModelsResponse, Model, Prices, ProviderFailure};

use super::{provider_of, route_to};
use crate::setup::{Setup, keys};

/// Asks the provider that is named, or else all that are in use, at once.
pub(crate) async fn list(
    gateway: &Gateway,
    setup: &Setup,
    named: String,
) -> Result<ListModelsResponse, Problem> {
    let providers = if named.is_empty() {
        in_use(setup)?
    } else {
        // A name that is wrong is the caller's mistake, and no failure of a provider.
        route_to(setup, &named)?;
        vec![named]
    };
    let ask = async |provider: String| {
        let models = models_of(gateway, setup, &provider).await;
        models.map_err(|Problem { message, hint, .. }| ProviderFailure {
            provider,
            message,
            hint: hint.unwrap_or_default(),
        })
    };
    let mut response =
        ListModelsResponse { warnings: setup.warnings.clone(), ..Default::default() };
    for outcome in join_all(providers.into_iter().map(ask)).await {
        match outcome {
            Ok(models) => response.models.extend(models),
            Err(failure) => response.failures.push(failure),
        }
    }
    Ok(response)
}

/// A preset that the user has done nothing about is left alone: on its local port, anything may
/// be listening.
fn in_use(setup: &Setup) -> Result<Vec<String>, Problem> {
    let settings = &setup.settings;
    let models = settings.model.iter().chain(&settings.fallback_models);
    let mut wanted = BTreeSet::from_iter(settings.providers.keys().cloned());
    wanted.extend(models.map(|model| provider_of(model.as_str()).to_owned()));
    wanted.extend(stell_gateway::presets_with_keys(setup.variables()));
    wanted.extend(keys::holders(&setup.project.home)?);
    let known = stell_gateway::provider_names(&settings.providers);
    Ok(known.into_iter().filter(|name| wanted.contains(name)).collect())
}

async fn models_of(
    gateway: &Gateway,
    setup: &Setup,
    provider: &str,
) -> Result<Vec<Model>, Problem> {
    let route = route_to(setup, provider)?;
    let describe = |model: stell_gateway::Model| Model {
        name: format!("{provider}/{}", model.name),
        provider: provider.to_owned(),
        context_window: route.context_window().or(model.context_window),
        prices: route.prices_of(&model.name).map(|prices| {
            let stell_gateway::Prices { input, output, cache_read, cache_write } = prices;
            Prices { input, output, cache_read, cache_write }
        }),
    };
    Ok(gateway.models(&route).await?.into_iter().map(describe).collect())
}

#[cfg(test)]
mod tests {
    use stell_proto::Home;
    use stell_proto::v1::Caller;

    use super::*;

    #[test]
    fn a_preset_is_in_use_once_it_has_a_key_or_the_settings_name_it() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path().into());
        let asked = |variables: &[(&str, &str)]| {
            let environment = variables.iter().map(|&(name, value)| (name.into(), value.into()));
            let directory = folder.path().display().to_string();
            let caller =
                Caller { directory, environment: environment.collect(), ..Default::default() };
            in_use(&Setup::of_caller(&home, caller, &Default::default()).unwrap()).unwrap()
        };

        assert_eq!(asked(&[("OPENAI_API_KEY", " ")]), [""; 0]);
        assert_eq!(
            asked(&[("GOOGLE_API_KEY", "k"), ("STELL_MODEL", "vllm/m")]),
            ["gemini", "vllm"]
        );
        keys::store(&home, "openai", "k").unwrap();
        keys::store(&home, "forgotten", "k").unwrap();
        assert_eq!(asked(&[]), ["openai"]);
    }
}
