//! A server on standard input and output, where many also print banners and logs.

use std::io::{self, Cursor};

use futures::stream;
use rmcp::model::ProtocolVersion;
use rmcp::service::ClientLifecycleMode;
use rmcp::transport::async_rw::AsyncRwTransport;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, BufReader};
use tokio_util::io::StreamReader;

use crate::{Connection, Error, Log};

/// A longer line is taken for a message.
const LONGEST_NOISE: u64 = 64 << 10;

/// How a conversation is opened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Greeting {
    /// With `server/discover`, and then with `initialize` if the server is of the earlier era.
    Discover,
    /// With `initialize` at once. Some servers die of any other first request.
    Initialize,
}

impl Connection {
    /// Whatever the server prints that is no message goes to `log`.
    pub async fn over_pipes(
        output: impl AsyncRead + Send + Unpin + 'static,
        input: impl AsyncWrite + Send + Unpin + 'static,
        greeting: Greeting,
        log: Log,
    ) -> Result<Self, Error> {
        let sieve = Sieve { source: BufReader::new(output), is_in_line: false, log: log.clone() };
        let messages = StreamReader::new(Box::pin(stream::try_unfold(sieve, Sieve::next)));
        let lifecycle = match greeting {
            Greeting::Initialize => ClientLifecycleMode::Initialize,
            Greeting::Discover => ClientLifecycleMode::Auto {
                preferred_versions: vec![ProtocolVersion::LATEST],
                legacy_version: None,
            },
        };
        Self::open(AsyncRwTransport::new_client(messages, input), lifecycle, log).await
    }
}

struct Sieve<R> {
    source: BufReader<R>,
    is_in_line: bool,
    log: Log,
}

impl<R: AsyncRead + Unpin> Sieve<R> {
    /// The next piece of a message.
    async fn next(mut self) -> io::Result<Option<(Cursor<Vec<u8>>, Self)>> {
        loop {
            let mut piece = Vec::new();
            if (&mut self.source).take(LONGEST_NOISE).read_until(b'\n', &mut piece).await? == 0 {
                return Ok(None);
            }
            let goes_on = !piece.ends_with(b"\n") && piece.len() as u64 == LONGEST_NOISE;
            if !std::mem::replace(&mut self.is_in_line, goes_on) {
                let is_message = goes_on || String::from_utf8_lossy(&piece).contains("\"jsonrpc\"");
                // Noise without a line break runs into the message after it.
                let start = piece.iter().position(|byte| *byte == b'{').filter(|_| is_message);
                let message = piece.split_off(start.unwrap_or(piece.len()));
                self.log.write(std::mem::replace(&mut piece, message));
            }
            if !piece.is_empty() {
                return Ok(Some((Cursor::new(piece), self)));
            }
        }
    }
}
