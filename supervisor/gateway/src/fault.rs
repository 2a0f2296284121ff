//! Why one attempt failed: a server's complaint, sorted by what can be done about it.

mod wording;

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::json::Lenient;
use crate::prompt::Extra;

const QUOTA: &[&str] = &[
    "insufficient_quota",
    "credit_balance_exhausted",
    "credit balance is too low",
    "spend_limit",
    "billing_error",
    "perday",
    "limit: 0",
];
const OVERFLOW: &[&str] = &[
    "context_length_exceeded",
    "exceed_context_size",
    "context length",
    "context size",
    "context window",
    "context limit",
    "prompt is too long",
    "range of input length",
    "exceeds the maximum number of tokens",
];
const KEY: &[&str] = &["api_key_invalid", "invalid_api_key", "authentication_error"];
const RATE: &[&str] = &["rate_limit", "resource_exhausted"];
const INVALID: &[&str] = &["invalid_request", "invalid_argument", "invalid_prompt"];
const REASONING: &[&str] =
    &["signature", "thinking", "reasoning", "encrypted", "different conversation"];
const IMAGES: &[&str] = &["image", "multimodal", "vision"];

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Fault {
    pub(crate) cause: Cause,
    /// The server's own, where it had any. They may quote the key.
    pub(crate) words: String,
    status: Option<u16>,
    /// How long the server asked to be left alone.
    pub(crate) delay: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    Unreachable,
    Untrusted,
    /// The limit in this setting ran out.
    Silent(&'static str),
    /// Trouble that may be over soon.
    Passing,
    RateLimited,
    Quota,
    Key,
    Overflow,
    /// A refusal whose words blame something that the request can do without.
    Unwanted(Extra),
    NotFound,
    /// A stream that outgrew its bound.
    Endless,
    /// The same request would fail in the same way.
    Lasting,
}

impl Fault {
    pub(crate) fn new(cause: Cause, words: impl Into<String>) -> Self {
        Self { cause, words: words.into(), status: None, delay: None }
    }

    /// A response whose status is not a success.
    pub(crate) fn of_response(status: u16, headers: &HeaderMap, body: &str) -> Self {
        let header = |name| headers.get(name)?.to_str().ok();
        let mut fault = Self::sort(Some(status), body);
        fault.cause = match (header("x-should-retry"), fault.cause) {
            (Some("false"), Cause::Passing | Cause::RateLimited) => Cause::Lasting,
            (Some("true"), Cause::Lasting) => Cause::Passing,
            (_, cause) => cause,
        };
        if let (300..400, Some(location)) = (status, header("location")) {
            (fault.cause, fault.words) = (Cause::NotFound, format!("moved to {location}"));
        }
        let millis = header("retry-after-ms").and_then(seconds).map(|time| time / 1000);
        let after = header("retry-after").and_then(|text| seconds(text).or_else(|| until(text)));
        Self { delay: millis.or(after).or(fault.delay), ..fault }
    }

    /// A complaint that came after the status 200.
    pub(crate) fn of_stream(body: &str) -> Self {
        Self::sort(None, body)
    }

    fn sort(status: Option<u16>, body: &str) -> Self {
        let json = serde_json::from_str(body).unwrap_or(Value::Null);
        let json = json.get(0).unwrap_or(&json);
        let error = json.get("error").filter(|error| !error.is_null()).unwrap_or(json);
        let code = error["code"].as_u64().and_then(|code| u16::try_from(code).ok());
        let status = status.or(code.filter(|code| (400..600).contains(code)));
        let words = [&error["message"], error, &json["detail"]].into_iter().find_map(Value::as_str);
        // OpenRouter's own message says only that the provider behind it failed.
        let words = format!("{} {}", words.unwrap_or(body), error["metadata"]["raw"].text());
        let delay = error["details"]
            .list()
            .iter()
            .find_map(|detail| seconds(detail["retryDelay"].as_str()?.strip_suffix('s')?));
        Self { cause: cause(status, &body.to_lowercase()), words, status, delay }
    }

    /// Servers quote what they refuse, secrets included.
    pub(crate) fn hiding<'a>(mut self, secrets: impl Iterator<Item = &'a str>) -> Self {
        // A short one is a placeholder, such as "x" or "none", and would match ordinary words.
        for secret in secrets.filter(|secret| secret.len() > 4) {
            self.words = self.words.replace(secret, "[hidden]");
        }
        self
    }
}

/// The status alone does not tell: an empty quota is a 429 too, and a wrong key can be a 400.
fn cause(status: Option<u16>, body: &str) -> Cause {
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| body.contains(phrase));
    match status {
        _ if says(QUOTA) => Cause::Quota,
        Some(402) => Cause::Quota,
        Some(401 | 403) => Cause::Key,
        Some(429) => Cause::RateLimited,
        Some(413) => Cause::Overflow,
        _ if says(OVERFLOW) => Cause::Overflow,
        _ if says(KEY) => Cause::Key,
        Some(404 | 500) if says(&["image input"]) => Cause::Unwanted(Extra::Images),
        Some(404 | 405) => Cause::NotFound,
        Some(400 | 422) if says(REASONING) => Cause::Unwanted(Extra::Reasoning),
        Some(400 | 422) if says(IMAGES) => Cause::Unwanted(Extra::Images),
        Some(408 | 409 | 500 | 502..) => Cause::Passing,
        Some(_) => Cause::Lasting,
        None if says(RATE) => Cause::RateLimited,
        None if says(INVALID) => cause(Some(400), body),
        None => Cause::Passing,
    }
}

fn seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.trim().parse().ok()?).ok()
}

fn until(date: &str) -> Option<Duration> {
    httpdate::parse_http_date(date).ok()?.duration_since(SystemTime::now()).ok()
}
