//! A request that is fit to be sent, and what is left of it after a redirect.

use std::time::Duration;

use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, StatusCode, Url};

use crate::{Endpoint, Error, page};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_TIMEOUT: Duration = Duration::from_secs(300);
const MAX_HOST_BYTES: usize = 254;
const METHODS: [&str; 7] = ["GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE"];

/// With `Host`, a shared front end could be told to serve a site that was never admitted. The
/// others speak of the connection, which is not the model's.
const RESERVED_HEADERS: [HeaderName; 7] = [
    header::HOST,
    header::CONNECTION,
    header::CONTENT_LENGTH,
    header::PROXY_AUTHORIZATION,
    header::TE,
    header::TRANSFER_ENCODING,
    header::UPGRADE,
];

/// An HTTP request to an `http` or `https` URL.
#[derive(Clone, Debug)]
pub struct Request {
    pub(crate) method: Method,
    pub(crate) url: Url,
    pub(crate) endpoint: Endpoint,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Option<String>,
    /// For all hops together, without the wait for a user's answer.
    pub(crate) timeout: Duration,
}

impl Request {
    pub fn new(method: &str, url: &str) -> Result<Self, Error> {
        let known = METHODS.into_iter().find(|known| known.eq_ignore_ascii_case(method));
        let method = known.and_then(|method| method.parse().ok()).ok_or_else(|| {
            Error::Invalid(format!("the method must be one of {}", METHODS.join(", ")))
        })?;
        let (url, endpoint) = Url::parse(url).ok().and_then(located).ok_or_else(|| {
            let url = page::line(url, 200);
            Error::Invalid(format!("`{url}` is not a whole http:// or https:// URL"))
        })?;
        let headers = HeaderMap::new();
        Ok(Self { method, url, endpoint, headers, body: None, timeout: DEFAULT_TIMEOUT })
    }

    pub fn header(mut self, name: &str, value: &str) -> Result<Self, Error> {
        let wrong = |why| Error::Invalid(format!("the header `{}` {why}", page::line(name, 80)));
        let name = HeaderName::try_from(name).map_err(|_| wrong("has no valid name"))?;
        if RESERVED_HEADERS.contains(&name) {
            return Err(wrong("is set for you; leave it out"));
        }
        let mut value =
            HeaderValue::try_from(value.trim()).map_err(|_| wrong("must be one line of text"))?;
        value.set_sensitive(true);
        self.headers.append(name, value);
        Ok(self)
    }

    #[must_use]
    pub fn body(self, body: String) -> Self {
        Self { body: Some(body), ..self }
    }

    /// What is no positive number is ignored.
    #[must_use]
    pub fn timeout(self, seconds: f64) -> Self {
        let given = (seconds > 0.0).then(|| seconds.min(MAX_TIMEOUT.as_secs_f64()));
        Self { timeout: given.map_or(self.timeout, Duration::from_secs_f64), ..self }
    }

    pub fn method(&self) -> &str {
        self.method.as_str()
    }

    pub fn endpoint(&self) -> &Endpoint {
        &self.endpoint
    }

    /// Whether its method is one that changes nothing.
    pub fn is_safe(&self) -> bool {
        self.method.is_safe()
    }

    /// The URL without a login, cut to fit in `bytes`.
    pub fn shown_url(&self, bytes: usize) -> String {
        let mut url = self.url.clone();
        // Only a URL without a host refuses these.
        _ = (url.set_username(""), url.set_password(None));
        page::line(url.as_str(), bytes)
    }

    /// The next request, unless the reply is no redirect or one that must not be followed.
    ///
    /// Another origin gets a bare, safe request or none: any header may be a credential, and it
    /// was one host that the body and the method were approved for.
    pub(crate) fn redirected(&self, status: StatusCode, reply: &HeaderMap) -> Option<Self> {
        let becomes_get = match status.as_u16() {
            301 | 302 => self.method == Method::POST,
            303 => self.method != Method::HEAD,
            307 | 308 => false,
            _ => return None,
        };
        let location = String::from_utf8_lossy(reply.get(header::LOCATION)?.as_bytes());
        let (url, endpoint) = located(self.url.join(&location).ok()?)?;
        let mut next = Self { url, endpoint, ..self.clone() };
        if becomes_get {
            (next.method, next.body) = (Method::GET, None);
            next.headers.remove(header::CONTENT_TYPE);
        }
        if next.endpoint == self.endpoint {
            return Some(next);
        }
        next.headers.clear();
        (next.is_safe() && next.body.is_none()).then_some(next)
    }
}

fn located(url: Url) -> Option<(Url, Endpoint)> {
    let endpoint = Endpoint::of(&url).filter(|endpoint| endpoint.host.len() <= MAX_HOST_BYTES)?;
    Some((url, endpoint))
}
