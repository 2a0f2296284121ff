//! `stell web`: serves the page, and the public API in the forms that a browser speaks.
//!
//! `routes` is the table that maps HTTP to RPCs, and `openapi` describes it. Every request passes
//! `guard` first. Nothing is kept between requests: each makes its own connection to the
//! supervisor, which starts one if need be, so a browser that reads slowly holds up only itself.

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

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;
use axum::routing::get;
use axum::serve::ListenerExt;
use axum::{Router, middleware};
use serde_json::json;
use stell_connection::Connector;
use stell_proto::v1::Caller;
use stell_proto::{Problem, VERSION};
use tokio::net::TcpListener;
use tonic::Code;

use crate::guard::Guard;
use crate::refusal::{Refusal, json_response};

/// What every request works with.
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
    guard: Arc<Guard>,
    adapter: Arc<Adapter>,
}

impl Server {
    /// Listens on loopback. With no `port` that is the default, or any if the default is busy.
    pub async fn bind(
        connector: Connector,
        caller: Caller,
        port: Option<u16>,
    ) -> Result<Self, Problem> {
        let (listener, port) = listener::listen(connector.home(), port).await?;
        let (guard, adapter) = (Guard::new(port).into(), Adapter { connector, caller }.into());
        Ok(Self { listener, guard, adapter })
    }

    /// The address that lets a browser in for as long as this server runs.
    pub fn address(&self) -> String {
        self.guard.address()
    }

    /// An address that works once, for a browser's command line, which other processes can read.
    pub fn single_use_address(&self) -> String {
        self.guard.single_use_address()
    }

    /// Serves until the process ends.
    pub async fn run(self) -> Result<(), Problem> {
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
        let app = Router::new()
            .nest("/api", api.with_state(self.adapter))
            .fallback_service(get(page::serve))
            .layer(middleware::from_fn_with_state(self.guard, guard::check));
        // Keys and deltas are small, and must not wait for one another.
        let listener = self.listener.tap_io(|socket| drop(socket.set_nodelay(true)));
        axum::serve(listener, app).await.map_err(Problem::failed)
    }
}

const SEE_ROUTES: &str = "/api/openapi.json lists the routes";

async fn introduce(State(adapter): State<Arc<Adapter>>) -> Response {
    let (directory, home) = (&adapter.caller.directory, adapter.connector.home().path());
    // As the supervisor spells it.
    let home = home.canonicalize().unwrap_or_else(|_| home.to_owned());
    let client =
        json!({"version": VERSION, "directory": directory, "home": home.to_string_lossy()});
    json_response(client.to_string())
}
