//! The local gateway, between a caller and a provider that are both on the loopback interface.

mod failures;
mod replies;
mod requests;

use std::sync::Arc;

use futures::future::BoxFuture;
use serde_json::json;
use stell_proto::Problem;
use stell_proto::v1::{GatewayServed, Model};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::watch;
use tokio::task::JoinHandle;

use super::*;
use crate::{Host, Listener};

const CHAT: &str = "/v1/chat/completions";
const RESPONSES: &str = "/v1/responses";
const MESSAGES: &str = "/v1/messages";
const PATHS: [&str; 3] = [CHAT, RESPONSES, MESSAGES];

/// A gateway, and the one server of its providers.
struct Local {
    upstream: Server,
    port: u16,
    token: String,
    host: Arc<Owner>,
    task: JoinHandle<()>,
}

struct Owner {
    gateway: Gateway,
    /// A model is followed by all that come after it here.
    routes: Vec<Route>,
    served: watch::Sender<Vec<GatewayServed>>,
}

impl Host for Owner {
    fn gateway(&self) -> &Gateway {
        &self.gateway
    }

    fn routes(&self, model: &str) -> Result<Vec<Route>, Problem> {
        let first = self.routes.iter().position(|route| route.name() == model);
        Ok(self.routes[first.ok_or_else(|| Problem::invalid("there is no such provider"))?..]
            .to_vec())
    }

    fn models(&self) -> BoxFuture<'_, Result<Vec<Model>, Problem>> {
        let model = |route: &Route| Model { name: route.name().into(), ..Default::default() };
        Box::pin(std::future::ready(Ok(self.routes.iter().map(model).collect())))
    }

    fn account(&self, served: GatewayServed) {
        self.served.send_modify(|all| all.push(served));
    }
}

/// What a caller gets.
#[derive(Debug)]
struct Heard {
    status: u16,
    head: String,
    body: String,
}

impl Local {
    /// With the one model `local/m`.
    async fn new(api: Api, settings: &str, answers: impl IntoIterator<Item = Answer>) -> Self {
        Self::with_models(&[("local/m", api)], settings, answers).await
    }

    async fn sample(api: Api) -> Self {
        Self::new(api, "", [samples::answer(api)]).await
    }

    async fn with_models(
        models: &[(&str, Api)],
        settings: &str,
        answers: impl IntoIterator<Item = Answer>,
    ) -> Self {
        let upstream = Server::start(answers).await;
        let route = |&(name, api): &(&str, Api)| {
            let table = table(api, &upstream, &format!("api_key_env = 'LOCAL_KEY'\n{settings}"));
            resolve_as(name, &table, &[("LOCAL_KEY", KEY)]).unwrap()
        };
        let routes = models.iter().map(route).collect();
        let host = Arc::new(Owner { gateway: Gateway::new(), routes, served: Default::default() });
        let listener = Listener::bind(Some(0), None).await.unwrap();
        let (port, token) = (listener.port(), listener.token().to_owned());
        Self { upstream, port, token, task: tokio::spawn(listener.serve(host.clone())), host }
    }

    /// HTTP/1.0 by hand: any header can be sent, and no body is chunked.
    async fn send(&self, line: &str, headers: &str, body: &str) -> TcpStream {
        let mut socket = TcpStream::connect(("127.0.0.1", self.port)).await.unwrap();
        socket
            .write_all(format!("{line} HTTP/1.0\r\n{headers}\r\n{body}").as_bytes())
            .await
            .unwrap();
        socket
    }

    async fn begin(&self, path: &str, body: &Value) -> TcpStream {
        let body = body.to_string();
        let headers = format!("{}content-length: {}\r\n", self.headers(), body.len());
        self.send(&format!("POST {path}"), &headers, &body).await
    }

    fn headers(&self) -> String {
        format!("host: localhost\r\nauthorization: Bearer {}\r\n", self.token)
    }

    /// Posts a greeting in the path's format, with these fields laid over it.
    async fn ask(&self, path: &str, fields: Value) -> Heard {
        Heard::on(self.begin(path, &greeting(path, fields)).await).await
    }

    /// The body that the provider gets for it.
    async fn sent(&self, path: &str, fields: Value) -> Value {
        self.ask(path, fields).await.json(200);
        self.upstream.requests().pop().unwrap().body
    }

    /// Waits until this many requests are accounted for.
    async fn served(&self, count: usize) -> Vec<GatewayServed> {
        let mut served = self.host.served.subscribe();
        served.wait_for(|all| all.len() >= count).await.unwrap().clone()
    }
}

impl Drop for Local {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl Heard {
    async fn on(mut socket: TcpStream) -> Self {
        let mut whole = String::new();
        socket.read_to_string(&mut whole).await.unwrap();
        let (head, body) = whole.split_once("\r\n\r\n").unwrap();
        Self { status: head[9..12].parse().unwrap(), head: head.into(), body: body.into() }
    }

    #[track_caller]
    fn json(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{self:#?}");
        serde_json::from_str(&self.body).unwrap()
    }

    #[track_caller]
    fn events(&self) -> Vec<Value> {
        assert_holds(&self.head, "text/event-stream");
        let data = self.body.lines().filter_map(|line| line.strip_prefix("data: "));
        data.filter_map(|data| serde_json::from_str(data).ok()).collect()
    }
}

fn greeting(path: &str, fields: Value) -> Value {
    let history = if path == RESPONSES { "input" } else { "messages" };
    let mut body = json!({ "model": "local/m", history: [{ "role": "user", "content": "Hello" }] });
    if path == MESSAGES {
        body["max_tokens"] = 500.into();
    }
    body.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    body
}
