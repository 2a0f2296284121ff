//! The gateway through its public API, against servers on the loopback interface.

mod catalog;
mod chat;
mod dialects;
mod early_calls;
mod embed;
mod failures;
mod history;
mod keys;
mod network;
mod reasoning;
pub(crate) mod samples;
mod script;
mod serve;
mod server;
mod settings;
mod tools;
mod traffic;

use std::collections::BTreeMap;
use std::sync::Mutex;

use serde_json::Value;
use stell_proto::v1::part::Kind;
use stell_proto::v1::{Image, Message, ModelRequest, Part, Role, ToolCall, ToolResult, ToolSpec};

use self::server::{Answer, Server};
use crate::{Api, Error, Gateway, Progress, Reply, Route};

const KEY: &str = "sk-test-0123456789";

/// The route to `local/m`, given the lines of its provider's table.
fn resolve(table: &str, variables: &[(&str, &str)]) -> Result<Route, Error> {
    resolve_as("local/m", table, variables)
}

fn resolve_as(model: &str, table: &str, variables: &[(&str, &str)]) -> Result<Route, Error> {
    let provider = model.split('/').next().unwrap().to_owned();
    let providers = BTreeMap::from([(provider, toml::from_str(table).unwrap())]);
    let environment = variables.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    Route::resolve(model, &providers, &environment)
}

fn table(api: Api, server: &Server, more: &str) -> String {
    format!("api = {:?}\nbase_url = \"{}/v1\"\n{more}", stell_proto::name_of(api), server.origin())
}

/// A gateway, a server with its answers, and a route from one to the other.
struct Bench {
    gateway: Gateway,
    server: Server,
    route: Route,
    progress: Mutex<Vec<Progress>>,
}

impl Bench {
    async fn new(api: Api, settings: &str, answers: impl IntoIterator<Item = Answer>) -> Self {
        let server = Server::start(answers).await;
        let table = table(api, &server, &format!("api_key_env = 'LOCAL_KEY'\n{settings}"));
        let route = resolve(&table, &[("LOCAL_KEY", KEY)]).unwrap();
        Self { gateway: Gateway::new(), server, route, progress: Mutex::default() }
    }

    /// One whose server gives its API's sample reply to everything.
    async fn sample(api: Api, settings: &str) -> Self {
        Self::new(api, settings, [samples::answer(api)]).await
    }

    async fn ask(&self, request: &ModelRequest) -> Result<Reply, Error> {
        self.ask_along(std::slice::from_ref(&self.route), request).await
    }

    async fn ask_along(&self, routes: &[Route], request: &ModelRequest) -> Result<Reply, Error> {
        let watcher = |progress| self.progress.lock().unwrap().push(progress);
        self.gateway.generate(routes, request, &watcher).await
    }

    /// The body that the server gets for a request.
    async fn sent(&self, request: &ModelRequest) -> Value {
        self.ask(request).await.unwrap();
        self.server.requests().pop().unwrap().body
    }

    fn waits(&self) -> Vec<(String, Option<std::time::Duration>)> {
        let progress = self.progress.lock().unwrap();
        let waits = progress.iter().filter_map(|progress| match progress {
            Progress::Waiting { reason, delay } => Some((reason.clone(), *delay)),
            _ => None,
        });
        waits.collect()
    }
}

fn hello() -> ModelRequest {
    request([user([text("Hello")])])
}

fn request(messages: impl IntoIterator<Item = Message>) -> ModelRequest {
    let schema = r#"{"type":"object","properties":{"path":{"type":"string"}}}"#;
    let (system, messages) = ("Be brief.".to_owned(), messages.into_iter().collect());
    ModelRequest { system, messages, tools: vec![tool("read", schema)], max_output_tokens: 0 }
}

/// The request of the next step: the reply, and a result for each of its calls.
fn extended(mut request: ModelRequest, reply: &Reply) -> ModelRequest {
    let results = calls(reply).into_iter().map(|call| result(&call.id, "done"));
    request.messages.extend([assistant(reply.parts.clone()), user(results)]);
    request
}

fn calls(reply: &Reply) -> Vec<&ToolCall> {
    reply.parts.iter().filter_map(Part::as_call).collect()
}

fn tool(name: &str, schema: &str) -> ToolSpec {
    ToolSpec { name: name.into(), description: "A tool.".into(), schema: schema.into() }
}

fn user(parts: impl IntoIterator<Item = Part>) -> Message {
    Message { role: Role::User.into(), parts: parts.into_iter().collect() }
}

fn assistant(parts: impl IntoIterator<Item = Part>) -> Message {
    Message { role: Role::Assistant.into(), parts: parts.into_iter().collect() }
}

fn text(text: &str) -> Part {
    Kind::Text(text.into()).into()
}

fn call(id: &str, arguments: &str) -> Part {
    Kind::Call(ToolCall { id: id.into(), tool: "read".into(), arguments: arguments.into() }).into()
}

fn result(id: &str, output: &str) -> Part {
    let (call_id, output) = (id.into(), output.into());
    Kind::Result(ToolResult { call_id, tool: "read".into(), output, ..Default::default() }).into()
}

/// Its bytes are `UE5H` in base64.
fn picture() -> Image {
    Image { media_type: "image/png".into(), data: b"PNG".into(), blob: String::new() }
}

#[track_caller]
fn assert_holds(whole: impl ToString, part: &str) {
    let whole = whole.to_string();
    assert!(whole.contains(part), "{part:?} is not in: {whole}");
}
