//! From a model's name to everything that a request for it needs.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use reqwest::Url;
use stell_proto::v1::Usage;

use crate::dialect::Dialect;
use crate::error::setting;
use crate::http::Network;
use crate::key::KeySource;
use crate::preset::Preset;
use crate::{Api, Error, Prices, ProviderSettings, provider_names};

/// A client's environment variables.
pub(crate) type Environment = BTreeMap<String, String>;

/// One model at one provider, as one client may reach it.
#[derive(Clone)]
pub struct Route {
    provider: String,
    /// `PROVIDER/MODEL`.
    name: String,
    api: Api,
    pub(crate) settings: Arc<ProviderSettings>,
    pub(crate) target: Target,
    pub(crate) key: KeySource,
}

/// Where replies come from.
#[derive(Clone)]
pub(crate) enum Target {
    Script(PathBuf),
    Server(Arc<Server>),
}

pub(crate) struct Server {
    pub(crate) dialect: &'static dyn Dialect,
    pub(crate) base_url: Url,
    pub(crate) network: Network,
}

impl Route {
    /// Finds `PROVIDER/MODEL` among the settings and the presets. It reads no file, and no
    /// variable but those in `environment`.
    pub fn resolve(
        model: &str,
        providers: &BTreeMap<String, ProviderSettings>,
        environment: &BTreeMap<String, String>,
    ) -> Result<Self, Error> {
        match model.split_once('/') {
            Some((provider, name)) if !provider.is_empty() && !name.trim().is_empty() => {
                let route = Self::of_provider(provider, providers, environment)?;
                Ok(Self { name: model.to_owned(), ..route })
            }
            _ => Err(Error::settings(format!("the model {model:?} is not PROVIDER/MODEL"))
                .with_hint(format!("the providers are {}", provider_names(providers).join(", ")))),
        }
    }

    /// A route that names no model, which is enough to list a provider's models.
    pub fn of_provider(
        provider: &str,
        providers: &BTreeMap<String, ProviderSettings>,
        environment: &BTreeMap<String, String>,
    ) -> Result<Self, Error> {
        let preset = Preset::named(provider);
        let Some(settings) =
            providers.get(provider).cloned().or(preset.map(|_| Default::default()))
        else {
            let names = provider_names(providers).join(", ");
            return Err(Error::settings(format!("there is no provider {provider:?}")).with_hint(
                format!(
                    "use one of {names}, or add [providers.{provider}] to ~/.stell/config.toml"
                ),
            ));
        };
        let missing = |name: &str, example: &str| {
            Error::settings(format!("provider {provider:?} has no {name}"))
                .with_hint(format!("set {}, for example to {example:?}", setting(provider, name)))
        };

        let api = settings.api.or(preset.map(|preset| preset.api));
        let api = api.ok_or_else(|| missing("api", "openai-chat"))?;
        let (target, key) = if let Some(dialect) = api.dialect() {
            let base_url = settings.base_url.as_deref().or(preset.map(|preset| preset.base_url));
            let base_url = base_url.and_then(|url| Url::parse(url).ok());
            let base_url =
                base_url.ok_or_else(|| missing("base_url", "http://127.0.0.1:8080/v1"))?;
            let network = Network::to(&base_url, settings.ca_file.as_deref(), environment)?;
            let variables = preset.map_or(&[][..], |preset| preset.variables);
            let server = Server { dialect, base_url, network };
            (Target::Server(server.into()), KeySource::choose(&settings, variables, environment))
        } else {
            let path =
                settings.script.clone().ok_or_else(|| missing("script", "/a/replies.toml"))?;
            (Target::Script(path), KeySource::None)
        };
        let (provider, name) = (provider.to_owned(), format!("{provider}/"));
        Ok(Self { provider, name, api, settings: settings.into(), target, key })
    }

    /// `PROVIDER/MODEL`.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn provider(&self) -> &str {
        &self.provider
    }

    /// The model's name as its provider knows it.
    pub fn model(&self) -> &str {
        &self.name[self.provider.len() + 1..]
    }

    pub fn api(&self) -> Api {
        self.api
    }

    /// The context window, if it is known without asking the server.
    pub fn context_window(&self) -> Option<u32> {
        self.settings.context_window.or_else(|| self.api.dialect()?.default_window())
    }

    /// The error that a request would end in for want of a key.
    pub fn lacks_key(&self) -> Option<Error> {
        self.key.lack(&self.provider)
    }

    /// The variable or the setting that gives the key. None for a stored key.
    pub fn key_origin(&self) -> Option<&str> {
        self.key.origin()
    }

    /// Supplies the key of `stell login`, which counts where no variable or command gives one.
    #[must_use]
    pub fn with_stored_key(self, key: String) -> Self {
        Self { key: self.key.or_stored(&key), ..self }
    }

    /// What these tokens cost, if the settings hold the model's prices.
    pub fn cost(&self, usage: &Usage) -> Option<f64> {
        Some(self.prices_of(self.model())?.cost(usage))
    }

    /// The prices in the settings of any of this provider's models.
    pub fn prices_of(&self, model: &str) -> Option<Prices> {
        self.settings.prices.as_ref()?.get(model).copied()
    }
}

/// Leaves out all that may hold a secret: the key, the headers and the proxy.
impl fmt::Debug for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Route")
            .field("name", &self.name)
            .field("api", &self.api)
            .finish_non_exhaustive()
    }
}
