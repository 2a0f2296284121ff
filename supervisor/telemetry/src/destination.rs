//! Where one client's telemetry goes: its settings, completed from its environment.

use std::fmt;

use stell_network::{Proxies, Trust};
use stell_proto::Problem;

use crate::headers::Headers;
use crate::{Environment, Settings};

/// Turns with equal destinations share an [`Exporter`](crate::Exporter).
#[derive(PartialEq, Eq)]
pub struct Destination {
    pub(crate) settings: Settings,
    pub(crate) endpoint: String,
    pub(crate) headers: Headers,
    /// It may hold a password.
    pub(crate) proxy: Option<String>,
    /// None where no hop uses TLS.
    pub(crate) trust: Option<Trust>,
}

impl Destination {
    /// `None` unless the settings ask for an export. No variable can.
    pub fn of(settings: &Settings, environment: &Environment) -> Result<Option<Self>, Problem> {
        let wanted = settings.endpoint.as_ref().filter(|_| settings.traces || settings.metrics);
        let Some(endpoint) = wanted.map(|endpoint| endpoint.0.clone()) else { return Ok(None) };
        let proxies = Proxies::from_environment(environment);
        let proxy = proxies.for_own_server(&endpoint).map(|proxy| proxy.address.clone());
        let uses_tls = proxy.iter().chain([&endpoint]).any(|hop| hop.starts_with("https:"));
        Ok(Some(Self {
            settings: settings.clone(),
            headers: Headers::of(settings, environment)?,
            trust: uses_tls.then(|| Trust::new(environment, None)),
            endpoint,
            proxy,
        }))
    }
}

impl fmt::Debug for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Destination").field("endpoint", &self.endpoint).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn destination(settings: Value, variables: &[(&str, &str)]) -> Option<Destination> {
        let environment: Environment =
            variables.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        Destination::of(&serde_json::from_value(settings).unwrap(), &environment).unwrap()
    }

    #[test]
    fn clients_with_different_keys_do_not_share_a_destination() {
        let with = |key, directory| {
            let settings = json!({ "endpoint": "https://otel.test", "headers_env": "HEADERS" });
            destination(settings, &[("HEADERS", key), ("PWD", directory)]).unwrap()
        };
        assert_eq!(with("team=a", "/one"), with("team=a", "/other"));
        assert_ne!(with("team=a", "/one"), with("team=b", "/one"));
    }

    #[test]
    fn a_collector_on_this_machine_is_reached_without_the_proxy() {
        let proxy = |endpoint: &str| {
            let variables = [("ALL_PROXY", "proxy.test:1")];
            destination(json!({ "endpoint": endpoint }), &variables).unwrap().proxy
        };
        assert_eq!(proxy("http://otel.test:4318").as_deref(), Some("proxy.test:1"));
        assert_eq!([proxy("http://localhost:4318"), proxy("http://[::1]:4318")], [None, None]);
    }
}
