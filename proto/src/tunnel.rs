//! A socket's bytes as a pair of gRPC streams, by which a pod's sockets reach the supervisor.

use std::io;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::UnixStream;
use tokio::sync::mpsc;
use tonic::Streaming;
use tonic::codegen::tokio_stream::wrappers::ReceiverStream;
use tonic::transport::{Channel, Endpoint, Server};

use crate::channel;
use crate::worker::v1::Chunk;

/// The variable that holds a pod's address of its supervisor, with its credential as the token.
pub const ADDRESS_VARIABLE: &str = "STELL_OUTPOST";
/// The folder in a pod's `STELL_HOME` that holds what it has been sent, and may be a shared volume.
pub const CACHE_FOLDER: &str = "cache";
/// The metadata of `Join` that holds the pod's version.
pub const VERSION_KEY: &str = "stell-version";
/// The metadata of `Tap` that holds the socket's number.
pub const SOCKET_KEY: &str = "stell-socket";

const CHUNK_BYTES: usize = 32 << 10;
const STREAM_WINDOW: u32 = 1 << 20;
/// More than all streams take together, so that stalled downloads cannot hold up a heartbeat.
const CONNECTION_WINDOW: u32 = 256 * STREAM_WINDOW;

/// Either kind of socket, behind one copy of the code that carries it.
pub trait Socket: AsyncRead + AsyncWrite + Send + Unpin {}

impl<S: AsyncRead + AsyncWrite + Send + Unpin> Socket for S {}

/// What [`carry`] fills, and the stream to hand to gRPC.
pub fn outlet() -> (mpsc::Sender<Chunk>, ReceiverStream<Chunk>) {
    let (sender, receiver) = mpsc::channel(2);
    (sender, ReceiverStream::new(receiver))
}

/// Returns when both directions have ended or either has failed. Dropping it ends both.
pub async fn carry(
    socket: Box<dyn Socket>,
    mut incoming: Streaming<Chunk>,
    outgoing: mpsc::Sender<Chunk>,
) {
    let (mut reader, mut writer) = tokio::io::split(socket);
    let inward = async move {
        while let Some(Chunk { data }) = incoming.message().await.map_err(io::Error::other)? {
            writer.write_all(&data).await?;
        }
        writer.shutdown().await
    };
    let outward = async move {
        loop {
            let mut data = Vec::with_capacity(CHUNK_BYTES);
            if reader.read_buf(&mut data).await? == 0 {
                return io::Result::Ok(());
            }
            outgoing.send(Chunk { data }).await.map_err(io::Error::other)?;
        }
    };
    let _ = tokio::try_join!(inward, outward);
}

/// The supervisor's end of the connection that `Join` carries.
pub fn client(socket: UnixStream) -> Channel {
    let endpoint = Endpoint::from_static("http://localhost")
        .initial_stream_window_size(STREAM_WINDOW)
        .initial_connection_window_size(CONNECTION_WINDOW);
    channel::through(&endpoint, socket)
}

/// The pod's end of it.
pub fn server() -> Server {
    Server::builder()
        .initial_stream_window_size(STREAM_WINDOW)
        .initial_connection_window_size(CONNECTION_WINDOW)
}
