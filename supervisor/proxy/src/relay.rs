//! One client's connection: each request on it is checked, then tunnelled or forwarded.

use std::sync::Arc;

use http_body_util::{Either, Empty, Full};
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{self, HeaderMap, HeaderValue};
use hyper::upgrade::{self, OnUpgrade, Upgraded};
use hyper::{Method, Request, Response, Uri, Version};
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::sync::Mutex;
use tokio::task::JoinSet;

use crate::destination::Destination;
use crate::dial::{Dialer, Link};
use crate::failure::Failure;
use crate::upstream::{Hop, Transport};

/// The far side's body, or the proxy's own words.
type Reply = Response<Either<Incoming, Full<Bytes>>>;

/// Headers that speak of one connection, and so must not travel on to the next.
const HOP_BY_HOP: [&str; 7] = [
    "connection",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "upgrade",
];

pub(crate) struct Relay {
    dialer: Arc<Dialer>,
    /// Transfers that outlive the reply's head, owned here so that they end with the relay.
    transfers: Mutex<JoinSet<()>>,
}

impl Relay {
    pub(crate) fn new(dialer: Arc<Dialer>) -> Self {
        Self { dialer, transfers: Mutex::default() }
    }

    pub(crate) async fn answer(&self, request: Request<Incoming>) -> Reply {
        self.route(request).await.unwrap_or_else(|failure| {
            let mut reply = Response::new(Either::Right(Full::from(format!("{failure}\n"))));
            *reply.status_mut() = failure.status();
            let plain_text = HeaderValue::from_static("text/plain; charset=utf-8");
            reply.headers_mut().insert(header::CONTENT_TYPE, plain_text);
            reply
        })
    }

    /// Waits for the tunnel, if the connection became one.
    pub(crate) async fn finish(self) {
        let mut transfers = self.transfers.into_inner();
        while transfers.join_next().await.is_some() {}
    }

    async fn route(&self, request: Request<Incoming>) -> Result<Reply, Failure> {
        let destination = Destination::of(request.method(), request.uri())?;
        if request.method() == Method::CONNECT {
            self.tunnel(upgrade::on(request), &destination).await
        } else {
            self.forward(request, &destination).await
        }
    }

    async fn tunnel(&self, client: OnUpgrade, destination: &Destination) -> Result<Reply, Failure> {
        match self.dialer.open(destination, Transport::Tunnel).await? {
            Link { stream, hop: None } => self.spawn(splice(client, stream)).await,
            Link { stream, hop: Some(hop) } => {
                let far = self.tunnel_through(hop, stream, destination).await?;
                self.spawn(splice(client, TokioIo::new(far))).await;
            }
        }
        Ok(Response::new(Either::Right(Full::default())))
    }

    async fn tunnel_through(
        &self,
        hop: Hop,
        stream: TcpStream,
        destination: &Destination,
    ) -> Result<Upgraded, Failure> {
        let mut request = Request::new(Empty::<Bytes>::new());
        *request.method_mut() = Method::CONNECT;
        let authority = destination.to_string();
        address(&mut request, &authority, &authority, hop.credentials)?;

        let broken = |cause| Failure::Broken(hop.proxy.clone(), cause);
        let response = self.exchange(stream, request).await.map_err(broken)?;
        let status = response.status();
        if !status.is_success() {
            let destination = destination.clone();
            return Err(Failure::UpstreamRefused { proxy: hop.proxy, destination, status });
        }
        upgrade::on(response).await.map_err(broken)
    }

    async fn forward(
        &self,
        mut request: Request<Incoming>,
        destination: &Destination,
    ) -> Result<Reply, Failure> {
        let Link { stream, hop } = self.dialer.open(destination, Transport::Plain).await?;
        let authority = destination.http_authority();
        let mut target = match hop {
            Some(_) => format!("http://{authority}"),
            None => String::new(),
        };
        target.push_str(request.uri().path());
        target.extend(request.uri().query().into_iter().flat_map(|query| ["?", query]));

        remove_hop_by_hop(request.headers_mut());
        address(&mut request, &target, &authority, hop.and_then(|hop| hop.credentials))?;
        let exchanged = self.exchange(stream, request).await;
        let mut response =
            exchanged.map_err(|cause| Failure::Broken(destination.clone(), cause))?;
        remove_hop_by_hop(response.headers_mut());
        *response.version_mut() = Version::HTTP_11;
        Ok(response.map(Either::Left))
    }

    async fn exchange<B>(
        &self,
        stream: TcpStream,
        request: Request<B>,
    ) -> hyper::Result<Response<Incoming>>
    where
        B: Body<Data = Bytes, Error: std::error::Error + Send + Sync> + Send + 'static,
    {
        let (mut sender, connection) = hyper::client::conn::http1::Builder::new()
            .preserve_header_case(true)
            .title_case_headers(true)
            .handshake(TokioIo::new(stream))
            .await?;
        // An error of the connection also surfaces in the response or its body.
        self.spawn(async { drop(connection.with_upgrades().await) }).await;
        sender.send_request(request).await
    }

    async fn spawn(&self, transfer: impl Future<Output = ()> + Send + 'static) {
        let mut transfers = self.transfers.lock().await;
        while transfers.try_join_next().is_some() {}
        transfers.spawn(transfer);
    }
}

/// Sets where a request goes. `Host` is replaced, or a shared front end could be told to serve a
/// site that was never admitted.
fn address<B>(
    request: &mut Request<B>,
    target: &str,
    host: &str,
    credentials: Option<HeaderValue>,
) -> Result<(), Failure> {
    let malformed = || Failure::BadDestination(target.to_owned());
    *request.uri_mut() = Uri::try_from(target).map_err(|_| malformed())?;
    let headers = request.headers_mut();
    headers.insert(header::HOST, HeaderValue::try_from(host).map_err(|_| malformed())?);
    headers.extend(credentials.map(|value| (header::PROXY_AUTHORIZATION, value)));
    Ok(())
}

fn remove_hop_by_hop(headers: &mut HeaderMap) {
    let listed: Vec<String> = headers
        .get_all(header::CONNECTION)
        .iter()
        .filter_map(|value| value.to_str().ok())
        .flat_map(|names| names.split(',').map(|name| name.trim().to_owned()))
        .collect();
    for name in listed.iter().map(String::as_str).chain(HOP_BY_HOP) {
        headers.remove(name);
    }
}

async fn splice(client: OnUpgrade, mut far: impl AsyncRead + AsyncWrite + Unpin) {
    if let Ok(client) = client.await {
        // Either side sees a failure as its connection closing; there is nobody else to tell.
        let _ = tokio::io::copy_bidirectional(&mut TokioIo::new(client), &mut far).await;
    }
}
