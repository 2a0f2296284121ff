//! Signing in with a browser, which comes back to a port on this machine's loopback.

use std::fmt;
use std::net::Ipv4Addr;

use axum::Router;
use axum::http::Uri;
use reqwest::Url;
use rmcp::transport::auth::{AuthorizationRequest, AuthorizationSession};
use tokio::net::TcpListener;
use tokio::sync::{mpsc, oneshot};

use crate::{Error, Log, Remote};

const NAME: &str = "stell";
const NO_REGISTRATION: &str = "its authorization server lets no client register itself; register \
    one there, and set this server's oauth.client_id and oauth.callback_port";

/// A login that waits for the user.
pub struct Login {
    session: AuthorizationSession,
    url: Url,
    listener: TcpListener,
}

impl Remote {
    /// `challenge` is that of an [`Error::Unauthorized`], which may ask for further scopes.
    pub async fn begin_login(&self, challenge: Option<String>) -> Result<Login, Error> {
        let earlier = self.tokens.read()?.map(|record| record.credentials);
        let challenge = match challenge {
            None => self.provoke_challenge().await?,
            known => known,
        };
        let mut manager = self.anonymous().await?;
        let metadata =
            manager.resolve_metadata_from_challenge(challenge.as_deref()).await?.metadata;
        let takes_documents =
            metadata.additional_fields.get("client_id_metadata_document_supported");
        let takes_documents = takes_documents.is_some_and(|it| it == true);
        let can_register = metadata.registration_endpoint.is_some();
        let earlier = earlier.filter(|earlier| earlier.issuer == metadata.issuer);
        manager.set_metadata(metadata);

        let mut scopes = self.oauth.scopes.clone();
        if scopes.is_empty() {
            scopes = manager.select_initial_scopes(&[]).await;
            let held = earlier.into_iter().flat_map(|earlier| earlier.granted_scopes);
            scopes.extend(Vec::from_iter(held.filter(|scope| !scopes.contains(scope))));
        }
        let (listener, redirect) = self.listen().await?;
        let mut request = AuthorizationRequest::new(&redirect).with_initial_scope_selection();
        let mut own_secret = None;
        match (&self.oauth.client_id, &self.oauth.client_metadata_url) {
            (Some(id), _) => {
                request.client_id = Some(id.clone());
                request.client_secret = self.oauth.client_secret.clone();
            }
            (None, Some(url)) if takes_documents => request.client_metadata_url = Some(url.clone()),
            _ if !can_register => return Err(Error::failed(NO_REGISTRATION)),
            // The library would do this too, but would not tell the secret that a refresh needs.
            _ => {
                let scopes: Vec<_> = scopes.iter().map(String::as_str).collect();
                let client = manager.register_client(NAME, &redirect, &scopes).await?;
                (request.client_id, own_secret) = (Some(client.client_id), client.client_secret);
                request.client_secret = own_secret.clone();
            }
        }
        manager.set_credential_store(self.tokens.store(challenge, own_secret));
        let session = AuthorizationSession::new(manager, request.with_scopes(scopes)).await;
        let session = session.map_err(|(_, error)| error)?;
        // Whatever opens a browser would open a file or another program too.
        let url = Url::parse(&session.auth_url).ok();
        let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or_else(|| Error::failed("it names no web page to log in at"))?;
        Ok(Login { session, url, listener })
    }

    /// What the server says to a client without tokens.
    async fn provoke_challenge(&self) -> Result<Option<String>, Error> {
        let nobody = self.anonymous().await?;
        let attempt = async { self.connect_as(nobody, Log::default()).await?.inventory().await };
        match attempt.await {
            Err(Error::Unauthorized { challenge }) => Ok(challenge),
            Err(unreachable @ Error::Broken(_)) => Err(unreachable),
            _ => Ok(None),
        }
    }

    async fn listen(&self) -> Result<(TcpListener, String), Error> {
        let port = self.oauth.callback_port;
        let taken = |error| Error::Failed(format!("its callback port cannot be opened: {error}"));
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port.unwrap_or(0))).await;
        let listener = listener.map_err(taken)?;
        // A fixed port is for a client that the user has registered, by custom under this name.
        let address = match port {
            Some(port @ 1..) => format!("localhost:{port}"),
            _ => listener.local_addr().map_err(taken)?.to_string(),
        };
        Ok((listener, format!("http://{address}/callback")))
    }
}

impl Login {
    /// Where the user must go.
    pub fn url(&self) -> &str {
        self.url.as_str()
    }

    /// Waits for the browser, and stores the tokens.
    pub async fn finish(self) -> Result<(), Error> {
        let Self { session, url, listener } = self;
        let (visit, mut visits) = mpsc::channel::<(Uri, oneshot::Sender<&str>)>(1);
        let pages = Router::new().fallback(async move |uri: Uri| {
            let (reply, page) = oneshot::channel();
            let _ = visit.send((uri, reply)).await;
            page.await.unwrap_or("This is not the login that stell waits for.")
        });
        let redirect = async {
            while let Some((uri, reply)) = visits.recv().await {
                let back = Url::parse(&format!("http://localhost{uri}")).ok();
                if let Some(back) = back.filter(|it| value(it, "state") == value(&url, "state")) {
                    let outcome = redeem(&session, &back).await;
                    let _ = reply.send(match outcome {
                        Ok(()) => "You are logged in, and can close this page.",
                        Err(_) => "The login has failed. stell says why.",
                    });
                    return outcome;
                }
            }
            Err(Error::failed("its callback port has closed"))
        };
        tokio::select! {
            outcome = redirect => outcome,
            Err(error) = axum::serve(listener, pages).into_future() => Err(Error::failed(error)),
        }
    }
}

async fn redeem(session: &AuthorizationSession, back: &Url) -> Result<(), Error> {
    if let Some(refusal) = value(back, "error") {
        let why = value(back, "error_description").unwrap_or(refusal);
        return Err(Error::Failed(format!("the login was refused: {why}")));
    }
    Ok(session.handle_callback_url(back.as_str()).await.map(drop)?)
}

fn value(url: &Url, key: &str) -> Option<String> {
    url.query_pairs().find(|(name, _)| name == key).map(|(_, value)| value.into_owned())
}

impl fmt::Debug for Login {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Login").finish_non_exhaustive()
    }
}
