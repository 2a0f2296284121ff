//! OAuth. rmcp has the protocol; here are its way to the network, its store, and the redirect.

mod login;
mod tokens;

use std::io;
use std::sync::Arc;

use rmcp::transport::auth::{
    AuthorizationManager, OAuthClientConfig, OAuthHttpClient, OAuthHttpClientError,
    OAuthHttpClientFuture, OAuthHttpRedirectPolicy, OAuthHttpRequest,
};

pub use self::login::Login;
pub(crate) use self::tokens::Tokens;
use crate::{Error, Network, Remote, remote};

const MAX_BODY_BYTES: usize = 1 << 20;

impl Remote {
    /// Forgets the tokens. False if there were none.
    pub fn log_out(&self) -> io::Result<bool> {
        self.tokens.forget()
    }

    pub(crate) async fn anonymous(&self) -> Result<AuthorizationManager, Error> {
        let http = Arc::new(Endpoints(self.network.clone()));
        Ok(AuthorizationManager::new_with_oauth_http_client(self.url.clone(), http).await?)
    }

    /// With the stored tokens, if there are any and the server still names their issuer.
    pub(crate) async fn signed_in(&self) -> Result<AuthorizationManager, Error> {
        let mut manager = self.anonymous().await?;
        let Some(record) = self.tokens.read()? else { return Ok(manager) };
        let found = manager.resolve_metadata_from_challenge(record.challenge.as_deref()).await?;
        manager.set_metadata(found.metadata);
        let client_id = record.credentials.client_id.clone();
        let secret = record.client_secret.clone().or_else(|| self.oauth.client_secret.clone());
        manager.set_credential_store(self.tokens.store(record.challenge, record.client_secret));
        if !manager.initialize_from_store().await? {
            return self.anonymous().await;
        }
        if let Some(secret) = secret {
            let client = OAuthClientConfig::new(client_id, self.url.as_str());
            manager.configure_client(client.with_client_secret(secret))?;
        }
        Ok(manager)
    }
}

struct Endpoints(Arc<dyn Network>);

impl OAuthHttpClient for Endpoints {
    fn execute(&self, wanted: OAuthHttpRequest) -> OAuthHttpClientFuture<'_> {
        Box::pin(async move {
            let follows = matches!(wanted.redirect_policy, OAuthHttpRedirectPolicy::Follow);
            let mut request = reqwest::Request::try_from(wanted.request)?;
            *request.timeout_mut() = wanted.timeout;
            let client = remote::client(&*self.0, request.url(), follows).await?;
            let mut response = client.execute(request).await.map_err(Error::from)?;

            let mut answer = axum::http::Response::new(Vec::new());
            *answer.status_mut() = response.status();
            *answer.headers_mut() = response.headers().clone();
            while let Some(chunk) = response.chunk().await.map_err(Error::from)? {
                answer.body_mut().extend_from_slice(&chunk);
                if answer.body().len() > MAX_BODY_BYTES {
                    return Err(OAuthHttpClientError::from("the answer is over 1 MiB"));
                }
            }
            Ok(answer)
        })
    }
}
