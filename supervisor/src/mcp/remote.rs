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
    let url = settings.url.as_deref().and_then(|url| Url::parse(url).ok());
    let own = settings.allow_hosts.iter().filter_map(|host| host.parse().ok());
    let shared = setup.settings.allowed_hosts().into_iter().filter(|_| settings.package.is_none());
    let routes = Routes {
        server: url.as_ref().and_then(Endpoint::of),
        allowed: own.chain(shared).collect(),
        variables: setup.variables().clone(),
    };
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
