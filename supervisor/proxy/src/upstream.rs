//! The user's own proxy, through which this one chains.

use std::collections::BTreeMap;

use hyper::Uri;
use hyper::header::HeaderValue;
use hyper::http::uri::Scheme;
use hyper_util::client::proxy::matcher::Matcher;
use stell_network::Proxies;

use crate::destination::Destination;
use crate::failure::Failure;

/// The proxies that the user's environment names. The default is none.
#[derive(Clone, Debug, Default)]
pub struct Upstream(Proxies);

/// How a client's traffic travels.
#[derive(Clone, Copy, Debug)]
pub enum Transport {
    /// `http://`, which goes by `HTTP_PROXY`.
    Plain,
    /// Anything else, which goes by `HTTPS_PROXY`.
    Tunnel,
}

/// The next proxy on a request's way.
#[derive(Debug)]
pub struct Hop {
    pub(crate) proxy: Destination,
    /// For `Proxy-Authorization`.
    pub credentials: Option<HeaderValue>,
}

impl Hop {
    /// The proxy's address, without the credentials.
    pub fn url(&self) -> String {
        format!("http://{}", self.proxy)
    }
}

impl Upstream {
    /// Reads the variables that [`Proxies::from_environment`] does.
    pub fn from_environment(environment: &BTreeMap<String, String>) -> Self {
        Self(Proxies::from_environment(environment))
    }

    /// The proxy to go through, or `None` to connect directly.
    pub(crate) fn hop(
        &self,
        destination: &Destination,
        transport: Transport,
    ) -> Result<Option<Hop>, Failure> {
        let url = match transport {
            Transport::Plain => format!("http://{destination}"),
            Transport::Tunnel => format!("https://{destination}"),
        };
        let uri = Uri::try_from(url.as_str())
            .map_err(|_| Failure::BadDestination(destination.to_string()))?;
        let Some(named) = self.0.for_url(&url) else { return Ok(None) };
        let unusable = || Failure::UnusableUpstream(named.variable);
        // The matcher takes the address apart, and encodes its login.
        let matcher = Matcher::builder().all(named.address.as_str()).build();
        let found = matcher.intercept(&uri).ok_or_else(unusable)?;
        let proxy = Some(found.uri())
            .filter(|uri| uri.scheme() == Some(&Scheme::HTTP))
            .and_then(|uri| Destination::at(uri.authority()?, Some(80)))
            .ok_or_else(unusable)?;
        Ok(Some(Hop { proxy, credentials: found.basic_auth().cloned() }))
    }
}

#[cfg(test)]
mod tests {
    use super::Transport::{Plain, Tunnel};
    use super::*;
    use crate::destination::Host;

    fn upstream(variables: &[(&str, &str)]) -> Upstream {
        let owned = variables.iter().map(|&(name, value)| (name.into(), value.into()));
        Upstream::from_environment(&owned.collect())
    }

    fn route(upstream: &Upstream, host: &str, transport: Transport) -> String {
        match upstream.hop(&Destination { host: Host::parse(host).unwrap(), port: 443 }, transport)
        {
            Ok(hop) => hop.map_or("direct".into(), |hop| hop.proxy.to_string()),
            Err(failure) => failure.to_string(),
        }
    }

    #[test]
    fn each_transport_has_its_variable_and_lower_case_wins() {
        let upstream = upstream(&[
            ("HTTP_PROXY", "plain.test:3128"),
            ("HTTPS_PROXY", "http://upper.test"),
            ("https_proxy", "http://lower.test/"),
        ]);
        assert_eq!(route(&upstream, "a.test", Plain), "plain.test:3128");
        assert_eq!(route(&upstream, "a.test", Tunnel), "lower.test:80");
        assert_eq!(route(&Upstream::default(), "a.test", Tunnel), "direct");
    }

    #[test]
    fn all_proxy_serves_a_transport_that_has_no_variable_of_its_own() {
        let upstream = upstream(&[("HTTP_PROXY", "plain.test:1"), ("ALL_PROXY", "all.test:2")]);
        assert_eq!(route(&upstream, "a.test", Plain), "plain.test:1");
        assert_eq!(route(&upstream, "a.test", Tunnel), "all.test:2");
    }

    #[test]
    fn no_proxy_exempts_domains_and_networks() {
        let some = upstream(&[("HTTP_PROXY", "p.test:1"), ("NO_PROXY", ".in.test, 192.0.2.0/24")]);
        for exempt in ["in.test", "a.in.test", "192.0.2.9"] {
            assert_eq!(route(&some, exempt, Plain), "direct");
        }
        assert_eq!(route(&some, "begin.test", Plain), "p.test:1");
        let all = upstream(&[("HTTP_PROXY", "p.test:1"), ("no_proxy", "*")]);
        assert_eq!(route(&all, "192.0.2.9", Plain), "direct");
    }

    #[test]
    fn a_proxy_of_another_kind_is_reported_and_not_gone_round() {
        for address in ["socks5://p.test:1080", "ftp://p.test"] {
            let upstream = upstream(&[("HTTPS_PROXY", address)]);
            assert!(route(&upstream, "a.test", Tunnel).contains("HTTPS_PROXY"), "{address}");
        }
    }

    #[test]
    fn debug_output_holds_no_password() {
        let shown = format!("{:?}", upstream(&[("HTTP_PROXY", "http://me:sesame@p.test")]));
        assert!(shown.contains("HTTP_PROXY") && !shown.contains("sesame"), "{shown}");
    }
}
