//! A provider that answers as a test tells it to, for what the scripted model cannot do.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use tokio::net::TcpSocket;

use crate::harness::*;

/// A request, as the server got it.
#[derive(Clone, Debug)]
pub(super) struct Seen {
    pub(super) uri: Uri,
    pub(super) headers: HeaderMap,
    pub(super) body: Value,
}

pub(super) struct Server {
    /// `http://HOST:PORT`.
    pub(super) origin: String,
    seen: Arc<Mutex<Vec<Seen>>>,
    _server: Loopback,
}

impl Server {
    pub(super) fn start(answer: impl Fn(&Seen) -> Response + Send + Sync + 'static) -> Self {
        let seen = Arc::<Mutex<Vec<Seen>>>::default();
        let (record, answer) = (seen.clone(), Arc::new(answer));
        let routes = Router::new().fallback(move |uri, headers, body: String| async move {
            let body = serde_json::from_str(&body).unwrap_or_default();
            let request = Seen { uri, headers, body };
            record.lock().unwrap().push(request.clone());
            answer(&request)
        });
        let server = Loopback::serve(routes);
        Self { origin: server.url(""), seen, _server: server }
    }

    /// Makes it a provider in the user's settings.
    pub(super) fn named(self, world: &World, provider: &str, api: &str) -> Self {
        world.set(&format!("providers.{provider}.api"), api);
        world.set(&format!("providers.{provider}.base_url"), format!("{}/v1", self.origin));
        self
    }

    pub(super) fn requests(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }

    /// The bodies of the requests for a reply.
    pub(super) fn prompts(&self) -> Vec<Value> {
        let bodies = self.requests().into_iter().map(|seen| seen.body);
        bodies.filter(|body| body["stream"] == true).collect()
    }
}

/// Adds a provider that refuses connections. While the socket lives, nobody else can take its port.
pub(super) fn down(world: &World, provider: &str) -> TcpSocket {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}/v1", socket.local_addr().unwrap());
    world.set(&format!("providers.{provider}.api"), "openai-chat");
    world.set(&format!("providers.{provider}.base_url"), url);
    socket
}

pub(super) fn document(json: Value) -> Response {
    json.to_string().into_response()
}

/// It asks for no wait.
pub(super) fn refusal(status: u16, message: &str) -> Response {
    let body = json!({ "error": { "message": message } }).to_string();
    (StatusCode::from_u16(status).unwrap(), [(header::RETRY_AFTER, "0")], body).into_response()
}

pub(super) fn stream(events: impl IntoIterator<Item = Value>) -> Response {
    let events = events.into_iter().map(|event| format!("data: {event}\n\n"));
    events.collect::<String>().into_response()
}

/// An `openai-chat` reply of one piece.
pub(super) fn chat(delta: Value) -> Response {
    stream([json!({ "choices": [{ "delta": delta, "finish_reason": "stop" }] })])
}

pub(super) fn words(text: &str) -> Response {
    chat(json!({ "content": text }))
}
