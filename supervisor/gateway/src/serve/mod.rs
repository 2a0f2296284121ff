//! The local gateway: other programs' requests, in three formats, answered from any provider.
//!
//! A request passes `access` and `endpoints`. Its format's module reads it into an `order`, which
//! belongs to no format, and `relay` sends that as an agent's request would be sent. The `speaker`
//! cuts the reply into pieces, and the format's voice puts them into words.

mod access;
mod chat;
mod endpoints;
mod envelope;
mod idle;
mod messages;
mod models;
mod order;
mod refusal;
mod relay;
mod responses;
mod speaker;

use std::convert::Infallible;
use std::fmt;
use std::io::ErrorKind;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use stell_proto::Problem;
use stell_proto::v1::{GatewayServed, Model};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

use self::access::Token;
use crate::{Api, Gateway, Route};

const DEFAULT_PORT: u16 = 7840;
/// Further ones wait in the listener's queue.
const MAX_CONNECTIONS: usize = 256;
/// How long a connection may hold its place without sending a request.
const IDLE_TIMEOUT: Duration = Duration::from_secs(60);
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// Whose providers are served, and who keeps the accounts.
pub trait Host: Send + Sync {
    fn gateway(&self) -> &Gateway;

    /// The model that a caller means by this name, and then those that stand in for it.
    fn routes(&self, model: &str) -> Result<Vec<Route>, Problem>;

    fn models(&self) -> BoxFuture<'_, Result<Vec<Model>, Problem>>;

    /// A request has ended. This must not block.
    fn account(&self, served: GatewayServed);
}

/// A local gateway that has its port and its token.
pub struct Listener {
    socket: TcpListener,
    port: u16,
    token: Token,
}

/// The API in which a caller speaks.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Chat,
    Responses,
    Messages,
}

impl Listener {
    /// Listens on loopback. With no `port` that is the default, or any if the default is busy. With
    /// no `token` there is a fresh one.
    pub async fn bind(port: Option<u16>, token: Option<String>) -> Result<Self, Problem> {
        let token = token.map_or_else(|| Ok(Token::fresh()), Token::given)?;
        let wanted = port.unwrap_or(DEFAULT_PORT);
        let cannot_listen = |error: std::io::Error| {
            Problem::failed(format!("cannot listen on 127.0.0.1:{wanted}: {error}"))
                .hint("give another --port, or none to have a free one picked")
        };
        let socket = match TcpListener::bind((Ipv4Addr::LOCALHOST, wanted)).await {
            Err(error) if port.is_none() && error.kind() == ErrorKind::AddrInUse => {
                TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await
            }
            bound => bound,
        };
        let socket = socket.map_err(cannot_listen)?;
        let port = socket.local_addr().map_err(cannot_listen)?.port();
        Ok(Self { socket, port, token })
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    pub fn token(&self) -> &str {
        self.token.reveal()
    }

    /// Serves until the future is dropped, which ends its connections and their requests too.
    pub async fn serve(self, host: Arc<dyn Host>) {
        let mut connections = JoinSet::new();
        loop {
            tokio::select! {
                Some(_) = connections.join_next() => {}
                accepted = self.socket.accept(), if connections.len() < MAX_CONNECTIONS => {
                    match accepted {
                        Ok((stream, _)) => {
                            connections.spawn(attend(stream, self.token.clone(), host.clone()));
                        }
                        // Running out of descriptors passes, but trying again at once would spin.
                        Err(_) => tokio::time::sleep(ACCEPT_PAUSE).await,
                    }
                }
            }
        }
    }
}

/// When the caller hangs up, hyper drops the request that is under way, and that cancels it upstream.
async fn attend(stream: TcpStream, token: Token, host: Arc<dyn Host>) {
    // Events are small, and must not wait for the acknowledgement of the one before.
    let _ = stream.set_nodelay(true);
    let service = service_fn(move |request| {
        endpoints::answer(request, token.clone(), host.clone()).map(Ok::<_, Infallible>).boxed()
    });
    let _ = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(IDLE_TIMEOUT)
        .serve_connection(TokioIo::new(stream), service)
        .await;
}

impl fmt::Debug for Listener {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Listener").field("port", &self.port).finish_non_exhaustive()
    }
}

impl Format {
    fn api(self) -> Api {
        match self {
            Self::Chat => Api::OpenAiChat,
            Self::Responses => Api::OpenAiResponses,
            Self::Messages => Api::Anthropic,
        }
    }
}
