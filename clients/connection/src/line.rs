//! The way to a supervisor on another machine. All calls share one connection, which is made anew
//! when it breaks, and a call that it has cut off is repeated as far as [`Repeat`] allows.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use http::HeaderValue;
use http_body_util::{BodyExt, Full};
use stell_proto::tls::HANDSHAKE;
use stell_proto::v1::supervisor_service_client::SupervisorServiceClient;
use stell_proto::v1::{StatusRequest, StatusResponse};
use stell_proto::{Address, Problem, REQUEST_ID};
use tokio::time::{Instant, sleep, timeout};
use tonic::body::Body;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::Channel;
use tonic::{Code, Status};

use crate::Token;
use crate::repeat::Repeat;
use crate::wire::{self, Request, Response, Wire};

/// How long a call is tried again after its first break.
const PERSISTENCE: Duration = Duration::from_secs(120);
/// A connection that is silent for this long may be from another network, and a new one is tried.
const DOUBT: Duration = Duration::from_secs(5);
const SHORTEST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(3);

#[derive(Debug)]
pub(crate) struct Line {
    pub(crate) address: Address,
    pub(crate) token: Token,
    /// Says that a call waits for the connection.
    tell: fn(&str),
    link: Mutex<Option<Arc<Link>>>,
}

/// One connection, and so one process.
#[derive(Debug)]
struct Link {
    channel: Channel,
    status: StatusResponse,
}

impl Line {
    pub(crate) fn new(address: Address, tell: fn(&str)) -> Result<Self, Problem> {
        Ok(Self { token: Token(address.authorization()?), address, tell, link: Mutex::default() })
    }

    /// Makes sure that the supervisor answers, and fails at once if it does not.
    pub(crate) async fn greet(&self) -> Result<StatusResponse, Problem> {
        if let Some(link) = self.current() {
            match self.ask_status(&link.channel, DOUBT).await {
                Err(problem) if problem.code == Code::Unavailable => self.discard(&link),
                answered => return answered,
            }
        }
        Ok(self.dial().await?.status.clone())
    }

    /// Makes a call whose request is one message, as all are.
    pub(crate) async fn carry(&self, request: Request) -> Result<Response, Problem> {
        let repeat = Repeat::of(request.uri().path());
        if repeat == Repeat::Never {
            let link = self.link().await?;
            let sent = wire::send(link.channel.clone(), request).await;
            return sent.map_err(|_| {
                self.discard(&link);
                self.in_doubt("was lost")
            });
        }
        let (mut head, body) = request.into_parts();
        if repeat.needs_id() && !head.headers.contains_key(REQUEST_ID) {
            let id = HeaderValue::try_from(format!("{:032x}", rand::random::<u128>()));
            head.headers.insert(REQUEST_ID, id.map_err(Problem::failed)?);
        }
        let message = body.collect().await?.to_bytes();
        self.persist(http::Request::from_parts(head, message), repeat).await
    }

    async fn persist(
        &self,
        request: http::Request<Bytes>,
        repeat: Repeat,
    ) -> Result<Response, Problem> {
        let (mut first, mut broken_at, mut breaks) = (None, None, 0);
        loop {
            match self.link().await {
                Ok(link) => {
                    let process = (link.status.pid, link.status.started);
                    if *first.get_or_insert(process) != process && repeat == Repeat::WhileRemembered
                    {
                        return Err(self.in_doubt("has been started again"));
                    }
                    match exchange(link.channel.clone(), request.clone()).await {
                        Ok(response) => return Ok(response),
                        Err(_) => self.discard(&link),
                    }
                }
                Err(problem) if problem.code == Code::Unavailable => {}
                Err(problem) => return Err(problem),
            }
            if broken_at.get_or_insert_with(Instant::now).elapsed() > PERSISTENCE {
                return Err(self.in_doubt("was lost for two minutes"));
            }
            breaks += 1;
            // The first break may only be that of a connection which has long been idle.
            if breaks == 2 {
                (self.tell)(&self.outage());
            }
            sleep(pause(breaks)).await;
        }
    }

    /// What the user is told while a client waits for the supervisor.
    pub(crate) fn outage(&self) -> String {
        format!("lost the connection to {}; trying again", self.address)
    }

    fn in_doubt(&self, what: &str) -> Problem {
        let message = format!("the supervisor at {} {what}, and gave no answer", self.address);
        Problem::new(Code::Unavailable, message)
            .hint("the request may have had its effect, so look before you repeat it")
    }

    async fn link(&self) -> Result<Arc<Link>, Problem> {
        match self.current() {
            Some(link) => Ok(link),
            None => self.dial().await,
        }
    }

    async fn dial(&self) -> Result<Arc<Link>, Problem> {
        let channel = self.address.connect().await?;
        let status = self.ask_status(&channel, HANDSHAKE).await?;
        let link = Arc::new(Link { channel, status });
        *self.kept() = Some(link.clone());
        Ok(link)
    }

    async fn ask_status(
        &self,
        channel: &Channel,
        patience: Duration,
    ) -> Result<StatusResponse, Problem> {
        let authorized = InterceptedService::new(Wire::socket(channel.clone()), self.token.clone());
        let mut client = SupervisorServiceClient::new(authorized);
        let answer = timeout(patience, client.status(StatusRequest {})).await;
        let answer = answer.unwrap_or_else(|_| Err(Status::unavailable("it does not answer")));
        answer.map(tonic::Response::into_inner).map_err(|status| {
            let (problem, address) = (Problem::from(status), &self.address);
            let message = match problem.code {
                Code::Unavailable => format!("cannot reach {address}: {}", problem.message),
                _ => format!("{address} refuses this client: {}", problem.message),
            };
            Problem { message, ..problem }
        })
    }

    fn current(&self) -> Option<Arc<Link>> {
        self.kept().clone()
    }

    /// Calls that are open on it go on, if they can.
    fn discard(&self, link: &Arc<Link>) {
        self.kept().take_if(|kept| Arc::ptr_eq(kept, link));
    }

    fn kept(&self) -> MutexGuard<'_, Option<Arc<Link>>> {
        self.link.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// It fails only if the connection does: a refusal is a response too.
async fn exchange(channel: Channel, request: http::Request<Bytes>) -> Result<Response, Status> {
    let request = request.map(|message| Body::new(Full::new(message)));
    let (head, body) = wire::send(channel, request).await?.into_parts();
    let whole = body.collect().await?;
    Ok(Response::from_parts(head, Body::new(whole)))
}

/// How long to wait after this many breaks in a row.
pub(crate) fn pause(breaks: u32) -> Duration {
    SHORTEST_PAUSE.saturating_mul(2_u32.saturating_pow(breaks)).min(LONGEST_PAUSE)
}
