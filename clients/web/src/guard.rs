//! Who is let in, and what a browser may do with what it gets.

mod loopback;
mod mounted;

use std::borrow::Cow;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, CACHE_CONTROL, COOKIE, HOST, ORIGIN, SET_COOKIE};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, Uri};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use stell_proto::Problem;
use tonic::Code;

pub(crate) use self::loopback::Loopback;
use crate::Adapter;
use crate::input::query;
use crate::refusal::Refusal;

/// Inline styles are for xterm.js, which sizes and colours its cells with them.
const CONTENT_POLICY: &str = "default-src 'none'; script-src 'self'; \
    style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; font-src 'self'; \
    connect-src 'self'; manifest-src 'self'; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'";

const ON_EVERY_RESPONSE: [(&str, &str); 5] = [
    ("content-security-policy", CONTENT_POLICY),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
];

/// What differs between the page on loopback and the page over TLS.
pub(crate) trait Keeper: Send + Sync {
    fn scheme(&self) -> &'static str;
    /// `host` has no port, since a tunnel may change that.
    fn check_host(&self, host: &str) -> Result<(), &'static str>;
    fn admit(&self, given: &Credentials<'_>) -> Result<Admission, Problem>;
}

pub(crate) struct Credentials<'a> {
    /// The token in the address of a view.
    in_address: Option<Cow<'a, str>>,
    bearer: Option<&'a str>,
    cookies: Vec<(&'a str, &'a str)>,
}

pub(crate) enum Admission {
    /// The token in the address is exchanged for this `Set-Cookie`.
    Cookie(String),
    Through(Arc<Adapter>),
}

pub(crate) async fn check(
    State(keeper): State<Arc<dyn Keeper>>,
    mut request: Request,
    next: Next,
) -> Response {
    let is_api = request.uri().path().starts_with("/api/");
    let admission = check_source(&*keeper, &request, is_api)
        .map_err(|reason| Problem::new(Code::PermissionDenied, reason))
        .and_then(|()| keeper.admit(&Credentials::of(&request, is_api)));
    let mut response = match admission {
        Ok(Admission::Cookie(cookie)) => welcome(cookie, request.uri()),
        Ok(Admission::Through(adapter)) => {
            request.extensions_mut().insert(adapter);
            next.run(request).await
        }
        Err(problem) if problem.code == Code::Unauthenticated && !is_api => {
            (StatusCode::UNAUTHORIZED, problem.to_string()).into_response()
        }
        Err(problem) => Refusal(problem).into_response(),
    };
    let headers = response.headers_mut();
    headers.entry(CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    for (name, value) in ON_EVERY_RESPONSE {
        headers.insert(name, HeaderValue::from_static(value));
    }
    response
}

impl<'a> Credentials<'a> {
    fn of(request: &'a Request, is_api: bool) -> Self {
        let headers = request.headers();
        let token = query(request.uri()).find(|(name, _)| name == "token").map(|(_, token)| token);
        // The cookies of other servers on this host come along, and need not be ASCII.
        let lines = headers.get_all(COOKIE).into_iter();
        let pairs = lines.flat_map(|line| line.as_bytes().split(|&byte| byte == b';'));
        let cookies = pairs.filter_map(|pair| str::from_utf8(pair).ok()?.trim().split_once('='));
        Self {
            in_address: token.filter(|_| !is_api && request.method() == Method::GET),
            bearer: text(headers, AUTHORIZATION.as_str()).and_then(|it| it.strip_prefix("Bearer ")),
            cookies: cookies.collect(),
        }
    }
}

/// Sets the cookie, and takes the token out of the address bar.
fn welcome(cookie: String, uri: &Uri) -> Response {
    // After two slashes a browser would read the name of a host.
    let path = uri.path().trim_start_matches(['/', '\\']);
    let rest = query(uri).filter(|(name, _)| name != "token");
    let rest = form_urlencoded::Serializer::new(String::new()).extend_pairs(rest).finish();
    let address = format!("/{path}{}{rest}", if rest.is_empty() { "" } else { "?" });
    ([(SET_COOKIE, cookie)], Redirect::to(&address)).into_response()
}

fn check_source(keeper: &dyn Keeper, request: &Request, is_api: bool) -> Result<(), &'static str> {
    let headers = request.headers();
    // HTTP/2 has it in the address.
    let in_address = request.uri().authority().map(Authority::as_str);
    let host = text(headers, HOST.as_str()).or(in_address).unwrap_or_default();
    let authority = host.parse::<Authority>().ok().filter(|_| !host.contains('@'));
    keeper.check_host(authority.as_ref().map_or("", Authority::host))?;
    // A page on another port gets the cookie sent for it, and its images have no `Origin`.
    let is_embedded = matches!(text(headers, "sec-fetch-site"), Some("same-site" | "cross-site"));
    let own = format!("{}://{host}", keeper.scheme());
    if headers.get_all(ORIGIN).iter().any(|origin| *origin != own) || (is_api && is_embedded) {
        return Err("the request comes from a page of another Origin");
    }
    Ok(())
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}
