//! A stand-in for the service behind a server, so that it can be tried with no key, and changes
//! nothing that is real. The agent writes its script, and stell plays that on loopback.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::to_bytes;
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use serde_json::Value;
use stell_mcp::Url;
use stell_package::Grants;
use stell_proto::Problem;
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use crate::lock;
use crate::setup::Variables;
use crate::words::shorten;

pub(super) const FILE: &str = "forge/stand-in.json";
/// In a variable's value, it stands for the stand-in's address.
const ADDRESS: &str = "${STAND_IN}";
const MAX_BODY_BYTES: usize = 1 << 20;
const MAX_STRAYS: usize = 10;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Script {
    /// Made-up values, in place of the user's.
    pub(super) variables: Variables,
    pub(super) routes: Vec<Route>,
}

/// What a request must have, and the answer to it.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Route {
    method: Option<String>,
    path: String,
    query: BTreeMap<String, String>,
    headers: BTreeMap<String, String>,
    body_contains: Vec<String>,
    status: Option<u16>,
    response: Value,
}

/// It serves until it is dropped.
#[derive(Debug)]
pub(super) struct StandIn {
    port: u16,
    stage: Arc<Stage>,
    _server: AbortOnDropHandle<()>,
}

#[derive(Debug)]
struct Stage {
    routes: Vec<Route>,
    seen: Mutex<Seen>,
}

#[derive(Debug, Default)]
struct Seen {
    has_answered: bool,
    /// The first requests that no route was for.
    strays: Vec<String>,
}

impl Script {
    pub(super) fn parse(bytes: &[u8]) -> Result<Self, Problem> {
        serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))
            .map_err(|error| Problem::invalid(format!("{FILE}: {error}")))
    }
}

impl Route {
    fn fits(&self, head: &Parts, body: &str) -> bool {
        let Ok(url) = Url::parse(&format!("http://stand-in{}", head.uri)) else { return false };
        let is_in_query = |(name, value): (&String, &String)| {
            url.query_pairs().any(|pair| pair.0 == name.as_str() && pair.1 == value.as_str())
        };
        let is_in_head = |(name, value): (&String, &String)| {
            head.headers.get(name.as_str()).is_some_and(|it| it.as_bytes() == value.as_bytes())
        };
        self.method.as_deref().unwrap_or("GET").eq_ignore_ascii_case(head.method.as_str())
            && self.path == head.uri.path()
            && self.query.iter().all(is_in_query)
            && self.headers.iter().all(is_in_head)
            && self.body_contains.iter().all(|part| body.contains(part.as_str()))
    }

    fn answer(&self) -> Response {
        let status = self.status.map_or(Ok(StatusCode::OK), StatusCode::from_u16);
        let status = status.unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        match &self.response {
            Value::Null => status.into_response(),
            Value::String(text) => (status, text.clone()).into_response(),
            json => (status, [(header::CONTENT_TYPE, "application/json")], json.to_string())
                .into_response(),
        }
    }
}

impl StandIn {
    pub(super) async fn open(routes: Vec<Route>) -> Result<Self, Problem> {
        let failed = |error: std::io::Error| Problem::failed(format!("no stand-in: {error}"));
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map_err(failed)?;
        let port = listener.local_addr().map_err(failed)?.port();
        let stage = Arc::new(Stage { routes, seen: Mutex::default() });
        let router: Router = Router::new().fallback(play).with_state(stage.clone());
        let server = tokio::spawn(async move { drop(axum::serve(listener, router).await) });
        Ok(Self { port, stage, _server: AbortOnDropHandle::new(server) })
    }

    /// For clients that go through the proxy, and for those that do not.
    pub(super) fn grants(&self) -> Grants {
        let hosts = vec![format!("127.0.0.1:{}", self.port)];
        Grants { hosts, ports: vec![self.port], ..Grants::default() }
    }

    /// Puts its address where the variables ask for that.
    pub(super) fn introduce(&self, variables: &mut Variables) {
        let address = format!("http://127.0.0.1:{}", self.port);
        variables.values_mut().for_each(|value| *value = value.replace(ADDRESS, &address));
    }

    pub(super) fn faults(&self) -> Vec<String> {
        let Seen { has_answered, strays } = &*lock(&self.stage.seen);
        if !has_answered && strays.is_empty() {
            return vec![format!(
                "The stand-in got no request. Read the service's address from a variable, and set \
                 that to {ADDRESS} in {FILE}."
            )];
        }
        strays.iter().map(|request| format!("No route of {FILE} fits {request}")).collect()
    }
}

async fn play(State(stage): State<Arc<Stage>>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let body = to_bytes(body, MAX_BODY_BYTES).await.unwrap_or_default();
    let body = String::from_utf8_lossy(&body);
    let mut seen = lock(&stage.seen);
    if let Some(route) = stage.routes.iter().find(|route| route.fits(&head, &body)) {
        seen.has_answered = true;
        return route.answer();
    } else if seen.strays.len() < MAX_STRAYS {
        let request = format!("{} {} {body}", head.method, head.uri);
        seen.strays.push(shorten(request.trim_end(), 300));
    }
    (StatusCode::NOT_IMPLEMENTED, "The stand-in has no route for this request.").into_response()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_route_fits_only_a_request_that_has_all_that_it_names() {
        let script = br#"{"routes": [{"method": "post", "path": "/pets", "query": {"q": "a b"},
            "headers": {"X-Key": "k"}, "body_contains": ["Rex"]}]}"#;
        let route = Script::parse(script).unwrap().routes.remove(0);
        let fits = |[method, uri, key, body]: [&str; 4]| {
            let request = axum::http::Request::builder().method(method).uri(uri);
            route.fits(&request.header("x-key", key).body(()).unwrap().into_parts().0, body)
        };

        let right = ["POST", "/pets?n=1&q=a+b", "k", "name=Rex"];
        assert!(fits(right));
        for (place, wrong) in [(0, "GET"), (1, "/pets/1?q=a+b"), (1, "/pets"), (2, "j"), (3, "")] {
            let mut request = right;
            request[place] = wrong;
            assert!(!fits(request), "{request:?}");
        }
    }
}
