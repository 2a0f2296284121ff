//! A scripted `openai-chat` server on loopback.
//!
//! It keeps no place of its own. The first user message picks the script, and the number of replies
//! in the history picks the line, so a request that is repeated after a crash gets the same reply.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::Router;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use serde_json::{Value, json};

use super::{Loopback, Reply, Request, say};

/// What each reply claims to have used, input and output together.
pub(crate) const TOKENS_PER_REPLY: u64 = 100;

/// The server. A history that a provider would refuse, or a request that no script foresees, gets
/// the status 400 and fails the test when its world is dropped.
pub(crate) struct Model {
    /// The `base_url` of the provider.
    pub(crate) url: String,
    stage: Shared,
    _server: Loopback,
}

#[derive(Clone, Default)]
struct Shared(Arc<Mutex<Stage>>);

#[derive(Default)]
struct Stage {
    scripts: BTreeMap<String, Script>,
    /// Each with the marker of the script that it was answered from.
    requests: Vec<(String, Request)>,
    complaints: Vec<String>,
}

enum Script {
    Lines(Vec<Reply>),
    Improvised(Box<dyn Fn(&Request) -> Reply + Send>),
}

impl Model {
    pub(super) fn start() -> Self {
        let stage = Shared::default();
        let routes = Router::new()
            .route("/v1/chat/completions", post(complete))
            .layer(DefaultBodyLimit::disable())
            .with_state(stage.clone());
        let server = Loopback::serve(routes);
        Self { url: server.url("/v1"), stage, _server: server }
    }

    /// Sets, or replaces, the replies for agents whose first message holds `marker`. Of several
    /// markers that fit, the longest counts.
    ///
    /// Later turns of a session go on in the same script. If it ends with calls, "Done." is added.
    pub(crate) fn script(&self, marker: &str, replies: impl IntoIterator<Item = Reply>) {
        let mut replies = Vec::from_iter(replies);
        if replies.last().is_none_or(|last| !last.calls.is_empty()) {
            replies.push(say("Done."));
        }
        self.stage.lock().scripts.insert(marker.into(), Script::Lines(replies));
    }

    /// In place of a script, for an agent whose steps depend on a race or on a crash.
    pub(crate) fn improvise(
        &self,
        marker: &str,
        play: impl Fn(&Request) -> Reply + Send + 'static,
    ) {
        self.stage.lock().scripts.insert(marker.into(), Script::Improvised(Box::new(play)));
    }

    /// The requests that were answered from a script, oldest first.
    pub(crate) fn requests(&self, marker: &str) -> Vec<Request> {
        let stage = self.stage.lock();
        let requests = stage.requests.iter().filter(|(script, _)| script == marker);
        requests.map(|(_, request)| request.clone()).collect()
    }

    /// The results of the calls at `step` of a script, counted from 0, as last sent to the model.
    #[track_caller]
    pub(crate) fn results(&self, marker: &str, step: usize) -> Vec<String> {
        let results = self.requests(marker).iter().rev().find_map(|request| request.results(step));
        results
            .unwrap_or_else(|| panic!("the model never heard how step {step} of {marker:?} went"))
    }

    /// [`Self::results`] as one text.
    #[track_caller]
    pub(crate) fn told(&self, marker: &str, step: usize) -> String {
        self.results(marker, step).join("\n")
    }

    pub(super) fn complaints(&self) -> Vec<String> {
        self.stage.lock().complaints.clone()
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Stage> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Stage {
    /// Records a request, and gives its number and its reply.
    fn cue(&mut self, request: &Request) -> Result<(usize, Reply), String> {
        request.check()?;
        let prompt = request.texts("user").into_iter().next().unwrap_or_default();
        let fitting = self.scripts.iter_mut().filter(|(marker, _)| prompt.contains(*marker));
        let (marker, script) =
            fitting.max_by_key(|(marker, _)| marker.len()).ok_or("no script fits the prompt")?;
        self.requests.push((marker.clone(), request.clone()));
        let line = match script {
            Script::Lines(lines) => {
                lines.get_mut(request.step()).ok_or("the script has run out")?
            }
            Script::Improvised(play) => return Ok((self.requests.len(), play(request))),
        };
        let reply = line.clone();
        if let Some((_, left)) = &mut line.failures {
            *left = left.saturating_sub(1);
        }
        Ok((self.requests.len(), reply))
    }
}

async fn complete(State(stage): State<Shared>, headers: HeaderMap, body: String) -> Response {
    let authorization = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
    let request = Request {
        key: authorization.and_then(|value| value.strip_prefix("Bearer ")).map(String::from),
        body: serde_json::from_str(&body).unwrap_or_default(),
    };
    let cue = stage.lock().cue(&request);
    let (number, reply) = match cue {
        Ok(cue) => cue,
        Err(why) => {
            stage.lock().complaints.push(format!("{why}: {:#}", request.body["messages"]));
            return refusal(400, &why);
        }
    };
    if let Some(gate) = &reply.gate {
        gate.pass().await;
    }
    match reply.failures {
        Some((status, 1..)) => refusal(status, "a scripted failure"),
        _ => {
            ([(header::CONTENT_TYPE, "text/event-stream")], stream(number, &reply)).into_response()
        }
    }
}

fn refusal(status: u16, message: &str) -> Response {
    let headers = [(header::CONTENT_TYPE, "application/json"), (header::RETRY_AFTER, "0")];
    let body = json!({ "error": { "message": message } }).to_string();
    (StatusCode::from_u16(status).unwrap(), headers, body).into_response()
}

/// The reply as server-sent events: word by word, call by call, and then the usage.
fn stream(number: usize, reply: &Reply) -> String {
    let words = reply.text.split_inclusive(' ').map(|word| json!({ "content": word }));
    let calls = reply.calls.iter().enumerate().map(|(index, (tool, arguments))| {
        json!({ "tool_calls": [{
            "index": index,
            "id": format!("call_{number}_{index}"),
            "type": "function",
            "function": { "name": tool, "arguments": arguments },
        }] })
    });
    let chunk = |delta: Value, finish: Option<&str>| {
        let choice = json!({ "index": 0, "delta": delta, "finish_reason": finish });
        json!({ "choices": [choice] })
    };
    let finish = if reply.calls.is_empty() { "stop" } else { "tool_calls" };
    let usage = json!({ "prompt_tokens": TOKENS_PER_REPLY - 10, "completion_tokens": 10 });
    let end = [chunk(json!({}), Some(finish)), json!({ "choices": [], "usage": usage })];
    let chunks = words.chain(calls).map(|delta| chunk(delta, None)).chain(end);
    chunks.map(|chunk| format!("data: {chunk}\n\n")).chain(["data: [DONE]\n\n".into()]).collect()
}
