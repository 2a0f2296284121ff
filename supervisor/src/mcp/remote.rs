//! The way to a server at a URL, and to whatever it names for a login.

use std::net::SocketAddr;
use std::sync::Arc;

use futures::future::BoxFuture;
use stell_mcp::{ClientBuilder, Error, Network, Remote, ServerSettings, Url};
use stell_proxy::HostPattern;
use stell_web::Endpoint;

use crate::setup::{Setup, Variables};
use crate::walls::gate::route;

pub(crate) fn of(settings: &ServerSettings, setup: &Setup) -> Result<Remote, Error> {
    let settings = &super::link::expanded(settings, setup)?;
    let routes = Routes::new(settings, setup.settings.allowed_hosts(), setup.variables().clone());
    Remote::new(settings, Arc::new(routes), &setup.project.home.path().join("mcp-tokens"))
}

/// The user has named the server, which may well be a local one. But a server on the internet
/// cannot send stell to an address that is not.
struct Routes {
    server: Option<Endpoint>,
    allowed: Vec<HostPattern>,
    variables: Variables,
}

impl Routes {
    /// A package gets none of the `shared` hosts, which are those of `[sandbox]`.
    fn new(settings: &ServerSettings, shared: Vec<HostPattern>, variables: Variables) -> Self {
        let url = settings.url.as_deref().and_then(|url| Url::parse(url).ok());
        let own = settings.allow_hosts.iter().filter_map(|host| host.parse().ok());
        let shared = shared.into_iter().filter(|_| settings.package.is_none());
        let allowed = own.chain(shared).collect();
        Self { server: url.as_ref().and_then(Endpoint::of), allowed, variables }
    }

    async fn may_be_private(&self, endpoint: &Endpoint) -> bool {
        match &self.server {
            Some(server) if server.host == endpoint.host => true,
            Some(server) => {
                let public = route(&self.variables, server, &|_| false).await;
                matches!(public, Err(stell_web::Error::Refused(_)))
            }
            None => false,
        }
    }
}

impl Network for Routes {
    fn reach<'a>(&'a self, url: &'a Url) -> BoxFuture<'a, Result<ClientBuilder, String>> {
        Box::pin(async move {
            let endpoint = Endpoint::of(url).ok_or("it names a URL that is not HTTP")?;
            let may_be_private = self.may_be_private(&endpoint).await;
            let grants = |address: SocketAddr| {
                may_be_private || self.allowed.iter().any(|pattern| pattern.names_address(address))
            };
            let unreachable = |error| format!("it cannot be reached: {error}");
            let route = route(&self.variables, &endpoint, &grants).await.map_err(unreachable)?;
            stell_web::client_builder(&endpoint, route, &self.variables).await.map_err(unreachable)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// With no URL a server counts as one on the internet. No client is built, so nothing is sent.
    async fn may_lead_to(port: u16, package: Option<&str>) -> bool {
        let settings = ServerSettings {
            package: package.map(str::to_owned),
            allow_hosts: vec!["127.0.0.1:8001".to_owned()],
            ..ServerSettings::default()
        };
        let shared = vec!["127.0.0.1:8002".parse().unwrap()];
        let routes = Routes::new(&settings, shared, Variables::new());
        let url = Url::parse(&format!("http://127.0.0.1:{port}/token")).unwrap();
        routes.reach(&url).await.is_ok()
    }

    #[tokio::test]
    async fn a_packages_login_leads_only_to_the_private_hosts_that_it_lists() {
        assert!(may_lead_to(8001, Some("digest")).await);
        assert!(!may_lead_to(8002, Some("digest")).await);
        assert!(may_lead_to(8002, None).await);
        assert!(!may_lead_to(8003, None).await);
    }
}
