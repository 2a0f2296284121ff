//! One server's tokens, in a file that only its owner can read. No error here quotes that file.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use async_trait::async_trait;
use rmcp::transport::auth::{
    AuthError, CredentialRefreshGuard, CredentialStore, StoredCredentials,
};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use stell_proto::versioned::{Format, Unreadable};

use crate::Error;

const FORMAT: Format = Format::under("version", 1);

#[derive(Clone, Debug)]
pub(crate) struct Tokens(PathBuf);

#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    /// What led to the authorization server.
    pub(super) challenge: Option<String>,
    /// Of a client that has registered itself.
    pub(super) client_secret: Option<String>,
    pub(super) credentials: StoredCredentials,
}

impl Tokens {
    /// They belong to the URL and not to a name, which another project could give to another server.
    pub(crate) fn new(folder: &Path, url: &str) -> Self {
        Self(folder.join(hex::encode(&Sha256::digest(url)[..16])).with_extension("json"))
    }

    pub(super) fn forget(&self) -> io::Result<bool> {
        match fs::remove_file(&self.0) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
            removed => removed.map(|()| true),
        }
    }

    pub(super) fn read(&self) -> Result<Option<Record>, Error> {
        let unreadable = |why: &dyn std::fmt::Display| {
            Error::Failed(format!("its tokens in {} cannot be read: {why}", self.0.display()))
        };
        let json = match fs::read(&self.0) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            json => json.map_err(|error| unreadable(&error))?,
        };
        FORMAT.decode(&json).map(Some).map_err(|why| match why {
            Unreadable::Damaged { .. } => unreadable(&format!("{why}; log out, and in again")),
            Unreadable::Newer { .. } => unreadable(&format!("{why}; upgrade stell")),
        })
    }

    fn write(&self, record: &Record) -> io::Result<()> {
        stell_proto::replace_file(&self.0, &serde_json::to_vec_pretty(&FORMAT.stamp(record))?)
    }

    pub(super) fn store(&self, challenge: Option<String>, client_secret: Option<String>) -> Store {
        Store { tokens: self.clone(), challenge, client_secret }
    }
}

/// The file as rmcp uses it. It is read for each request, so that all connections share a refresh.
pub(super) struct Store {
    tokens: Tokens,
    challenge: Option<String>,
    client_secret: Option<String>,
}

#[async_trait]
impl CredentialStore for Store {
    async fn load(&self) -> Result<Option<StoredCredentials>, AuthError> {
        Ok(self.tokens.read().map_err(unusable)?.map(|record| record.credentials))
    }

    async fn save(&self, credentials: StoredCredentials) -> Result<(), AuthError> {
        let (challenge, client_secret) = (self.challenge.clone(), self.client_secret.clone());
        let record = Record { challenge, client_secret, credentials };
        self.tokens.write(&record).map_err(unusable)
    }

    /// A server that names another issuer for a moment should not cost the user a login.
    async fn clear(&self) -> Result<(), AuthError> {
        Ok(())
    }

    /// An issuer may revoke everything when a refresh token is used twice.
    async fn acquire_refresh_guard(&self) -> Result<Option<CredentialRefreshGuard>, AuthError> {
        let path = self.tokens.0.with_extension("lock");
        let lock = || File::create(path).and_then(|file| file.lock().map(|()| file));
        let held = tokio::task::spawn_blocking(lock).await.map_err(unusable)?.map_err(unusable)?;
        Ok(Some(CredentialRefreshGuard::new(held)))
    }
}

fn unusable(why: impl ToString) -> AuthError {
    AuthError::CredentialStoreError(why.to_string())
}
