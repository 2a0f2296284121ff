//! What every call passes before it reaches its service, so that no service need think of tokens,
//! scopes, remote callers or retries.

mod caller;
mod relay;
mod retries;
mod scopes;

use std::future;
use std::sync::Arc;

use futures::FutureExt;
use http_body_util::{BodyExt, Full};
use hyper::body::Bytes;
use hyper::header::AUTHORIZATION;
use sha2::{Digest, Sha256};
use stell_proto::{Problem, REQUEST_ID, rpcs};
use subtle::ConstantTimeEq;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tonic::body::Body;
use tonic::service::Routes;
use tonic::{Code, Status};
use tower::Service;

use self::retries::{Gist, Retries};
use self::scopes::Need;
use super::{Api, MAX_REQUEST_BYTES};
use crate::access::Guest;
use crate::access::tokens::{MAX_CALLS, Token};
use crate::supervisor::Supervisor;

type Request = hyper::Request<Body>;
type Response = hyper::Response<Body>;

const WORKERS: &str = "/stell.worker.";
const MAX_ID_BYTES: usize = 128;

#[derive(Clone, Debug)]
pub(crate) struct Door {
    supervisor: Arc<Supervisor>,
    public: Routes,
    /// Each of these checks its own credential.
    for_workers: Routes,
    retries: Arc<Retries>,
    /// For the calls that need no token.
    open_calls: Arc<Semaphore>,
}

/// What the door has learnt of a request.
#[derive(Clone, Debug, Default)]
pub(super) struct Sender {
    /// The name of its token. Empty for the owner's.
    pub(super) token: String,
    /// The same for each retry, and for no other request. Empty if it has no id.
    pub(super) request: String,
}

impl Sender {
    pub(super) fn of<T>(request: &tonic::Request<T>) -> Self {
        request.extensions().get::<Self>().cloned().unwrap_or_default()
    }
}

impl Door {
    pub(crate) async fn new(supervisor: &Arc<Supervisor>) -> Self {
        let api = Api(supervisor.clone());
        Self {
            supervisor: supervisor.clone(),
            public: super::public_routes(api.clone()).await,
            for_workers: super::workers_routes(api),
            retries: Arc::default(),
            open_calls: Arc::new(Semaphore::new(MAX_CALLS)),
        }
    }

    /// For the Unix socket. The peer's uid would prove nothing: workers have it too.
    pub(super) async fn answer_local(self, owners: Arc<str>, request: Request) -> Response {
        if scopes::is_open(request.uri().path()) {
            forward(self.public, request).await
        } else if bool::from(bearer(&request).as_bytes().ct_eq(owners.as_bytes())) {
            self.carry_out(request, None).await.unwrap_or_else(refusal)
        } else {
            refusal(
                Problem::new(Code::Unauthenticated, "the token is missing or wrong")
                    .hint("send `authorization: Bearer TOKEN`; `stell status` names its file"),
            )
        }
    }

    /// For TLS, where the owner's token is worth nothing: it could not be revoked.
    pub(crate) async fn answer_remote(self, request: Request) -> Response {
        let guest = request.extensions().get::<Arc<Guest>>().cloned();
        let welcome = move || guest.iter().for_each(|guest| guest.welcome());
        let answered = if request.uri().path().starts_with(WORKERS) {
            let response = forward(self.for_workers, request).await;
            if Status::from_header_map(response.headers()).is_none() {
                welcome();
            }
            Ok(response)
        } else if scopes::is_open(request.uri().path()) {
            self.answer_anyone(request).await
        } else {
            let found = self.supervisor.access.tokens.find(bearer(&request));
            match found.inspect(|_| welcome()) {
                Ok(token) => self.answer_holder(token, request).await,
                Err(problem) => Err(problem),
            }
        };
        answered.unwrap_or_else(refusal)
    }

    async fn answer_anyone(self, request: Request) -> Result<Response, Problem> {
        let place = take_place(&self.open_calls)?;
        Ok(relay::until(future::pending().boxed(), place, forward(self.public, request).await))
    }

    async fn answer_holder(self, token: Token, request: Request) -> Result<Response, Problem> {
        Need::of(request.uri().path()).require(&token)?;
        let (place, is_unary) = (take_place(&token.calls)?, rpcs::is_unary(request.uri().path()));
        let (supervisor, watched) = (self.supervisor.clone(), token.clone());
        let mut lapse = async move { supervisor.access.tokens.lapse(&watched).await }.boxed();
        let call = async {
            let request = caller::replace(&self.supervisor, request).await?;
            self.carry_out(request, Some(&token)).await
        };
        let response = tokio::select! {
            // A token may revoke itself, and is told that it has.
            biased;
            response = call => response?,
            problem = &mut lapse => return Err(problem),
        };
        Ok(if is_unary { response } else { relay::until(lapse, place, response) })
    }

    /// For a request that may be made.
    async fn carry_out(
        &self,
        request: Request,
        token: Option<&Token>,
    ) -> Result<Response, Problem> {
        let id = id_of(&request, token)?;
        let (mut head, body) = request.into_parts();
        let token = token.map(|token| token.name.clone()).unwrap_or_default();
        head.extensions.insert(Sender { token, request: id.clone().unwrap_or_default() });
        head.extensions.insert(Arc::new(self.supervisor.busy()));
        let routes = self.public.clone();
        let Some(id) = id else {
            return Ok(forward(routes, Request::from_parts(head, body)).await);
        };
        // Read first, so that no retry waits for an attempt whose connection died halfway.
        let framed = read(body).await?;
        let gist = Gist::of(head.uri.path(), &framed);
        let request = Request::from_parts(head, body_of(framed));
        self.retries.once(id, gist, forward(routes, request).boxed()).await
    }
}

fn bearer(request: &Request) -> &str {
    let header = request.headers().get(AUTHORIZATION).and_then(|value| value.to_str().ok());
    header.and_then(|header| header.strip_prefix("Bearer ")).unwrap_or_default()
}

/// A digest, so that one client's ids say nothing of another's. A call that only reads has none.
fn id_of(request: &Request, token: Option<&Token>) -> Result<Option<String>, Problem> {
    let (path, given) = (request.uri().path(), request.headers().get(REQUEST_ID));
    let Some(given) = given.filter(|_| rpcs::is_unary(path) && !Need::of(path).only_reads()) else {
        return Ok(None);
    };
    if !(1..=MAX_ID_BYTES).contains(&given.len()) {
        return Err(Problem::invalid(format!("`{REQUEST_ID}` has 1 to {MAX_ID_BYTES} characters")));
    }
    let holder = token.map_or("", |token| token.sha256.as_str());
    let whole = [format!("{holder} {path} ").as_bytes(), given.as_bytes()].concat();
    Ok(Some(hex::encode(&Sha256::digest(whole)[..16])))
}

fn take_place(calls: &Arc<Semaphore>) -> Result<OwnedSemaphorePermit, Problem> {
    calls.clone().try_acquire_owned().map_err(|_| {
        Problem::limit(format!("a token may have at most {MAX_CALLS} calls open at once"))
    })
}

/// A router is always ready.
async fn forward(mut routes: Routes, request: Request) -> Response {
    let Ok(response) = routes.call(request).await;
    response
}

/// All of a request that is one message, with the five bytes that frame it.
async fn read(mut body: Body) -> Result<Vec<u8>, Problem> {
    let mut whole = Vec::new();
    while let Some(frame) = body.frame().await {
        whole.extend_from_slice(&frame?.into_data().unwrap_or_default());
        if whole.len() > MAX_REQUEST_BYTES + caller::FRAME_BYTES {
            let limit = format!("a request may have at most {} MiB", MAX_REQUEST_BYTES >> 20);
            return Err(Problem::new(Code::OutOfRange, limit));
        }
    }
    Ok(whole)
}

fn body_of(bytes: Vec<u8>) -> Body {
    Body::new(Full::new(Bytes::from(bytes)))
}

fn refusal(problem: Problem) -> Response {
    Status::from(problem).into_http()
}
