//! One request and its response, within the limits on silence.

use std::error::Error as _;
use std::pin::pin;
use std::time::Duration;
use std::{io, iter};

use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, Response, Url};
use serde_json::Value;
use tokio::time::timeout;

use super::stream::Stream;
use crate::dialect::Flow;
use crate::fault::{Cause, Fault};
use crate::key::Key;
use crate::prompt::Prompt;
use crate::reply::{Draft, Watcher};
use crate::route::Server;
use crate::{Error, Gateway, Progress, Route, json};

/// A local model may read a long prompt for minutes before it says anything.
const FIRST_BYTE_TIMEOUT_S: u32 = 600;
const IDLE_TIMEOUT_S: u32 = 300;
const SILENCE_SHOWN_AFTER: Duration = Duration::from_secs(10);
/// For a body that is not a model's reply, and so has no reason to be slow.
const BODY_TIMEOUT: Duration = Duration::from_secs(15);
const MAX_COMPLAINT: usize = 64 << 10;
const MAX_DOCUMENT: usize = 16 << 20;

/// A client and a key, ready for one route.
pub(crate) struct Exchange<'a> {
    gateway: &'a Gateway,
    route: &'a Route,
    server: &'a Server,
    watcher: Watcher<'a>,
    client: Client,
    key: Option<Key>,
    headers: HeaderMap,
}

/// How long a server may say nothing, and the setting that changes it.
#[derive(Clone, Copy)]
struct Limit {
    seconds: u32,
    setting: &'static str,
}

impl<'a> Exchange<'a> {
    pub(crate) async fn prepare(
        gateway: &'a Gateway,
        route: &'a Route,
        server: &'a Server,
        watcher: Watcher<'a>,
    ) -> Result<Self, Error> {
        let key = gateway.keys.get(route).await?;
        let own = server.dialect.headers(key.as_ref().map(Key::reveal));
        let own = own.iter().map(|(name, value)| (*name, value));
        let users = route.settings.headers.iter().flatten().map(|(name, value)| (&**name, value));
        let mut headers = HeaderMap::new();
        for (name, value) in own.chain(users) {
            let (Ok(name), Ok(mut value)) =
                (HeaderName::try_from(name), HeaderValue::try_from(value))
            else {
                let provider = route.provider();
                let message =
                    format!("the {name} header of provider {provider:?} is not one line of text");
                return Err(Error::settings(message).with_hint(route.key.remedy(provider)));
            };
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        let client = gateway.clients.get(&server.network).await?;
        Ok(Self { gateway, route, server, watcher, client, key, headers })
    }

    pub(crate) async fn generate(&self, prompt: &Prompt<'a>) -> Result<Draft<'a>, Fault> {
        self.stream(prompt).await.map_err(|fault| self.censor(fault))
    }

    /// Gets a JSON document, with a POST if there is a body.
    pub(crate) async fn fetch(&self, url: Url, body: Option<&Value>) -> Result<Value, Fault> {
        let fetch = async {
            let bytes =
                read_up_to(self.send(url, body.map(Value::to_string)).await?, MAX_DOCUMENT).await?;
            serde_json::from_slice(&bytes).map_err(|error| {
                Fault::new(Cause::NotFound, format!("its answer is not JSON: {error}"))
            })
        };
        let late = |_| Err(Fault::new(Cause::Passing, "it did not answer in time"));
        timeout(BODY_TIMEOUT, fetch).await.unwrap_or_else(late).map_err(|fault| self.censor(fault))
    }

    async fn stream(&self, prompt: &Prompt<'a>) -> Result<Draft<'a>, Fault> {
        let (settings, dialect) = (&self.route.settings, self.server.dialect);
        let seconds = settings.first_byte_timeout_s.unwrap_or(FIRST_BYTE_TIMEOUT_S);
        let first = Limit { seconds, setting: "first_byte_timeout_s" };
        let seconds = settings.idle_timeout_s.unwrap_or(IDLE_TIMEOUT_S);
        let idle = Limit { seconds, setting: "idle_timeout_s" };

        let url = dialect.url(&self.server.base_url, self.route.model());
        let body = self.body(prompt);
        // Headers are no sign of life: many servers send them before the model has started.
        let opening = async {
            let mut response = self.send(url, Some(body)).await?;
            let chunk = response.chunk().await?;
            Ok::<_, Fault>((response, chunk))
        };
        let (mut response, mut chunk) = self.within(first, opening).await?;

        let mut stream = Stream::new(dialect, Draft::new(prompt.request, self.watcher));
        while let Some(bytes) = chunk {
            if stream.feed(&bytes)? == Flow::End {
                // A connection is reused only once its body has been read to the end.
                tokio::spawn(timeout(BODY_TIMEOUT, read_up_to(response, MAX_COMPLAINT)));
                break;
            }
            chunk = match self.within(idle, async { Ok(response.chunk().await?) }).await {
                Err(_) if stream.has_stopped() => None,
                next => next?,
            };
        }
        stream.finish()
    }

    fn body(&self, prompt: &Prompt<'_>) -> String {
        let body = self.server.dialect.body(self.route, &self.server.base_url, prompt);
        json::overlay(body, self.route.settings.extra_body.as_ref())
    }

    async fn send(&self, url: Url, body: Option<String>) -> Result<Response, Fault> {
        let request = match body {
            Some(body) => self.client.post(url).header(CONTENT_TYPE, "application/json").body(body),
            None => self.client.get(url),
        };
        let response = request.headers(self.headers.clone()).send().await.map_err(Fault::from);
        let response = response.inspect_err(|fault| {
            if fault.cause == Cause::Untrusted {
                self.gateway.clients.forget(&self.server.network);
            }
        })?;
        if response.status().is_success() {
            return Ok(response);
        }
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let body = timeout(BODY_TIMEOUT, read_up_to(response, MAX_COMPLAINT)).await;
        let body = body.ok().and_then(Result::ok).unwrap_or_default();
        Err(Fault::of_response(status, &headers, &String::from_utf8_lossy(&body)))
    }

    /// Waits for `work`, tells the user when that takes long, and gives up at the limit.
    async fn within<T>(
        &self,
        Limit { seconds, setting }: Limit,
        work: impl Future<Output = Result<T, Fault>>,
    ) -> Result<T, Fault> {
        let limit = Duration::from_secs(seconds.into());
        let unremarked = SILENCE_SHOWN_AFTER.min(limit / 2);
        let mut work = pin!(work);
        if let Ok(outcome) = timeout(unremarked, &mut work).await {
            return outcome;
        }
        let reason = format!("{} is silent; waiting up to {seconds} s", self.route.name());
        (self.watcher)(Progress::Waiting { reason, delay: None });
        timeout(limit - unremarked, work).await.unwrap_or_else(|_| {
            Err(Fault::new(Cause::Silent(setting), format!("nothing came for {seconds} s")))
        })
    }

    fn censor(&self, fault: Fault) -> Fault {
        let headers = self.route.settings.headers.iter().flat_map(|headers| headers.values());
        // A server quotes a token without the scheme before it.
        let tokens = headers.filter_map(|value| value.split(' ').next_back());
        fault.hiding(self.key.iter().map(Key::reveal).chain(tokens))
    }
}

async fn read_up_to(mut response: Response, limit: usize) -> Result<Vec<u8>, Fault> {
    let mut body = Vec::new();
    while body.len() < limit
        && let Some(chunk) = response.chunk().await?
    {
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

impl From<reqwest::Error> for Fault {
    fn from(error: reqwest::Error) -> Self {
        // The outer errors say only that a request failed. The innermost says why.
        let root =
            iter::successors(error.source(), |&error| error.source()).last().unwrap_or(&error);
        let words = match root.downcast_ref::<io::Error>() {
            _ if error.is_timeout() => "timed out".to_owned(),
            Some(error) if error.kind() == io::ErrorKind::ConnectionRefused => {
                error.kind().to_string()
            }
            _ => root.to_string(),
        };
        if !error.is_connect() {
            Self::new(Cause::Passing, format!("the connection broke: {words}"))
        } else if words.contains("certificate") {
            Self::new(Cause::Untrusted, words)
        } else {
            Self::new(Cause::Unreachable, words)
        }
    }
}
