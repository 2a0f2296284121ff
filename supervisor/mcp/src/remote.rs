//! A server at a URL.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use reqwest::header::{AUTHORIZATION, HeaderName, HeaderValue};
use reqwest::{Client, ClientBuilder, Url, redirect};
use rmcp::model::ProtocolVersion;
use rmcp::service::ClientLifecycleMode as Lifecycle;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{AuthClient, AuthorizationManager, StreamableHttpClientTransport};
use tokio::time::timeout;

use crate::oauth::Tokens;
use crate::session::Http;
use crate::sse::EventStream;
use crate::{Connection, Error, Log, OAuthSettings, ServerSettings, Transport};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// A server that is not of the oldest kind may hold a stream open, and say nothing on it.
const SSE_TRIAL: Duration = Duration::from_secs(5);
const MAX_REDIRECTS: usize = 5;

pub(crate) type Headers = HashMap<HeaderName, HeaderValue>;

/// Stands between this crate and the network.
pub trait Network: Send + Sync {
    /// The way to the origin of `url`, or why there is none. For OAuth, a server names the URL.
    fn reach<'a>(&'a self, url: &'a Url) -> BoxFuture<'a, Result<ClientBuilder, String>>;
}

pub struct Remote {
    pub(crate) url: Url,
    transport: Option<Transport>,
    headers: Headers,
    start_timeout: Duration,
    pub(crate) oauth: OAuthSettings,
    pub(crate) network: Arc<dyn Network>,
    pub(crate) tokens: Tokens,
}

impl Remote {
    /// `settings` have been [expanded](ServerSettings::expanded).
    pub fn new(
        settings: &ServerSettings,
        network: Arc<dyn Network>,
        token_folder: &Path,
    ) -> Result<Self, Error> {
        let url = settings.url.as_deref().and_then(|url| Url::parse(url).ok());
        let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or_else(|| Error::failed("it has no url of http:// or https://"))?;
        let header = |(name, value): (&String, &String)| {
            let wrong = || Error::Failed(format!("its header {name:?} cannot be sent over HTTP"));
            let mut value = HeaderValue::try_from(value.trim()).map_err(|_| wrong())?;
            value.set_sensitive(true);
            Ok((HeaderName::try_from(name).map_err(|_| wrong())?, value))
        };
        Ok(Self {
            tokens: Tokens::new(token_folder, url.as_str()),
            url,
            transport: settings.transport,
            headers: settings.headers.iter().map(header).collect::<Result<_, Error>>()?,
            start_timeout: settings.start_timeout(),
            oauth: settings.oauth.clone(),
            network,
        })
    }

    /// With the stored tokens, unless the settings have an `Authorization` of their own.
    pub async fn connect(&self, log: Log) -> Result<Connection, Error> {
        let manager = match self.headers.contains_key(&AUTHORIZATION) {
            true => self.anonymous().await?,
            false => self.signed_in().await?,
        };
        self.connect_as(manager, log).await
    }

    pub(crate) async fn connect_as(
        &self,
        manager: AuthorizationManager,
        log: Log,
    ) -> Result<Connection, Error> {
        let client = AuthClient::new(Http(client(&*self.network, &self.url, true).await?), manager);
        let over_events = async || {
            let stream = EventStream::open(client.clone(), &self.url, self.headers.clone()).await?;
            Connection::open(stream, Lifecycle::Initialize, log.clone()).await
        };
        let streamable = async |lifecycle| {
            let config = StreamableHttpClientTransportConfig::with_uri(self.url.as_str())
                .custom_headers(self.headers.clone());
            let transport = StreamableHttpClientTransport::with_client(client.clone(), config);
            Connection::open(transport, lifecycle, log.clone()).await
        };
        if self.transport == Some(Transport::Sse) {
            return over_events().await;
        }
        // rmcp's own fallback takes a server that needs ten seconds to wake up for an old one.
        let discover = Lifecycle::Discover { preferred_versions: vec![ProtocolVersion::LATEST] };
        match timeout(self.start_timeout / 2, streamable(discover)).await {
            Ok(Err(Error::Failed(_) | Error::Broken(_))) | Err(_) => {}
            Ok(first) => return first,
        }
        let second = streamable(Lifecycle::Initialize).await;
        if !matches!((&second, self.transport), (Err(Error::Failed(_)), None)) {
            return second;
        }
        match timeout(SSE_TRIAL, over_events()).await {
            Ok(third @ (Ok(_) | Err(Error::Unauthorized { .. }))) => third,
            _ => second,
        }
    }
}

/// A client for one origin. It follows no redirect to another, where headers must not go.
pub(crate) async fn client(
    network: &dyn Network,
    url: &Url,
    follows: bool,
) -> Result<Client, Error> {
    let origin = url.origin();
    let redirects = redirect::Policy::custom(move |next| {
        match follows && next.url().origin() == origin && next.previous().len() <= MAX_REDIRECTS {
            true => next.follow(),
            false => next.stop(),
        }
    });
    let builder = network.reach(url).await.map_err(Error::Broken)?;
    Ok(builder.redirect(redirects).connect_timeout(CONNECT_TIMEOUT).build()?)
}

/// The URL and the headers may hold keys.
impl fmt::Debug for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Remote").finish_non_exhaustive()
    }
}
