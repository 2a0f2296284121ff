//! Noticing that a server has forgotten its HTTP session, as it does when it restarts.
//!
//! It should answer 404, upon which rmcp opens a new session and repeats the request. But those built
//! on the reference examples answer 400, with an error that names no request and so would end none.

use std::sync::Arc;

use futures::stream::BoxStream;
use reqwest::Client;
use rmcp::model::{ClientJsonRpcMessage, JsonRpcError, JsonRpcMessage};
use rmcp::transport::streamable_http_client::{StreamableHttpClient, StreamableHttpPostResponse};
use sse_stream::Sse;

use crate::error::HttpError;
use crate::remote::Headers;

#[derive(Clone)]
pub(crate) struct Http(pub(crate) Client);

impl StreamableHttpClient for Http {
    type Error = reqwest::Error;

    async fn post_message(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        token: Option<String>,
        headers: Headers,
    ) -> Result<StreamableHttpPostResponse, HttpError> {
        let request =
            if let JsonRpcMessage::Request(it) = &message { Some(it.id.clone()) } else { None };
        let has_session = session.is_some();
        let mut answer = self.0.post_message(uri, message, session, token, headers).await?;
        if let StreamableHttpPostResponse::Json(JsonRpcMessage::Error(refusal), _) = &mut answer {
            let JsonRpcError { id, error, .. } = refusal;
            let was_not_read = id.is_none() || error.message.starts_with("Bad Request");
            if has_session && was_not_read && error.message.to_lowercase().contains("session") {
                return Err(HttpError::SessionExpired);
            }
            *id = request.or(id.take());
        }
        Ok(answer)
    }

    async fn delete_session(
        &self,
        uri: Arc<str>,
        session: Arc<str>,
        token: Option<String>,
        headers: Headers,
    ) -> Result<(), HttpError> {
        self.0.delete_session(uri, session, token, headers).await
    }

    async fn get_stream(
        &self,
        uri: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        token: Option<String>,
        headers: Headers,
    ) -> Result<BoxStream<'static, Result<Sse, sse_stream::Error>>, HttpError> {
        self.0.get_stream(uri, session, last_event, token, headers).await
    }
}
