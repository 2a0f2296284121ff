//! Serving the TLS port: gRPC, gRPC-web, and any page. Nothing is ever answered in plain text.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use hyper::body::Incoming;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use hyper_util::server::conn::auto::Builder;
use stell_proto::Problem;
use stell_proto::tls::{HANDSHAKE, KEEP_ALIVE};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;
use tonic::body::Body;
use tonic::transport::server::TcpIncoming;
use tonic::{Code, Status};
use tonic_web::GrpcWebLayer;
use tower::util::BoxCloneSyncService;
use tower::{ServiceBuilder, ServiceExt};
use tower_http::cors::{AllowHeaders, Any, CorsLayer};

use super::Guest;
use super::crowd::Crowd;
use crate::api::Door;
use crate::supervisor::{Busy, Supervisor};

/// On one connection.
const MAX_STREAMS: u32 = 128;
const MAX_HEADER_BYTES: u16 = 16 << 10;
/// What each connection waits whose source has failed too often.
const PENALTY: Duration = Duration::from_secs(1);
/// After an error in accepting, such as a lack of descriptors.
const RESPITE: Duration = Duration::from_millis(100);

type Service = BoxCloneSyncService<Request<Body>, Response<Body>, Infallible>;

#[derive(Clone)]
struct Connection {
    api: Service,
    supervisor: Arc<Supervisor>,
    guest: Arc<Guest>,
}

/// Until the supervisor is told to stop, since `_busy` keeps it from leaving otherwise.
pub(super) async fn serve(supervisor: Arc<Supervisor>, socket: TcpListener, _busy: Busy) {
    let (api, crowd) = (with_grpc_web(Door::new(&supervisor).await), Crowd::new());
    // For HTTP/1, which has no pings.
    let mut incoming = TcpIncoming::from(socket)
        .with_nodelay(Some(true))
        .with_keepalive(Some(KEEP_ALIVE))
        .with_keepalive_interval(Some(KEEP_ALIVE / 3))
        .with_keepalive_retries(Some(3));
    while let Some(Some(accepted)) = supervisor.stopping.run_until_cancelled(incoming.next()).await
    {
        let Ok(socket) = accepted.inspect_err(|error| tracing::warn!(%error, "cannot accept"))
        else {
            sleep(RESPITE).await;
            continue;
        };
        let Ok(peer) = socket.peer_addr() else { continue };
        let guest = Arc::new(crowd.enter(peer.ip()));
        let evicted = guest.evicted.clone();
        let attending =
            Connection { api: api.clone(), supervisor: supervisor.clone(), guest }.attend(socket);
        tokio::spawn(evicted.run_until_cancelled_owned(attending));
    }
}

/// A page of any origin may call: no cookie lets it in, so it needs a token like anyone else.
fn with_grpc_web(door: Door) -> Service {
    let cors = CorsLayer::new()
        .allow_origin(Any)
        .allow_methods([Method::POST])
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers(Any)
        .max_age(Duration::from_secs(3_600));
    let grpc = move |request: Request<Body>| {
        let answer = door.clone().answer_remote(request);
        async move { Ok::<_, Infallible>(answer.await) }
    };
    Service::new(ServiceBuilder::new().layer(cors).layer(GrpcWebLayer::new()).service_fn(grpc))
}

impl Connection {
    async fn attend(self, socket: TcpStream) {
        if self.guest.is_suspect() {
            sleep(PENALTY).await;
        }
        let Some(tls) = self.supervisor.access.station().map(|it| it.tls.clone()) else { return };
        let handshake = TlsAcceptor::from(tls).accept(socket);
        let Ok(Ok(socket)) = timeout(HANDSHAKE, handshake).await else { return };
        let (http, barred) = (http(), self.guest.barred.clone());
        let service = hyper::service::service_fn(move |request: Request<Incoming>| {
            let answer = self.clone().answer(request.map(Body::new));
            async move { Ok::<_, Infallible>(answer.await) }
        });
        let mut serving = pin!(http.serve_connection_with_upgrades(TokioIo::new(socket), service));
        if barred.run_until_cancelled(serving.as_mut()).await.is_none() {
            serving.as_mut().graceful_shutdown();
            let _ = serving.await;
        }
    }

    async fn answer(self, mut request: Request<Body>) -> Response<Body> {
        let Self { api, supervisor, guest } = self;
        let is_rpc = ["/stell.", "/grpc."].iter().any(|it| request.uri().path().starts_with(it));
        if guest.barred.is_cancelled() && !is_rpc {
            return bare(StatusCode::TOO_MANY_REQUESTS);
        } else if guest.barred.is_cancelled() {
            let refusal = Problem::new(Code::Unavailable, "too many failed attempts");
            return Status::from(refusal.hint("connect again, with a good token")).into_http();
        }
        request.extensions_mut().insert(guest.clone());
        // The page dials with the present certificate's pin, and this connection may be older.
        let page = supervisor.access.station().and_then(|station| station.page.clone());
        let Ok(response) = match page {
            _ if is_rpc => api.oneshot(request).await,
            Some(page) => page.oneshot(request).await.map(|it| it.map(Body::new)),
            None => Ok(bare(StatusCode::NOT_FOUND)),
        };
        let status = Status::from_header_map(response.headers());
        if response.status() == StatusCode::UNAUTHORIZED
            || status.is_some_and(|status| status.code() == Code::Unauthenticated)
        {
            guest.note_failure();
        } else if !is_rpc && response.status().is_success() {
            // The page shows nothing to one who has no token.
            guest.welcome();
        }
        response
    }
}

fn http() -> Builder<TokioExecutor> {
    let mut http = Builder::new(TokioExecutor::new());
    http.http1().timer(TokioTimer::new()).max_buf_size(MAX_HEADER_BYTES.into());
    http.http2()
        .timer(TokioTimer::new())
        .max_concurrent_streams(MAX_STREAMS)
        .max_header_list_size(MAX_HEADER_BYTES.into())
        .keep_alive_interval(KEEP_ALIVE)
        .keep_alive_timeout(KEEP_ALIVE);
    http
}

fn bare(status: StatusCode) -> Response<Body> {
    let mut response = Response::default();
    *response.status_mut() = status;
    response
}
