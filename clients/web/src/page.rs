//! The files of the built page.

use std::borrow::Cow;
use std::path::Path;
use std::{env, fs};

use axum::http::header::CONTENT_TYPE;
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use rust_embed::Embed;

const INDEX: &str = "index.html";
/// Holds the scripts and styles, and no view.
const ASSETS: &str = "static/";

/// A release build holds these. A debug build reads them from the source tree as they are asked for.
#[derive(Embed)]
#[folder = "page/dist"]
#[allow_missing = true]
struct Dist;

/// A path that names no file is one of the page's own views.
pub(crate) async fn serve(uri: Uri) -> Response {
    let path = uri.path().trim_start_matches('/');
    let names = [Some(path), (!path.starts_with(ASSETS)).then_some(INDEX)];
    let Some((name, bytes)) = names.into_iter().flatten().find_map(|it| Some((it, read(it)?)))
    else {
        return (StatusCode::NOT_FOUND, "the page has no such file").into_response();
    };
    let media_type = mime_guess::from_path(name).first_raw().unwrap_or("application/octet-stream");
    ([(CONTENT_TYPE, media_type)], bytes).into_response()
}

fn read(name: &str) -> Option<Cow<'static, [u8]>> {
    if name.split(['/', '\\']).any(|part| matches!(part, "" | "..")) {
        return None;
    }
    match env::var_os("STELL_WEB_PAGE").filter(|_| cfg!(debug_assertions)) {
        Some(folder) => fs::read(Path::new(&folder).join(name)).ok().map(Cow::Owned),
        None => Dist::get(name).map(|file| file.data),
    }
}
