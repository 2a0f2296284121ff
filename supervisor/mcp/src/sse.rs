//! The transport of 2024-11-05, which rmcp no longer has. One stream of server-sent events brings
//! all that the server says, and its first event says where to post to.

use std::sync::Arc;

use futures::StreamExt;
use futures::stream::BoxStream;
use reqwest::Url;
use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::streamable_http_client::StreamableHttpClient;
use rmcp::transport::{AuthClient, Transport};
use sse_stream::Sse;

use crate::Error;
use crate::error::HttpError;
use crate::remote::Headers;
use crate::session::Http;

pub(crate) struct EventStream {
    client: AuthClient<Http>,
    headers: Headers,
    endpoint: Arc<str>,
    events: BoxStream<'static, Result<Sse, sse_stream::Error>>,
}

impl EventStream {
    pub(crate) async fn open(
        client: AuthClient<Http>,
        url: &Url,
        headers: Headers,
    ) -> Result<Self, Error> {
        let events = client.get_stream(url.as_str().into(), None, None, None, headers.clone());
        let mut events = events.await?;
        while let Some(Ok(Sse { event, data, .. })) = events.next().await {
            if event.as_deref() == Some("endpoint") {
                let endpoint = data.and_then(|path| url.join(path.trim()).ok());
                let endpoint = endpoint.filter(|endpoint| endpoint.origin() == url.origin());
                let endpoint =
                    endpoint.ok_or_else(|| Error::failed("it names another's endpoint"))?;
                return Ok(Self { client, headers, endpoint: endpoint.as_str().into(), events });
            }
        }
        Err(Error::failed("its stream of events names no endpoint"))
    }
}

impl Transport<RoleClient> for EventStream {
    type Error = HttpError;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), HttpError>> + Send + 'static {
        let (client, endpoint) = (self.client.clone(), self.endpoint.clone());
        let headers = self.headers.clone();
        async move {
            match client.post_message(endpoint, message, None, None, headers).await {
                // The body of a success means nothing here.
                Ok(_) | Err(HttpError::UnexpectedContentType(_)) => Ok(()),
                Err(error) => Err(error),
            }
        }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        loop {
            let data = self.events.next().await?.ok()?.data;
            if let Some(message) = data.and_then(|data| serde_json::from_str(&data).ok()) {
                return Some(message);
            }
        }
    }

    async fn close(&mut self) -> Result<(), HttpError> {
        Ok(())
    }
}
