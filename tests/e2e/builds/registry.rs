//! A server of static files on loopback, which is all that a package registry needs to be.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::{fs, mem};

use axum::Router;
use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};

use crate::harness::{Loopback, World};

/// Archives go under `files/PACKAGE/`, and everything else is the index.
pub(super) struct Registry {
    /// `127.0.0.1:PORT`.
    pub(super) host: String,
    pub(super) folder: PathBuf,
    requests: Arc<Mutex<Vec<String>>>,
    _server: Loopback,
}

impl Registry {
    pub(super) fn start(world: &World) -> Self {
        let (folder, requests) = (world.root().join("registry"), Arc::<Mutex<Vec<_>>>::default());
        let (served, seen) = (folder.clone(), requests.clone());
        let routes = Router::new().fallback(move |uri: Uri| async move {
            let path = uri.path().trim_matches('/');
            seen.lock().unwrap().push(path.to_owned());
            respond(path, fs::read(served.join(path)).ok())
        });
        let server = Loopback::serve(routes);
        Self { host: server.address.to_string(), folder, requests, _server: server }
    }

    /// The paths asked for since the last look.
    pub(super) fn take_requests(&self) -> Vec<String> {
        mem::take(&mut self.requests.lock().unwrap())
    }

    /// The packages whose archives were asked for since the last look.
    pub(super) fn take_downloads(&self) -> Vec<String> {
        let package = |path: &String| Some(path.strip_prefix("files/")?.split_once('/')?.0.into());
        self.take_requests().iter().filter_map(package).collect()
    }
}

fn respond(path: &str, body: Option<Vec<u8>>) -> Response {
    let Some(body) = body else { return StatusCode::NOT_FOUND.into_response() };
    // As the public registries do: an archive never changes, and the index may.
    let (kind, caching) = match path.split('/').next() {
        Some("files") => ("application/octet-stream", "max-age=365000000, immutable, public"),
        Some("simple") => ("text/html", "max-age=0"),
        _ => ("application/json", "max-age=0"),
    };
    let headers = [(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, caching)];
    // Cargo keeps no index entry that lacks a version.
    ([(header::ETAG, format!("\"{}\"", body.len()))], headers, body).into_response()
}
