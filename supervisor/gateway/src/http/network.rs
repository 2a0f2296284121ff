//! The way to a provider's server: through which proxy, and trusting whom.

use std::path::Path;

use reqwest::Url;
use stell_network::{Proxies, Trust};

use crate::Error;
use crate::route::Environment;

/// Routes with equal networks share an HTTP client.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Network {
    pub(super) proxy: Option<Proxy>,
    /// None where no hop uses TLS.
    pub(super) trust: Option<Trust>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Proxy {
    variable: &'static str,
    /// It may hold a password.
    pub(super) url: Url,
}

impl Network {
    pub(crate) fn to(
        server: &Url,
        ca_file: Option<&Path>,
        environment: &Environment,
    ) -> Result<Self, Error> {
        let proxy = Proxy::for_server(server, environment)?;
        let hops = proxy.iter().map(|proxy| &proxy.url).chain([server]);
        let uses_tls = hops.map(Url::scheme).any(|scheme| scheme == "https");
        let trust = uses_tls.then(|| Trust::new(environment, ca_file));
        Ok(Self { proxy, trust })
    }

    pub(crate) fn proxy_variable(&self) -> Option<&'static str> {
        self.proxy.as_ref().map(|proxy| proxy.variable)
    }
}

impl Proxy {
    fn for_server(server: &Url, environment: &Environment) -> Result<Option<Self>, Error> {
        let proxies = Proxies::from_environment(environment);
        let Some(named) = proxies.for_own_server(server.as_str()) else { return Ok(None) };
        let (variable, value) = (named.variable, &named.address);
        let scheme = if value.contains("://") { "" } else { "http://" };
        match Url::parse(&format!("{scheme}{value}")) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(Some(Self { variable, url })),
            _ => Err(Error::settings(format!("{variable} does not name an HTTP proxy")).with_hint(
                format!("set {variable} to http://HOST:PORT, or add the host to NO_PROXY"),
            )),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn network(server: &str, variables: &[(&str, &str)]) -> Result<Network, Error> {
        let environment =
            variables.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        Network::to(&server.parse().unwrap(), None, &environment)
    }

    #[test]
    fn the_proxy_follows_the_scheme_and_spares_local_and_exempt_hosts() {
        let variables = [
            ("HTTPS_PROXY", "a:1"),
            ("ALL_PROXY", "http://b:2"),
            ("NO_PROXY", ".corp.test, 10.0.0.0/8"),
        ];
        let chosen = |server| network(server, &variables).unwrap().proxy_variable();
        assert_eq!(chosen("https://model.test/v1"), Some("HTTPS_PROXY"));
        assert_eq!(chosen("http://model.test/v1"), Some("ALL_PROXY"));
        let local = ["http://localhost:1", "http://127.0.0.2", "http://[::1]:1", "http://0.0.0.0"];
        for direct in ["https://ai.corp.test", "http://10.1.2.3"].into_iter().chain(local) {
            assert_eq!(chosen(direct), None, "{direct}");
        }
    }

    #[test]
    fn a_star_in_no_proxy_spares_addresses_as_well_as_names() {
        for server in ["http://192.0.2.9:8080", "https://[2001:db8::1]", "https://model.test"] {
            let chosen = |exceptions| {
                let variables = [("ALL_PROXY", "p.test:1"), ("NO_PROXY", exceptions)];
                network(server, &variables).unwrap().proxy_variable()
            };
            assert_eq!([chosen("a.test, *"), chosen("a.test")], [None, Some("ALL_PROXY")]);
        }
    }

    #[test]
    fn an_unusable_proxy_is_named_without_its_password() {
        let variables = [("ALL_PROXY", "socks5://me:hunter2@proxy.test")];
        let error = network("https://model.test", &variables).err().unwrap();
        assert_eq!(error.to_string(), "ALL_PROXY does not name an HTTP proxy");
    }

    #[test]
    fn roots_are_needed_only_where_a_hop_uses_tls() {
        let has_roots = |server, variables| network(server, variables).unwrap().trust.is_some();
        assert!(!has_roots("http://model.test", &[]));
        assert!(has_roots("https://model.test", &[]));
        assert!(has_roots("http://model.test", &[("http_proxy", "https://proxy.test")]));
    }
}
