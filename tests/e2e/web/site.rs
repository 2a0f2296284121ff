//! A web server on loopback that answers as it is told, and remembers what it was asked.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::request::Parts;
use axum::http::{HeaderName, StatusCode, header};

use crate::harness::Loopback;

type Answer = (StatusCode, [(HeaderName, String); 1], String);

pub(super) struct Site {
    port: u16,
    answers: Arc<Mutex<BTreeMap<String, Answer>>>,
    visits: Arc<Mutex<Vec<String>>>,
    _server: Loopback,
}

impl Site {
    pub(super) fn start() -> Self {
        let answers = Arc::<Mutex<BTreeMap<String, Answer>>>::default();
        let visits = Arc::<Mutex<Vec<String>>>::default();
        let (known, noted) = (answers.clone(), visits.clone());
        let routes = Router::new().fallback(async move |request: Parts, body: String| {
            let Parts { method, uri, headers, .. } = request;
            noted.lock().unwrap().push(format!("{method} {uri}\n{headers:?}\n{body}"));
            let answer = known.lock().unwrap().get(uri.path()).cloned();
            answer.ok_or((StatusCode::NOT_FOUND, "no such page"))
        });
        let server = Loopback::serve(routes);
        Self { port: server.address.port(), answers, visits, _server: server }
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
