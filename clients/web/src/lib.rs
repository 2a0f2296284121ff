//! Serves the page, and the public API in the forms that a browser speaks: on loopback for
//! `stell web`, or on a supervisor's TLS port.
//!
//! `routes` is the table that maps HTTP to RPCs, and `openapi` describes it. Every request passes
//! `guard` first. Nothing is kept between requests: each connects to the supervisor, which starts a
//! local one if need be, so a browser that reads slowly holds up only itself.

mod call;
mod descriptors;
mod events;
mod guard;
mod input;
mod listener;
mod openapi;
mod page;
mod refusal;
mod routes;
mod sse;
mod terminal;

use std::sync::Arc;

use axum::http::StatusCode;
use axum::response::Response;
use axum::routing::get;
use axum::serve::ListenerExt;
use axum::{Extension, Router, middleware};
use serde_json::json;
use stell_connection::Connector;
use stell_proto::v1::Caller;
use stell_proto::{Mount, Problem, VERSION};
use tokio::net::TcpListener;
use tonic::Code;

use crate::guard::{Keeper, Loopback};
use crate::refusal::{Refusal, json_response};

/// What a request works with, once the guard has let it in.
#[derive(Debug)]
struct Adapter {
    connector: Connector,
    /// Its directory is the default, and the page may name another.
    caller: Caller,
}

/// A server that has its port.
#[derive(Debug)]
pub struct Server {
    listener: TcpListener,
    keeper: Arc<Loopback>,
}

impl Server {
    /// Listens on loopback. With no `port` that is the default, or any if the default is busy.
    pub async fn bind(
        connector: Connector,
        caller: Caller,
        port: Option<u16>,
    ) -> Result<Self, Problem> {
        let (listener, port) = listener::listen(connector.home(), port).await?;
        Ok(Self { listener, keeper: Loopback::new(port, Adapter { connector, caller }).into() })
    }

    /// The address that lets a browser in for as long as this server runs.
    pub fn address(&self) -> String {
        self.keeper.address()
    }

    /// An address that works once, for a browser's command line, which other processes can read.
    pub fn single_use_address(&self) -> String {
        self.keeper.single_use_address()
    }

    /// Serves until the process ends.
    pub async fn run(self) -> Result<(), Problem> {
        // Keys and deltas are small, and must not wait for one another.
        let listener = self.listener.tap_io(|socket| drop(socket.set_nodelay(true)));
        axum::serve(listener, router(self.keeper)).await.map_err(Problem::failed)
    }
}

/// Answers what comes to a supervisor's TLS port and is not for its API.
pub fn mount(mount: Mount) -> Router {
    router(Arc::new(mount))
}

fn router(keeper: Arc<dyn Keeper>) -> Router {
    let unknown = |message| Refusal(Problem::new(Code::NotFound, message).hint(SEE_ROUTES));
    let api = routes::ROUTES
        .iter()
        .fold(Router::new(), |router, route| router.route(route.path, call::handler(route)))
        .route("/sessions/{session}/events", get(events::serve))
        .route("/client", get(introduce))
        .route("/openapi.json", get(async || json_response(openapi::document().to_string())))
        .fallback(async move || unknown("there is no such route"))
        .method_not_allowed_fallback(async move || {
            (StatusCode::METHOD_NOT_ALLOWED, unknown("the route has no such method"))
        });
    Router::new()
        .nest("/api", api)
        .fallback_service(get(page::serve))
        .layer(middleware::from_fn_with_state(keeper, guard::check))
}

const SEE_ROUTES: &str = "/api/openapi.json lists the routes";

async fn introduce(Extension(adapter): Extension<Arc<Adapter>>) -> Result<Response, Refusal> {
    let Adapter { connector, caller } = &*adapter;
    let remote = connector.remote().is_some();
    let (directory, home) = if remote {
        let connection = connector.connect().await?;
        (connection.locate(caller.clone()).directory, connection.status().stell_home.clone())
    } else {
        // As the supervisor spells it.
        let home = connector.home().path();
        let home = home.canonicalize().unwrap_or_else(|_| home.to_owned());
        (caller.directory.clone(), home.to_string_lossy().into_owned())
    };
    let client =
        json!({"version": VERSION, "directory": directory, "home": home, "remote": remote});
    Ok(json_response(client.to_string()))
}
