//! Who is let in, and what a browser may do with what it gets.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, CACHE_CONTROL, COOKIE, HOST, ORIGIN, SET_COOKIE};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, Uri};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use stell_proto::Problem;
use subtle::ConstantTimeEq;
use tonic::Code;

use crate::input::query;
use crate::refusal::Refusal;

const LOOPBACK: [&str; 3] = ["127.0.0.1", "localhost", "[::1]"];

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

struct Secret(String);

impl Secret {
    fn new() -> Self {
        Self(hex::encode(rand::random::<[u8; 32]>()))
    }

    fn is(&self, given: &str) -> bool {
        self.0.as_bytes().ct_eq(given.as_bytes()).into()
    }
}

impl std::fmt::Debug for Secret {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Secret")
    }
}

/// Its secrets are new at each start, and none is the supervisor's token.
#[derive(Debug)]
pub(crate) struct Guard {
    port: u16,
    token: Secret,
    single_use: Secret,
    is_used: AtomicBool,
    cookie: Secret,
}

pub(crate) async fn check(
    State(guard): State<Arc<Guard>>,
    request: Request,
    next: Next,
) -> Response {
    let mut response = match guard.intercept(&request) {
        Some(response) => response,
        None => next.run(request).await,
    };
    let headers = response.headers_mut();
    headers.entry(CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    for (name, value) in ON_EVERY_RESPONSE {
        headers.insert(name, HeaderValue::from_static(value));
    }
    response
}

impl Guard {
    pub(crate) fn new(port: u16) -> Self {
        let [token, single_use, cookie] = [(); 3].map(|()| Secret::new());
        Self { port, token, single_use, is_used: AtomicBool::new(false), cookie }
    }

    pub(crate) fn address(&self) -> String {
        self.address_with(&self.token)
    }

    pub(crate) fn single_use_address(&self) -> String {
        self.address_with(&self.single_use)
    }

    fn address_with(&self, secret: &Secret) -> String {
        format!("http://127.0.0.1:{}/?token={}", self.port, secret.0)
    }

    /// The answer to a request that goes no further.
    fn intercept(&self, request: &Request) -> Option<Response> {
        let (headers, path) = (request.headers(), request.uri().path());
        let is_api = path.starts_with("/api/");
        if let Err(reason) = check_source(headers, is_api) {
            return Some(Refusal(Problem::new(Code::PermissionDenied, reason)).into_response());
        }
        let is_known = self.knows(headers);
        let token = query(request.uri()).find(|(name, _)| name == "token");
        match token.filter(|_| !is_api && request.method() == Method::GET) {
            Some((_, token)) if self.accepts(&token) || is_known => {
                Some(self.welcome(request.uri()))
            }
            _ if is_known => None,
            _ => {
                let problem =
                    Problem::new(Code::Unauthenticated, "this request has no valid token")
                        .hint("open the address that `stell web` printed");
                Some(match is_api {
                    true => Refusal(problem).into_response(),
                    false => (StatusCode::UNAUTHORIZED, problem.to_string()).into_response(),
                })
            }
        }
    }

    fn accepts(&self, token: &str) -> bool {
        self.token.is(token)
            || (self.single_use.is(token) && !self.is_used.swap(true, Ordering::SeqCst))
    }

    fn knows(&self, headers: &HeaderMap) -> bool {
        // The cookies of other local servers come along, and need not be ASCII.
        let lines = headers.get_all(COOKIE).into_iter();
        let cookies = lines.flat_map(|line| line.as_bytes().split(|&byte| byte == b';'));
        let mut cookies = cookies.filter_map(|pair| str::from_utf8(pair).ok()?.split_once('='));
        let bearer =
            text(headers, AUTHORIZATION.as_str()).and_then(|it| it.strip_prefix("Bearer "));
        cookies.any(|(_, value)| self.cookie.is(value))
            || bearer.is_some_and(|token| self.token.is(token))
    }

    /// Sets the cookie, and takes the token out of the address bar.
    fn welcome(&self, uri: &Uri) -> Response {
        // Cookies ignore ports, so the name keeps two servers from replacing each other's.
        let cookie =
            format!("stell-{}={}; HttpOnly; SameSite=Strict; Path=/", self.port, self.cookie.0);
        // After two slashes a browser would read the name of a host.
        let path = uri.path().trim_start_matches(['/', '\\']);
        let rest = query(uri).filter(|(name, _)| name != "token");
        let rest = form_urlencoded::Serializer::new(String::new()).extend_pairs(rest).finish();
        let address = format!("/{path}{}{rest}", if rest.is_empty() { "" } else { "?" });
        ([(SET_COOKIE, cookie)], Redirect::to(&address)).into_response()
    }
}

/// The port in `Host` is free, since a tunnel may change it.
fn check_source(headers: &HeaderMap, is_api: bool) -> Result<(), &'static str> {
    let host = text(headers, HOST.as_str()).unwrap_or_default();
    let is_loopback = |it: Authority| LOOPBACK.contains(&it.host()) && !host.contains('@');
    if !host.parse().is_ok_and(is_loopback) {
        return Err("the Host of a request must be 127.0.0.1 or localhost");
    }
    // A page on another local port gets the cookie sent for it, and its images have no `Origin`.
    let is_embedded = matches!(text(headers, "sec-fetch-site"), Some("same-site" | "cross-site"));
    let own = format!("http://{host}");
    if headers.get_all(ORIGIN).iter().any(|origin| *origin != own) || (is_api && is_embedded) {
        return Err("the request comes from a page of another Origin");
    }
    Ok(())
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}
