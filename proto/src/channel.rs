//! gRPC over a socket that is already connected.

use std::io;
use std::os::unix::net;

use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::UnixStream;
use tonic::codegen::tokio_stream::{self as stream, Stream, StreamExt};
use tonic::transport::{Channel, Endpoint};

/// The largest message that either side accepts. A model request with images is the largest.
pub const MAX_MESSAGE_BYTES: usize = 64 << 20;

/// Registers a socket with the runtime.
pub fn adopt(socket: impl Into<net::UnixStream>) -> io::Result<UnixStream> {
    let socket = socket.into();
    socket.set_nonblocking(true)?;
    UnixStream::from_std(socket)
}

/// A client's end. It never reconnects: once the socket has closed, every call fails.
pub fn over(socket: UnixStream) -> Channel {
    through(&Endpoint::from_static("http://localhost"), socket)
}

pub(crate) fn through<S>(endpoint: &Endpoint, socket: S) -> Channel
where
    S: AsyncRead + AsyncWrite + Send + Unpin + 'static,
{
    let mut socket = Some(TokioIo::new(socket));
    let connect = tower::service_fn(move |_| {
        std::future::ready(socket.take().ok_or(io::Error::from(io::ErrorKind::BrokenPipe)))
    });
    endpoint.connect_with_connector_lazy(connect)
}

/// What a server listens on to serve one socket. tonic shuts down when this stream ends, so it never does.
pub fn only(socket: UnixStream) -> impl Stream<Item = io::Result<UnixStream>> {
    stream::once(Ok(socket)).chain(stream::pending())
}
