//! The files of the built page.

use std::io::Read;
use std::path::Path;
use std::{env, fs};

use axum::http::header::{ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_TYPE};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use flate2::bufread::GzDecoder;

const INDEX: &str = "index.html";
/// Holds the scripts and styles, and no view.
const ASSETS: &str = "static/";

/// Each file's name, and its content in gzip. `build.rs` writes it.
static PACKED: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/page.rs"));

/// A path that names no file is one of the page's own views.
pub(crate) async fn serve(uri: Uri, headers: HeaderMap) -> Response {
    let path = uri.path().trim_start_matches('/');
    let names = [Some(path), (!path.starts_with(ASSETS)).then_some(INDEX)];
    // So that a change to the page shows without a new executable.
    let folder = env::var_os("STELL_WEB_PAGE").filter(|_| cfg!(debug_assertions));
    let found = names.into_iter().flatten().find_map(|name| {
        let body = match &folder {
            Some(folder) => on_disk(folder.as_ref(), name),
            None => packed(name, &headers),
        }?;
        let media_type = mime_guess::from_path(name).first_raw();
        Some(([(CONTENT_TYPE, media_type.unwrap_or("application/octet-stream"))], body))
    });
    found.ok_or((StatusCode::NOT_FOUND, "the page has no such file")).into_response()
}

fn packed(name: &str, headers: &HeaderMap) -> Option<Response> {
    let &(_, gzip) = PACKED.iter().find(|(known, _)| *known == name)?;
    let accepted = headers.get(ACCEPT_ENCODING).and_then(|it| it.to_str().ok());
    if accepted.is_some_and(|list| list.split(',').any(|coding| coding.trim() == "gzip")) {
        return Some(([(CONTENT_ENCODING, "gzip")], gzip).into_response());
    }
    let mut bytes = Vec::new();
    GzDecoder::new(gzip).read_to_end(&mut bytes).ok()?;
    Some(bytes.into_response())
}

fn on_disk(folder: &Path, name: &str) -> Option<Response> {
    if name.split(['/', '\\']).any(|part| matches!(part, "" | "..")) {
        return None;
    }
    fs::read(folder.join(name)).ok().map(IntoResponse::into_response)
}

#[cfg(test)]
mod tests {
    use axum::body::to_bytes;
    use axum::http::HeaderValue;

    use super::*;

    #[tokio::test]
    async fn a_packed_file_is_unpacked_for_a_client_that_takes_no_gzip() {
        let ask = |accepted| {
            let headers = [(ACCEPT_ENCODING, HeaderValue::from_static(accepted))];
            packed("static/index.js", &HeaderMap::from_iter(headers)).unwrap()
        };
        assert_eq!(ask("br, gzip").headers()[CONTENT_ENCODING], "gzip");

        let plain = ask("identity");
        assert!(!plain.headers().contains_key(CONTENT_ENCODING));
        let bytes = to_bytes(plain.into_body(), usize::MAX).await.unwrap();
        assert!(*bytes == *include_bytes!("../page/dist/static/index.js"));
    }
}
