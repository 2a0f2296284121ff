//! What goes wrong with a server, by what the caller can do about it.

use std::error::Error as _;
use std::time::Duration;

use rmcp::ServiceError;
use rmcp::service::ClientInitializeError;
use rmcp::transport::streamable_http_client::StreamableHttpError;
use rmcp::transport::{AuthError, DynamicTransportError};

pub(crate) type HttpError = StreamableHttpError<reqwest::Error>;

/// Each reads on from the server's name. None holds a URL, which may hold a key.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("it wants a login")]
    Unauthorized {
        /// Its `WWW-Authenticate`, which says where to log in and for which scopes.
        challenge: Option<String>,
    },
    #[error("it has not answered in {0:?}")]
    TimedOut(Duration),
    /// The connection is of no further use.
    #[error("{0}")]
    Broken(String),
    #[error("{0}")]
    Failed(String),
}

impl Error {
    pub(crate) fn failed(why: impl ToString) -> Self {
        Self::Failed(why.to_string())
    }

    fn closed() -> Self {
        Self::Broken("it has closed the connection".into())
    }
}

impl From<ServiceError> for Error {
    fn from(error: ServiceError) -> Self {
        match error {
            ServiceError::McpError(refusal) => Self::failed(refusal),
            ServiceError::TransportSend(error) => error.into(),
            ServiceError::TransportClosed => Self::closed(),
            ServiceError::ResponseTooLarge { max_line_length } => too_large(max_line_length),
            other => Self::failed(other),
        }
    }
}

impl From<ClientInitializeError> for Error {
    fn from(error: ClientInitializeError) -> Self {
        match error {
            ClientInitializeError::LegacyFallbackFailed { fallback, .. } => (*fallback).into(),
            ClientInitializeError::TransportError { error, .. } => error.into(),
            ClientInitializeError::ConnectionClosed(_) => Self::closed(),
            ClientInitializeError::JsonRpcError(refusal) => Self::failed(refusal),
            other => Self::failed(other),
        }
    }
}

impl From<DynamicTransportError> for Error {
    fn from(error: DynamicTransportError) -> Self {
        error.error.downcast::<HttpError>().map_or_else(|_| Self::closed(), |error| (*error).into())
    }
}

impl From<HttpError> for Error {
    fn from(error: HttpError) -> Self {
        match error {
            _ if let Some(challenge) = error.auth_challenge() => {
                Self::Unauthorized { challenge: Some(challenge.to_owned()) }
            }
            HttpError::UnexpectedServerResponse(answer) if answer.starts_with("HTTP 401") => {
                Self::Unauthorized { challenge: None }
            }
            HttpError::UnexpectedServerResponse(answer) => {
                Self::Failed(format!("it answered {}", &answer[..answer.floor_char_boundary(300)]))
            }
            HttpError::UnexpectedContentType(kind) => Self::Failed(format!(
                "it answered with {}, which is not MCP",
                kind.as_deref().unwrap_or("no type of content")
            )),
            HttpError::ResponseBodyTooLarge { max_size } => too_large(max_size),
            HttpError::HttpStatus(status) => {
                Self::Failed(format!("it answered HTTP {}", status.status))
            }
            HttpError::Auth(error) => error.into(),
            HttpError::Client(error) => error.into(),
            other => Self::Broken(other.to_string()),
        }
    }
}

impl From<reqwest::Error> for Error {
    fn from(error: reqwest::Error) -> Self {
        let cause = std::iter::successors(error.source(), |&cause| cause.source()).last();
        match (error.status(), cause) {
            (Some(reqwest::StatusCode::UNAUTHORIZED), _) => Self::Unauthorized { challenge: None },
            (Some(status), _) => Self::Failed(format!("it answered HTTP {status}")),
            (None, Some(cause)) => Self::Broken(format!("it cannot be reached: {cause}")),
            (None, None) => Self::Broken(error.without_url().to_string()),
        }
    }
}

impl From<AuthError> for Error {
    fn from(error: AuthError) -> Self {
        match error {
            AuthError::AuthorizationRequired => Self::Unauthorized { challenge: None },
            AuthError::DiscoveryRequestFailed { source, .. } => {
                Self::Failed(format!("its OAuth metadata cannot be read: {source}"))
            }
            other => Self::failed(other),
        }
    }
}

fn too_large(limit: usize) -> Error {
    Error::Failed(format!("its answer is over {} MiB", limit >> 20))
}
