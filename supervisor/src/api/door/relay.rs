//! Ending a stream when its token lapses.

use futures::future::BoxFuture;
use http_body_util::{BodyExt, StreamBody};
use hyper::HeaderMap;
use hyper::body::Frame;
use stell_proto::Problem;
use tokio::sync::{OwnedSemaphorePermit, mpsc};
use tokio_stream::wrappers::ReceiverStream;
use tonic::Status;
use tonic::body::Body;

use super::Response;

/// The response, for as long as `lapse` is pending. A task of its own passes it on, so that what
/// feeds the stream ends on time even for a client that has stopped reading.
pub(super) fn until(
    lapse: BoxFuture<'static, Problem>,
    place: OwnedSemaphorePermit,
    response: Response,
) -> Response {
    if Status::from_header_map(response.headers()).is_some() {
        return response;
    }
    let ((head, mut body), (out, frames)) = (response.into_parts(), mpsc::channel(1));
    tokio::spawn(async move {
        let passing = async {
            while let Some(frame) = body.frame().await {
                let _ = out.send(frame).await;
            }
        };
        let problem = tokio::select! {
            biased;
            () = out.closed() => return,
            problem = lapse => problem,
            () = passing => return,
        };
        drop((body, place));
        let mut trailers = HeaderMap::new();
        let ended = Status::from(problem).add_header(&mut trailers);
        let _ = out.send(ended.map(|()| Frame::trailers(trailers))).await;
    });
    Response::from_parts(head, Body::new(StreamBody::new(ReceiverStream::new(frames))))
}
