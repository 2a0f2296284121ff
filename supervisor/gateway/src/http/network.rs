//! The way to a server: through which proxy, and trusting whom. Both follow the client's
//! environment, and not that of whichever shell started the supervisor.

use std::net::IpAddr;
use std::path::{Path, PathBuf};

use hyper_util::client::proxy::matcher::Matcher;
use reqwest::Url;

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

/// Where root certificates are found.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Trust {
    /// `SSL_CERT_FILE`. This and `folders` replace the system's roots, as they do for OpenSSL.
    pub(super) file: Option<PathBuf>,
    /// `SSL_CERT_DIR`.
    pub(super) folders: Vec<PathBuf>,
    /// The setting `ca_file`, which adds to the others.
    pub(super) private: Option<PathBuf>,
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
        let value = |name| first_set(&[name], environment).map(|(_, value)| value);
        let trust = uses_tls.then(|| Trust {
            file: value("SSL_CERT_FILE").map(PathBuf::from),
            folders: value("SSL_CERT_DIR").into_iter().flat_map(std::env::split_paths).collect(),
            private: ca_file.map(Path::to_owned),
        });
        Ok(Self { proxy, trust })
    }

    pub(crate) fn proxy_variable(&self) -> Option<&'static str> {
        self.proxy.as_ref().map(|proxy| proxy.variable)
    }
}

impl Proxy {
    fn for_server(server: &Url, environment: &Environment) -> Result<Option<Self>, Error> {
        let variables = match server.scheme() {
            "https" => ["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"],
            _ => ["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"],
        };
        let Some((variable, value)) = first_set(&variables, environment) else { return Ok(None) };
        if is_loopback(server) || is_exempt(server, environment) {
            return Ok(None);
        }
        let scheme = if value.contains("://") { "" } else { "http://" };
        match Url::parse(&format!("{scheme}{value}")) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(Some(Self { variable, url })),
            _ => Err(Error::settings(format!("{variable} does not name an HTTP proxy")).with_hint(
                format!("set {} to http://HOST:PORT, or add the host to NO_PROXY", variables[1]),
            )),
        }
    }
}

/// A proxy's loopback is not the user's, so a local model is always reached directly.
fn is_loopback(server: &Url) -> bool {
    let host = server.host_str().unwrap_or_default();
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host == "localhost" || address.is_ok_and(|ip| ip.is_loopback() || ip.is_unspecified())
}

fn is_exempt(server: &Url, environment: &Environment) -> bool {
    first_set(&["no_proxy", "NO_PROXY"], environment).is_some_and(|(_, hosts)| {
        // The matcher applies the list only on behalf of a proxy, and any will do.
        let matcher = Matcher::builder().all("http://proxy.invalid").no(hosts).build();
        server.as_str().parse().is_ok_and(|uri| matcher.intercept(&uri).is_none())
    })
}

fn first_set<'a>(
    variables: &[&'static str],
    environment: &'a Environment,
) -> Option<(&'static str, &'a str)> {
    let mut values =
        variables.iter().filter_map(|&name| Some((name, environment.get(name)?.trim())));
    values.find(|(_, value)| !value.is_empty())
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
        for direct in
            ["https://ai.corp.test", "http://10.1.2.3", "http://localhost:1", "http://[::1]:1"]
        {
            assert_eq!(chosen(direct), None, "{direct}");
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
