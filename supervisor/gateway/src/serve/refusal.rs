//! Why a caller gets no reply, in its own format: a status, a body, and whether to try again.

use std::time::Duration;

use hyper::StatusCode;
use hyper::header::{HeaderValue, RETRY_AFTER, WWW_AUTHENTICATE};
use serde_json::{Value, json};

use super::Format;
use super::endpoints::{Response, json_response};
use crate::fault::Cause;
use crate::wire::Misfit;
use crate::{Error, ErrorKind};

pub(super) struct Refusal {
    reason: Reason,
    message: String,
    /// The field that is at fault.
    param: Option<String>,
    delay: Option<Duration>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reason {
    Invalid,
    Overflow,
    TooLarge,
    Token,
    Foreign,
    NoRoute,
    NoModel,
    RateLimited,
    Quota,
    /// Only stell's user can mend it. A refused key is not a 401, which would blame the token.
    Setup,
    Failed,
    Silent,
}

impl Refusal {
    pub(super) fn new(reason: Reason, message: impl ToString) -> Self {
        Self { reason, message: message.to_string(), param: None, delay: None }
    }

    pub(super) fn invalid(message: impl ToString) -> Self {
        Self::new(Reason::Invalid, message)
    }

    pub(super) fn of_field(field: &str, words: impl std::fmt::Display) -> Self {
        Self { param: Some(field.to_owned()), ..Self::invalid(format!("{field}: {words}")) }
    }

    pub(super) fn response(&self, format: Format) -> Response {
        let mut response = json_response(self.body(format).to_string());
        *response.status_mut() = self.status(format);
        let headers = response.headers_mut();
        // Both SDKs obey this before the status.
        let may_pass = matches!(self.reason, Reason::RateLimited | Reason::Failed | Reason::Silent);
        let verdict = HeaderValue::from_static(if may_pass { "true" } else { "false" });
        headers.insert("x-should-retry", verdict);
        if let Some(delay) = self.delay.filter(|_| may_pass) {
            let millis = u64::try_from(delay.as_millis()).unwrap_or(u64::MAX);
            headers.insert(RETRY_AFTER, millis.div_ceil(1000).into());
            headers.insert("retry-after-ms", millis.into());
        }
        if self.reason == Reason::Token {
            headers.insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }

    pub(super) fn body(&self, format: Format) -> Value {
        let Self { reason, message, param, .. } = self;
        if format == Format::Messages {
            // Callers tell an overflow from other mistakes by these words.
            let opening = if *reason == Reason::Overflow { "prompt is too long: " } else { "" };
            let message = format!("{opening}{message}");
            let mut error = json!({ "type": reason.at_anthropic(), "message": message });
            // The SDK's tool runner asks for a stored thread, and on this code goes on without one.
            if param.as_deref() == Some("thread") {
                error["details"] = json!({ "error_code": "thread_unsupported_request" });
            }
            json!({ "type": "error", "error": error })
        } else {
            let (kind, code) = reason.at_openai();
            json!({ "error": { "message": message, "type": kind, "param": param, "code": code } })
        }
    }

    fn status(&self, format: Format) -> StatusCode {
        match self.reason {
            Reason::Invalid | Reason::Overflow => StatusCode::BAD_REQUEST,
            Reason::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Reason::Token => StatusCode::UNAUTHORIZED,
            Reason::Foreign => StatusCode::FORBIDDEN,
            Reason::NoRoute | Reason::NoModel => StatusCode::NOT_FOUND,
            Reason::Quota if format == Format::Messages => StatusCode::PAYMENT_REQUIRED,
            Reason::Quota | Reason::RateLimited => StatusCode::TOO_MANY_REQUESTS,
            Reason::Setup | Reason::Failed => StatusCode::BAD_GATEWAY,
            Reason::Silent => StatusCode::GATEWAY_TIMEOUT,
        }
    }
}

impl Reason {
    /// The type and the code.
    fn at_openai(self) -> (&'static str, &'static str) {
        const INVALID: &str = "invalid_request_error";
        match self {
            Self::Invalid => (INVALID, "invalid_value"),
            Self::Overflow => (INVALID, "context_length_exceeded"),
            Self::TooLarge => (INVALID, "request_too_large"),
            Self::Token => (INVALID, "invalid_api_key"),
            Self::Foreign => (INVALID, "forbidden"),
            Self::NoRoute => (INVALID, "unknown_url"),
            Self::NoModel => (INVALID, "model_not_found"),
            Self::RateLimited => ("rate_limit_error", "rate_limit_exceeded"),
            Self::Quota => ("insufficient_quota", "insufficient_quota"),
            Self::Setup | Self::Failed | Self::Silent => ("server_error", "server_error"),
        }
    }

    fn at_anthropic(self) -> &'static str {
        match self {
            Self::Invalid | Self::Overflow => "invalid_request_error",
            Self::TooLarge => "request_too_large",
            Self::Token => "authentication_error",
            Self::Foreign => "permission_error",
            Self::NoRoute | Self::NoModel => "not_found_error",
            Self::RateLimited => "rate_limit_error",
            Self::Quota => "billing_error",
            Self::Setup | Self::Failed => "api_error",
            Self::Silent => "timeout_error",
        }
    }
}

impl From<Misfit> for Refusal {
    fn from(misfit: Misfit) -> Self {
        match misfit.path() {
            "" => Self::invalid(format!("the request is wrong: {misfit}")),
            path => Self::of_field(path, &misfit),
        }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let reason = match (error.kind(), error.cause) {
            (ErrorKind::Overflow, _) => Reason::Overflow,
            (ErrorKind::Settings | ErrorKind::Key, _) | (_, Some(Cause::Untrusted)) => {
                Reason::Setup
            }
            (_, Some(Cause::RateLimited)) => Reason::RateLimited,
            (_, Some(Cause::Quota)) => Reason::Quota,
            (_, Some(Cause::NotFound)) => Reason::NoModel,
            (_, Some(Cause::Lasting | Cause::Unwanted(_))) => Reason::Invalid,
            (_, Some(Cause::Silent(_))) => Reason::Silent,
            _ => Reason::Failed,
        };
        let hint = error.hint().map(|hint| format!("\nhint: {hint}")).unwrap_or_default();
        Self { delay: error.delay, ..Self::new(reason, format!("{error}{hint}")) }
    }
}
