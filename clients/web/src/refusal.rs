//! A problem as an HTTP response.

use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use stell_proto::Problem;
use tonic::{Code, Status};

#[derive(Debug)]
pub(crate) struct Refusal(pub(crate) Problem);

impl Refusal {
    pub(crate) fn to_json(&self) -> Value {
        let Problem { message, hint, .. } = &self.0;
        let hint = hint.as_deref().unwrap_or_default();
        json!({"code": self.kind().1, "message": message, "hint": hint})
    }

    fn kind(&self) -> (StatusCode, &'static str) {
        match self.0.code {
            Code::InvalidArgument => (StatusCode::BAD_REQUEST, "invalid_argument"),
            Code::Unauthenticated => (StatusCode::UNAUTHORIZED, "unauthenticated"),
            Code::PermissionDenied => (StatusCode::FORBIDDEN, "permission_denied"),
            Code::NotFound => (StatusCode::NOT_FOUND, "not_found"),
            Code::FailedPrecondition => (StatusCode::CONFLICT, "failed_precondition"),
            Code::AlreadyExists => (StatusCode::CONFLICT, "already_exists"),
            Code::Aborted => (StatusCode::CONFLICT, "aborted"),
            Code::Cancelled => (StatusCode::CONFLICT, "cancelled"),
            Code::OutOfRange => (StatusCode::PAYLOAD_TOO_LARGE, "out_of_range"),
            Code::ResourceExhausted => (StatusCode::TOO_MANY_REQUESTS, "resource_exhausted"),
            Code::Unimplemented => (StatusCode::NOT_IMPLEMENTED, "unimplemented"),
            Code::Unavailable => (StatusCode::SERVICE_UNAVAILABLE, "unavailable"),
            _ => (StatusCode::INTERNAL_SERVER_ERROR, "internal"),
        }
    }
}

impl From<Problem> for Refusal {
    fn from(problem: Problem) -> Self {
        Self(problem)
    }
}

impl From<Status> for Refusal {
    fn from(status: Status) -> Self {
        Self(status.into())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.kind().0, json_response(self.to_json().to_string())).into_response()
    }
}

pub(crate) fn json_response(json: String) -> Response {
    ([(CONTENT_TYPE, "application/json")], json).into_response()
}
