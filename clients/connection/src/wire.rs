//! What carries a client's calls: one socket, or a [`Line`] that outlasts its sockets.

use std::sync::Arc;
use std::task::{Context, Poll};

use futures::FutureExt;
use futures::future::BoxFuture;
use tonic::Status;
use tonic::body::Body;
use tonic::transport::Channel;
use tower::{Service, ServiceExt};

use crate::line::Line;

pub(crate) type Request = http::Request<Body>;
pub(crate) type Response = http::Response<Body>;

/// The transport under every typed client, so that none knows where its supervisor is.
#[derive(Clone, Debug)]
pub struct Wire(Kind);

#[derive(Clone, Debug)]
enum Kind {
    Socket(Channel),
    Line(Arc<Line>),
}

impl Wire {
    pub(crate) fn socket(channel: Channel) -> Self {
        Self(Kind::Socket(channel))
    }

    pub(crate) fn line(line: Arc<Line>) -> Self {
        Self(Kind::Line(line))
    }
}

impl Service<Request> for Wire {
    type Response = Response;
    type Error = Status;
    type Future = BoxFuture<'static, Result<Response, Status>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Status>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request) -> Self::Future {
        match self.0.clone() {
            Kind::Socket(channel) => send(channel, request).boxed(),
            Kind::Line(line) => async move { Ok(line.carry(request).await?) }.boxed(),
        }
    }
}

pub(crate) async fn send(channel: Channel, request: Request) -> Result<Response, Status> {
    channel.oneshot(request).await.map_err(|error| Status::from_error(Box::new(error)))
}
