//! Why there is no result, in words for the model.

use stell_network::TlsError;

/// A request that gave no result. A server's words appear in it only marked as data.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// It cannot be made as it was asked for.
    #[error("{0}")]
    Invalid(String),
    /// A host or an address is not allowed.
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    Failed(String),
}

impl Error {
    /// The outer errors of an HTTP client only say that a request failed, so this gives the cause.
    pub(crate) fn caused(what: impl std::fmt::Display, error: reqwest::Error) -> Self {
        let error = error.without_url();
        let chain = std::iter::successors(Some(&error as &dyn std::error::Error), |it| it.source());
        let cause = chain.last().map(ToString::to_string).unwrap_or_default();
        let hint = match cause.contains("UnknownIssuer") {
            true => "; for a private CA, the user can set SSL_CERT_FILE",
            false => "",
        };
        Self::Failed(format!("{what}: {}{hint}", crate::page::line(&cause, 200)))
    }
}

impl From<TlsError> for Error {
    fn from(TlsError { message, hint }: TlsError) -> Self {
        Self::Failed(message + &hint.map(|hint| format!("; {hint}")).unwrap_or_default())
    }
}
