//! An `openai-chat` server for what a fixed script cannot show. It has a window, counts a token for
//! every four bytes, and lets a function decide each stream.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::Body;
use axum::extract::DefaultBodyLimit;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use futures::{StreamExt, stream};

use crate::harness::*;

/// A window that no test fills.
pub(crate) const ROOMY: (usize, bool) = (1_000_000, false);

pub(crate) struct Puppet {
    heard: Arc<Mutex<Vec<Heard>>>,
    _server: Loopback,
}

#[derive(Clone)]
pub(crate) struct Heard {
    pub(crate) body: String,
    /// How many requests with tools were answered before it.
    pub(crate) step: usize,
    /// It offers no tools.
    pub(crate) is_aside: bool,
    pub(crate) is_too_long: bool,
}

impl Heard {
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }
}

/// A piece of a stream.
pub(crate) enum Beat {
    Text(String),
    Call(&'static str, Value),
    /// Sends nothing more until this holds.
    Until(Box<dyn FnMut() -> bool + Send>),
    Finish(&'static str),
    /// The status 400 in place of the stream.
    Reject,
}

pub(crate) fn words(text: impl Into<String>) -> Vec<Beat> {
    vec![Beat::Text(text.into()), Beat::Finish("stop")]
}

pub(crate) fn command(line: impl Into<String>) -> Vec<Beat> {
    vec![Beat::Call("run_shell", json!({ "command": line.into() })), Beat::Finish("tool_calls")]
}

impl Puppet {
    /// Becomes the world's provider. It tells its window in its list of models only if `is_frank`.
    pub(crate) fn start(
        world: &World,
        (window, is_frank): (usize, bool),
        play: impl Fn(&Heard) -> Vec<Beat> + Send + Sync + 'static,
    ) -> Self {
        let (heard, play) = (Arc::<Mutex<Vec<Heard>>>::default(), Arc::new(play));
        let log = heard.clone();
        let complete = async move |body: String| {
            let mut log = log.lock().unwrap();
            let step = log
                .last()
                .map_or(0, |last| last.step + usize::from(!last.is_aside && !last.is_too_long));
            let (is_aside, is_too_long) = (!body.contains(r#""tools":"#), body.len() / 4 > window);
            let request = Heard { body, step, is_aside, is_too_long };
            let response = if is_too_long { overflow() } else { respond(&request, play(&request)) };
            log.push(request);
            response
        };
        let models =
            json!({ "data": [{ "id": "model", "context_length": is_frank.then_some(window) }] });
        let routes = Router::new()
            .route("/v1/chat/completions", post(complete))
            .route("/v1/models", get(models.to_string()))
            .layer(DefaultBodyLimit::disable());
        let server = Loopback::serve(routes);
        world.set("providers.scripted.base_url", server.url("/v1"));
        Self { heard, _server: server }
    }

    pub(crate) fn heard(&self) -> Vec<Heard> {
        self.heard.lock().unwrap().clone()
    }
}

fn overflow() -> Response {
    let error = json!({ "error": { "code": "context_length_exceeded", "message": "too long" } });
    (StatusCode::BAD_REQUEST, error.to_string()).into_response()
}

fn respond(request: &Heard, beats: Vec<Beat>) -> Response {
    if let [Beat::Reject] = beats[..] {
        let error = json!({ "error": { "message": "rejected" } });
        return (StatusCode::BAD_REQUEST, error.to_string()).into_response();
    }
    let (step, usage) =
        (request.step, json!({ "prompt_tokens": request.body.len() / 4, "completion_tokens": 20 }));
    let frames = stream::iter(beats.into_iter().enumerate()).then(move |(index, beat)| {
        let usage = usage.clone();
        async move {
            let chunk = match beat {
                Beat::Text(text) => json!({ "choices": [{ "delta": { "content": text } }] }),
                Beat::Call(name, arguments) => {
                    let function = json!({ "name": name, "arguments": arguments.to_string() });
                    let call = json!({ "index": index, "id": format!("call_{step}_{index}"), "function": function });
                    json!({ "choices": [{ "delta": { "tool_calls": [call] } }] })
                }
                Beat::Until(holds) => {
                    tokio::task::spawn_blocking(|| wait_until("the stream's cue", holds)).await.unwrap();
                    json!({ "choices": [] })
                }
                Beat::Reject => panic!("a stream has begun"),
                Beat::Finish(reason) => json!({ "choices": [{ "delta": {}, "finish_reason": reason }], "usage": usage }),
            };
            Ok::<_, Infallible>(format!("data: {chunk}\n\n"))
        }
    });
    ([(header::CONTENT_TYPE, "text/event-stream")], Body::from_stream(frames)).into_response()
}
