//! Sending a request hop by hop, each by the route that was granted for it.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::header::HeaderMap;
use reqwest::{ClientBuilder, Proxy, StatusCode, redirect};
use stell_network::{Trust, tls_config};

use crate::body::Body;
use crate::{Endpoint, Environment, Error, Network, Request, Route};

const MAX_REDIRECTS: usize = 10;
const USER_AGENT: &str = concat!("stell/", env!("CARGO_PKG_VERSION"));

/// Makes the requests of one tool call. It keeps no cookies and no connections.
pub struct Client<'a, N> {
    network: N,
    pub(crate) environment: &'a Environment,
}

/// A server's answer.
pub(crate) struct Reply {
    /// The request that it answers, which is the last of a chain of redirects.
    pub(crate) request: Request,
    pub(crate) status: StatusCode,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Body,
}

/// The head of an answer, and how much of the request's time is left.
struct Hop {
    response: reqwest::Response,
    time_left: Duration,
}

impl<'a, N: Network> Client<'a, N> {
    /// `environment` is that of the user's client, for its CA variables and the search key.
    pub fn new(network: N, environment: &'a Environment) -> Self {
        Self { network, environment }
    }

    /// Sends a request and follows its redirects.
    pub(crate) async fn follow(&mut self, mut request: Request) -> Result<Reply, Error> {
        let mut time_left = request.timeout;
        for _ in 0..=MAX_REDIRECTS {
            let hop = self.hop(&request, time_left).await?;
            match request.redirected(hop.response.status(), hop.response.headers()) {
                Some(next) => (request, time_left) = (next, hop.time_left),
                None => return read(request, hop).await,
            }
        }
        Err(Error::Failed(format!(
            "gave up at {} after {MAX_REDIRECTS} redirects; the page may need cookies or a login",
            request.endpoint
        )))
    }

    /// Sends a request to its own URL and no other.
    pub(crate) async fn send(&mut self, request: Request) -> Result<Reply, Error> {
        let hop = self.hop(&request, request.timeout).await?;
        read(request, hop).await
    }

    async fn hop(&mut self, request: &Request, time_left: Duration) -> Result<Hop, Error> {
        let route = self.network.admit(&request.endpoint).await?;
        let builder = client_builder(&request.endpoint, route, self.environment).await?;
        let client = builder.gzip(true).build().map_err(|error| failure(request, error))?;

        let mut outgoing = client.request(request.method.clone(), request.url.clone());
        outgoing = outgoing.headers(request.headers.clone()).timeout(time_left);
        if let Some(body) = &request.body {
            outgoing = outgoing.body(body.clone());
        }
        let start = Instant::now();
        let response = outgoing.send().await.map_err(|error| failure(request, error))?;
        Ok(Hop { response, time_left: time_left.saturating_sub(start.elapsed()) })
    }
}

async fn read(request: Request, Hop { response, .. }: Hop) -> Result<Reply, Error> {
    let (status, headers) = (response.status(), response.headers().clone());
    let body = Body::read(response).await.map_err(|error| failure(&request, error))?;
    Ok(Reply { request, status, headers, body })
}

/// A client that dials by `route` whatever it is asked for, and trusts whom the user does.
pub async fn client_builder(
    endpoint: &Endpoint,
    route: Route,
    environment: &Environment,
) -> Result<ClientBuilder, Error> {
    let trust = endpoint.uses_tls.then(|| Trust::new(environment, None));
    let builder = reqwest::Client::builder()
        .tls_backend_preconfigured(tls_config(trust).await?)
        .user_agent(USER_AGENT)
        .redirect(redirect::Policy::none())
        // A server that packs a stream may hold its events back.
        .no_gzip()
        .no_proxy();
    Ok(match route {
        Route::Direct(addresses) => builder.dns_resolver(Checked(addresses)),
        Route::Proxy { url, credentials } => {
            let proxy = Proxy::all(url).map_err(|error| Error::caused("no usable proxy", error))?;
            builder.proxy(credentials.into_iter().fold(proxy, Proxy::custom_http_auth))
        }
    })
}

fn failure(request: &Request, error: reqwest::Error) -> Error {
    let Request { endpoint, timeout, .. } = request;
    let doubt = match request.is_safe() || error.is_connect() {
        true => "",
        false => " (it may have acted on the request)",
    };
    match error.is_timeout() {
        true => Error::Failed(format!("{endpoint} did not finish answering in {timeout:?}{doubt}")),
        false => Error::caused(format_args!("no whole answer from {endpoint}{doubt}"), error),
    }
}

/// Stands in for the name server, so that no second answer can replace the checked one.
struct Checked(Vec<SocketAddr>);

impl Resolve for Checked {
    fn resolve(&self, _: Name) -> Resolving {
        Box::pin(std::future::ready(Ok(Box::new(self.0.clone().into_iter()) as Addrs)))
    }
}

/// The environment holds keys.
impl<N> std::fmt::Debug for Client<'_, N> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client").finish_non_exhaustive()
    }
}
