//! The gateway's error: what failed, on which provider, and what to do.

use std::time::Duration;

use stell_network::TlsError;
use stell_proto::Problem;

use crate::fault::Cause;

/// Why there is no route or no reply. It never holds a key.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    hint: Option<String>,
    /// Of the last attempt, if it came to one.
    pub(crate) cause: Option<Cause>,
    /// How long the server asked to be left alone.
    pub(crate) delay: Option<Duration>,
}

/// What a caller can do about an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The settings, or a file or a variable that they name, are wrong.
    Settings,
    /// No connection came about.
    Connection,
    /// The key was refused, or its command failed.
    Key,
    /// The request does not fit the model's context window.
    Overflow,
    /// The provider failed, or refused for another reason.
    Provider,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hint: None, cause: None, delay: None }
    }

    pub(crate) fn settings(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Settings, message)
    }

    pub(crate) fn with_hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    pub(crate) fn caused_by(self, cause: Cause, delay: Option<Duration>) -> Self {
        Self { cause: Some(cause), delay, ..self }
    }

    /// Adds the failure of a fallback. The hint stays that of the model which the user chose.
    pub(crate) fn followed_by(self, later: &Self) -> Self {
        Self { message: format!("{self}; then {later}"), ..self }
    }

    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub fn hint(&self) -> Option<&str> {
        self.hint.as_deref()
    }

    /// Whether a shorter history would help.
    pub fn is_overflow(&self) -> bool {
        self.kind == ErrorKind::Overflow
    }
}

impl From<TlsError> for Error {
    fn from(TlsError { message, hint }: TlsError) -> Self {
        Self { hint, ..Self::settings(message) }
    }
}

impl From<Error> for Problem {
    fn from(Error { kind, message, hint, .. }: Error) -> Self {
        match kind {
            ErrorKind::Settings => Self { hint, ..Self::invalid(message) },
            _ => Self { hint, ..Self::failed(message) },
        }
    }
}

/// The end of a hint that names one of a provider's settings.
pub(crate) fn setting(provider: &str, name: &str) -> String {
    format!("providers.{provider}.{name} in ~/.stell/config.toml")
}
