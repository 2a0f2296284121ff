//! From a request to the module that answers it.

use std::convert::Infallible;
use std::sync::Arc;

use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::{Body as _, Bytes, Incoming};
use hyper::header::{CACHE_CONTROL, CONTENT_TYPE, HeaderValue};
use hyper::http::request::Parts;
use hyper::{Method, Request};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::access::Token;
use super::order::Order;
use super::refusal::{Reason, Refusal};
use super::speaker::Voice;
use super::{Format, Host, chat, idle, messages, models, relay, responses};
use crate::wire;

/// As at Anthropic.
const MAX_BODY: usize = 32 << 20;
const SERVED: &str = "the gateway serves POST /v1/chat/completions, /v1/responses and \
                      /v1/messages, and GET /v1/models";

pub(super) type Body = UnsyncBoxBody<Bytes, Infallible>;
pub(super) type Response = hyper::Response<Body>;

pub(super) async fn answer(
    request: Request<Incoming>,
    token: Token,
    host: Arc<dyn Host>,
) -> Response {
    let (head, body) = request.into_parts();
    // One SDK wants the version in its base address, and the other adds it.
    let path = head.uri.path().trim_start_matches("/v1").trim_end_matches('/');
    let format = match path {
        "/chat/completions" => Format::Chat,
        "/responses" => Format::Responses,
        _ if path.starts_with("/messages") => Format::Messages,
        _ if head.headers.contains_key("anthropic-version") => Format::Messages,
        _ => Format::Chat,
    };
    let outcome = match token.check(&head) {
        Ok(()) => dispatch(&head, path, format, body, host).await,
        Err(refusal) => Err(refusal),
    };
    outcome.unwrap_or_else(|refusal| refusal.response(format))
}

async fn dispatch(
    head: &Parts,
    path: &str,
    format: Format,
    body: Incoming,
    host: Arc<dyn Host>,
) -> Result<Response, Refusal> {
    match path {
        "/chat/completions" | "/responses" | "/messages" if head.method == Method::POST => {
            let (order, voice) = read(format, &receive(body).await?)?;
            relay::answer(host, format, order, voice).await
        }
        "/models" if head.method == Method::GET => models::list(&*host, format).await,
        _ => match path.strip_prefix("/models/").filter(|_| head.method == Method::GET) {
            Some(name) => models::describe(&*host, format, name).await,
            None => {
                let message = format!("there is no {} {}; {SERVED}", head.method, head.uri.path());
                Err(Refusal::new(Reason::NoRoute, message))
            }
        },
    }
}

async fn receive(body: Incoming) -> Result<Bytes, Refusal> {
    let too_large =
        || Refusal::new(Reason::TooLarge, format!("the request is over {} MiB", MAX_BODY >> 20));
    if body.size_hint().lower() > MAX_BODY as u64 {
        return Err(too_large());
    }
    match Limited::new(body, MAX_BODY).collect().await {
        Ok(whole) => Ok(whole.to_bytes()),
        Err(error) if error.is::<LengthLimitError>() => Err(too_large()),
        Err(error) => Err(Refusal::invalid(format!("cannot read the request: {error}"))),
    }
}

fn read(format: Format, body: &[u8]) -> Result<(Order, Box<dyn Voice>), Refusal> {
    fn typed<T: DeserializeOwned>(json: &Value) -> Result<T, Refusal> {
        Ok(wire::strict(json, idle::is_idle)?)
    }
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    let json: Value = serde_json::from_slice(body)
        .map_err(|error| Refusal::invalid(format!("the request is not JSON: {error}")))?;
    let (mut order, voice) = match format {
        Format::Chat => chat::read(typed(&json)?)?,
        Format::Responses => responses::read(typed(&json)?)?,
        Format::Messages => messages::read(typed(&json)?)?,
    };
    order.complete()?;
    Ok((order, voice))
}

pub(super) fn json_response(json: String) -> Response {
    response("application/json", Full::new(Bytes::from(json)).boxed_unsync())
}

pub(super) fn response(media_type: &'static str, body: Body) -> Response {
    let mut response = Response::new(body);
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
    response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response
}
