//! A web server on loopback that answers as it is told, and remembers what it was asked.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::request::Parts;
use axum::http::{HeaderName, StatusCode, header};
use tokio::net::TcpListener;
use tokio::runtime::{self, Runtime};

type Answer = (StatusCode, [(HeaderName, String); 1], String);

pub(super) struct Site {
    port: u16,
    answers: Arc<Mutex<BTreeMap<String, Answer>>>,
    visits: Arc<Mutex<Vec<String>>>,
    _runtime: Runtime,
}

impl Site {
    pub(super) fn start() -> Self {
        let runtime =
            runtime::Builder::new_multi_thread().worker_threads(1).enable_io().build().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let port = listener.local_addr().unwrap().port();
        let site =
            Self { port, answers: Arc::default(), visits: Arc::default(), _runtime: runtime };
        let (answers, visits) = (site.answers.clone(), site.visits.clone());
        let routes = Router::new().fallback(async move |request: Parts, body: String| {
            let Parts { method, uri, headers, .. } = request;
            visits.lock().unwrap().push(format!("{method} {uri}\n{headers:?}\n{body}"));
            let answer = answers.lock().unwrap().get(uri.path()).cloned();
            answer.ok_or((StatusCode::NOT_FOUND, "no such page"))
        });
        site._runtime.spawn(axum::serve(listener, routes).into_future());
        site
    }

    pub(super) fn address(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    pub(super) fn name(&self) -> String {
        format!("localhost:{}", self.port)
    }

    pub(super) fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address())
    }

    pub(super) fn url_by_name(&self, path: &str) -> String {
        format!("http://{}{path}", self.name())
    }

    pub(super) fn serve(&self, path: &str, status: u16, media_type: &str, body: impl ToString) {
        self.answer(path, status, (header::CONTENT_TYPE, media_type.into()), body.to_string());
    }

    pub(super) fn redirect(&self, path: &str, status: u16, to: impl Into<String>) {
        self.answer(path, status, (header::LOCATION, to.into()), String::new());
    }

    fn answer(&self, path: &str, status: u16, header: (HeaderName, String), body: String) {
        let answer = (StatusCode::from_u16(status).unwrap(), [header], body);
        self.answers.lock().unwrap().insert(path.into(), answer);
    }

    /// Each as three lines: the method and target, the headers, and the body.
    pub(super) fn visits(&self) -> Vec<String> {
        self.visits.lock().unwrap().clone()
    }
}
