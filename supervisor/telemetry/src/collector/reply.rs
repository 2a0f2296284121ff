//! What a collector's reply means, by OTLP's rules. A refusal's own words are left unread, since
//! they may quote the key that was refused.

use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use prost::Message;
use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use tonic::Code;
use tonic_types::RpcStatusExt;

use crate::settings::Protocol;

/// What comes before a message in gRPC: a flag and a length.
const FRAME_PREFIX: usize = 5;

#[derive(Debug, Default)]
pub(super) struct Reply {
    pub(super) status: StatusCode,
    /// With the trailers.
    pub(super) headers: HeaderMap,
    pub(super) body: Vec<u8>,
}

/// Why a request was not accepted.
#[derive(Debug)]
pub(crate) struct Fault {
    pub(crate) cause: String,
    pub(crate) remedy: Remedy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Remedy {
    /// Sending it again, no sooner than this.
    Retry(Duration),
    NewHeaders,
    None,
}

impl Fault {
    pub(super) fn passing(cause: String) -> Self {
        Self { cause, remedy: Remedy::Retry(Duration::ZERO) }
    }
}

impl Reply {
    /// The encoded response, if the request was accepted.
    pub(super) fn accepted(&self, protocol: Protocol) -> Result<&[u8], Fault> {
        if !self.status.is_success() {
            return Err(self.http_fault());
        }
        if self.header("content-type").is_some_and(|kind| kind.starts_with("text/html")) {
            let cause = "it answered with a web page, which no collector does".to_owned();
            return Err(Fault { cause, remedy: Remedy::None });
        }
        let code = self.header("grpc-status").map(|code| Code::from_bytes(code.as_bytes()));
        match (protocol, code) {
            (Protocol::Http, _) => Ok(&self.body),
            (Protocol::Grpc, Some(Code::Ok)) => Ok(self.body.get(FRAME_PREFIX..).unwrap_or(&[])),
            (Protocol::Grpc, Some(code)) => Err(self.grpc_fault(code)),
            (Protocol::Grpc, None) => Err(Fault::passing("its answer has no gRPC status".into())),
        }
    }

    fn http_fault(&self) -> Fault {
        let remedy = match self.status.as_u16() {
            429 | 502..=504 => Remedy::Retry(self.retry_after().unwrap_or_default()),
            401 | 403 => Remedy::NewHeaders,
            _ => Remedy::None,
        };
        Fault { cause: format!("it answered {}", self.status), remedy }
    }

    fn grpc_fault(&self, code: Code) -> Fault {
        let remedy = match code {
            Code::Cancelled
            | Code::DeadlineExceeded
            | Code::Aborted
            | Code::OutOfRange
            | Code::Unavailable
            | Code::DataLoss => Remedy::Retry(self.retry_info().unwrap_or_default()),
            // Without a delay, it may mean that the request is too large.
            Code::ResourceExhausted => self.retry_info().map_or(Remedy::None, Remedy::Retry),
            Code::Unauthenticated | Code::PermissionDenied => Remedy::NewHeaders,
            _ => Remedy::None,
        };
        Fault { cause: format!("it answered with the gRPC status {code:?}"), remedy }
    }

    fn retry_after(&self) -> Option<Duration> {
        let value = self.header("retry-after")?;
        let until_date =
            || httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).ok();
        value.parse().ok().map(Duration::from_secs).or_else(until_date)
    }

    /// Not through `tonic::Status`, which panics if the header is not base64.
    fn retry_info(&self) -> Option<Duration> {
        let details = self.header("grpc-status-details-bin")?.trim_end_matches('=');
        let details = BASE64_STANDARD_NO_PAD.decode(details).ok()?;
        let status = tonic_types::Status::decode(details.as_slice()).ok()?;
        Some(status.get_details_retry_info()?.retry_delay.unwrap_or_default())
    }

    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }
}

#[cfg(test)]
mod tests {
    use reqwest::header::HeaderValue;
    use tonic_types::{ErrorDetails, StatusExt};

    use super::*;

    const SEVEN: Duration = Duration::from_secs(7);

    #[test]
    fn over_http_only_four_statuses_are_retried() {
        let remedy = |status: u16| {
            let status = StatusCode::from_u16(status).unwrap();
            let mut reply = Reply { status, ..Reply::default() };
            reply.headers.insert("retry-after", HeaderValue::from_static("7"));
            reply.accepted(Protocol::Http).err().map(|fault| fault.remedy)
        };
        assert_eq!(remedy(200), None);
        assert_eq!([429, 502, 503, 504].map(remedy), [Some(Remedy::Retry(SEVEN)); 4]);
        assert_eq!([307, 400, 404, 500].map(remedy), [Some(Remedy::None); 4]);
        assert_eq!(remedy(401), Some(Remedy::NewHeaders));
    }

    #[test]
    fn over_grpc_exhaustion_is_retried_only_with_a_delay() {
        let remedy = |status: tonic::Status| {
            let mut reply = Reply::default();
            status.add_header(&mut reply.headers).unwrap();
            reply.accepted(Protocol::Grpc).err().map(|fault| fault.remedy)
        };
        let delay = ErrorDetails::with_retry_info(Some(SEVEN));
        let throttled = tonic::Status::with_error_details(Code::ResourceExhausted, "", delay);
        assert_eq!(remedy(tonic::Status::ok("")), None);
        assert_eq!(remedy(throttled), Some(Remedy::Retry(SEVEN)));
        assert_eq!(remedy(tonic::Status::resource_exhausted("")), Some(Remedy::None));
        assert_eq!(remedy(tonic::Status::unavailable("")), Some(Remedy::Retry(Duration::ZERO)));
    }
}
