//! Giving the retry of a request the first attempt's answer, in place of acting again.
//!
//! This is in memory. What must hold across a crash too is in `turns::receipts`.

use std::collections::VecDeque;
use std::sync::Mutex;

use futures::future::BoxFuture;
use futures::stream;
use http_body_util::{BodyExt, StreamBody};
use hyper::HeaderMap;
use hyper::body::{Bytes, Frame};
use prost::Message;
use prost_reflect::{DynamicMessage, Value};
use sha2::{Digest, Sha256};
use stell_proto::rpcs::RPCS;
use stell_proto::{Problem, REQUEST_ID};
use tokio::sync::watch;
use tonic::body::Body;
use tonic::{Code, Status};

use super::Response;
use super::caller::FRAME_BYTES;
use crate::lock;

const MAX_ATTEMPTS: usize = 4096;
/// Of their answers together.
const MAX_BYTES: usize = 16 << 20;

/// Oldest first.
#[derive(Debug, Default)]
pub(super) struct Retries(Mutex<VecDeque<Attempt>>);

#[derive(Clone, Debug)]
struct Attempt {
    id: String,
    gist: Gist,
    /// `None` while it is under way.
    answer: watch::Receiver<Option<Answer>>,
}

/// A digest of a request, which tells a retry from another request with the same id. Maps do not
/// count: their order may differ in each attempt, and so may a caller's environment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Gist([u8; 32]);

#[derive(Clone, Debug)]
struct Answer {
    headers: HeaderMap,
    message: Bytes,
    /// An error that comes in place of a message is in the headers.
    trailers: Option<HeaderMap>,
}

impl Retries {
    /// Makes the call, unless one with this id is under way or has succeeded. It runs to its end
    /// even if its client goes, since that may be back.
    pub(super) async fn once(
        &self,
        id: String,
        gist: Gist,
        call: BoxFuture<'static, Response>,
    ) -> Result<Response, Problem> {
        let mut attempt = self.attempt(id, gist, call);
        if attempt.gist != gist {
            return Err(Problem::invalid(format!("another request has had this `{REQUEST_ID}`"))
                .hint("give each request an id of its own, and change nothing in a retry"));
        }
        let answer = attempt.answer.wait_for(Option::is_some).await.ok().and_then(|it| it.clone());
        answer.map(Answer::into_response).ok_or_else(|| {
            Problem::new(Code::Internal, "the request broke off, and may have had its effect")
        })
    }

    fn attempt(&self, id: String, gist: Gist, call: BoxFuture<'static, Response>) -> Attempt {
        let mut attempts = lock(&self.0);
        attempts.retain(|it| it.answer.borrow().as_ref().is_none_or(Answer::is_success));
        if let Some(earlier) = attempts.iter().find(|it| it.id == id) {
            return earlier.clone();
        }
        let mut bytes: usize = attempts.iter().map(Attempt::size).sum();
        while (attempts.len() >= MAX_ATTEMPTS || bytes > MAX_BYTES)
            && let Some(oldest) = attempts.pop_front()
        {
            bytes = bytes.saturating_sub(oldest.size());
        }
        let (answered, answer) = watch::channel(None);
        tokio::spawn(async move {
            answered.send_replace(Answer::of(call.await).await);
        });
        let attempt = Attempt { id, gist, answer };
        attempts.push_back(attempt.clone());
        attempt
    }
}

impl Attempt {
    fn size(&self) -> usize {
        self.answer.borrow().as_ref().map_or(0, |it| it.message.len())
    }
}

impl Gist {
    /// What cannot be decoded needs none, since its service will refuse it.
    pub(super) fn of(path: &str, framed: &[u8]) -> Self {
        let decode =
            || DynamicMessage::decode(RPCS.get(path)?.input(), framed.get(FRAME_BYTES..)?).ok();
        let Some(mut request) = decode() else { return Self::default() };
        clear_maps(&mut request);
        Self(Sha256::digest(request.encode_to_vec()).into())
    }
}

fn clear_maps(message: &mut DynamicMessage) {
    for (_, value) in message.fields_mut() {
        match value {
            Value::Map(entries) => entries.clear(),
            Value::Message(inner) => clear_maps(inner),
            _ => {}
        }
    }
}

impl Answer {
    async fn of(response: Response) -> Option<Self> {
        let (head, body) = response.into_parts();
        let whole = body.collect().await.ok()?;
        let trailers = whole.trailers().cloned();
        // Copied, so that a short answer does not hold on to the buffer that it was encoded in.
        let message = Bytes::copy_from_slice(&whole.to_bytes());
        Some(Self { headers: head.headers, message, trailers })
    }

    fn is_success(&self) -> bool {
        self.trailers.as_ref().and_then(|it| it.get("grpc-status")).is_some_and(|code| code == "0")
    }

    fn into_response(self) -> Response {
        let body = self.trailers.map_or_else(Body::empty, |trailers| {
            let frames = [Frame::data(self.message), Frame::trailers(trailers)];
            Body::new(StreamBody::new(stream::iter(frames.map(Ok::<_, Status>))))
        });
        let mut response = Response::new(body);
        *response.headers_mut() = self.headers;
        response
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;
    use stell_proto::v1::{Caller, PromptRequest};
    use tokio::sync::oneshot;

    use super::*;

    fn success(message: &'static str) -> Response {
        let mut trailers = HeaderMap::new();
        Status::ok("").add_header(&mut trailers).unwrap();
        let (headers, trailers) = (HeaderMap::new(), Some(trailers));
        Answer { headers, message: message.into(), trailers }.into_response()
    }

    async fn ask(retries: &Retries, id: &str, response: Response) -> Bytes {
        let response = retries.once(id.into(), Gist::default(), async { response }.boxed());
        response.await.unwrap().into_body().collect().await.unwrap().to_bytes()
    }

    #[tokio::test]
    async fn a_retry_joins_an_attempt_whose_client_has_gone() {
        let (retries, (go_on, held)) = (Retries::default(), oneshot::channel());
        let first = held.map(|_| success("first")).boxed();
        assert!(retries.once("a".into(), Gist::default(), first).now_or_never().is_none());

        let retry = ask(&retries, "a", success("second"));
        let (answer, _) = tokio::join!(retry, async { go_on.send(()) });

        assert_eq!(answer, "first");
        assert_eq!(ask(&retries, "b", success("other")).await, "other");
    }

    #[test]
    fn a_request_is_the_same_whatever_its_callers_environment() {
        let gist = |session: &str, variable: &str| {
            let environment = [(variable.to_owned(), String::new())].into();
            let caller = Some(Caller { environment, ..Caller::default() });
            let request = PromptRequest { session: session.into(), caller, prompt: None };
            let framed = [vec![0; FRAME_BYTES], request.encode_to_vec()].concat();
            Gist::of("/stell.v1.SessionService/Prompt", &framed)
        };

        assert_eq!(gist("a", "ONE"), gist("a", "OTHER"));
        assert_ne!(gist("a", "ONE"), gist("b", "ONE"));
    }

    #[tokio::test]
    async fn a_failure_is_tried_again_and_old_answers_make_way() {
        let retries = Retries::default();
        assert_eq!(ask(&retries, "a", Status::unavailable("later").into_http()).await, "");
        assert_eq!(ask(&retries, "a", success("second")).await, "second");

        let long = "x".repeat(MAX_BYTES).leak();
        ask(&retries, "b", success(long)).await;
        ask(&retries, "c", success("")).await;

        assert_eq!(ask(&retries, "a", success("third")).await, "third");
    }
}
