//! An HTTP server that gives prepared answers, and that can misbehave as real ones do.

use std::collections::BTreeMap;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::{JoinHandle, JoinSet};
use tokio_rustls::TlsAcceptor;

#[derive(Clone)]
pub(super) struct Answer {
    status: u16,
    headers: String,
    body: String,
    ending: Ending,
}

#[derive(Clone, Copy)]
pub(super) enum Ending {
    Proper,
    /// The connection is closed in the middle of the body.
    Cut,
    /// Nothing more is sent until the client leaves.
    Stall,
    /// The body is sent again and again.
    Never,
}

impl Answer {
    pub(super) fn new(status: u16, body: impl ToString) -> Self {
        Self { status, headers: String::new(), body: body.to_string(), ending: Ending::Proper }
    }

    pub(super) fn ok(body: impl ToString) -> Self {
        Self::new(200, body)
    }

    /// A failure that asks for no wait, which keeps a test of retries quick.
    pub(super) fn brief(status: u16) -> Self {
        Self::new(status, "try again").header("retry-after", "0")
    }

    pub(super) fn header(self, name: &str, value: &str) -> Self {
        Self { headers: format!("{}{name}: {value}\r\n", self.headers), ..self }
    }

    pub(super) fn ending(self, ending: Ending) -> Self {
        Self { ending, ..self }
    }
}

#[derive(Clone)]
pub(super) struct Request {
    /// Such as `POST /v1/messages`.
    pub(super) line: String,
    pub(super) headers: BTreeMap<String, String>,
    pub(super) body: Value,
}

#[derive(Default)]
pub(super) struct Seen {
    pub(super) requests: Vec<Request>,
    pub(super) opened: usize,
    pub(super) closed: usize,
}

pub(super) struct Server {
    pub(super) address: SocketAddr,
    seen: watch::Sender<Seen>,
    task: JoinHandle<()>,
}

impl Server {
    /// The last answer is repeated.
    pub(super) async fn start(answers: impl IntoIterator<Item = Answer>) -> Self {
        Self::with_tls(None, answers).await
    }

    pub(super) async fn with_tls(
        tls: Option<TlsAcceptor>,
        answers: impl IntoIterator<Item = Answer>,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let answers: Arc<[Answer]> = answers.into_iter().collect();
        let seen = watch::Sender::new(Seen::default());
        let log = seen.clone();
        let task = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((socket, _)) = listener.accept().await {
                socket.set_nodelay(true).unwrap();
                let (tls, answers, log) = (tls.clone(), Arc::clone(&answers), log.clone());
                log.send_modify(|seen| seen.opened += 1);
                connections.spawn(async move {
                    let ended = match tls {
                        Some(tls) => serve(tls.accept(socket).await?, &answers, &log).await,
                        None => serve(socket, &answers, &log).await,
                    };
                    log.send_modify(|seen| seen.closed += 1);
                    ended
                });
            }
        });
        Self { address, seen, task }
    }

    pub(super) fn origin(&self) -> String {
        format!("http://{}", self.address)
    }

    pub(super) fn requests(&self) -> Vec<Request> {
        self.seen.borrow().requests.clone()
    }

    pub(super) fn connections(&self) -> usize {
        self.seen.borrow().opened
    }

    pub(super) async fn until(&self, condition: impl FnMut(&Seen) -> bool) {
        self.seen.subscribe().wait_for(condition).await.unwrap();
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn serve(
    socket: impl AsyncRead + AsyncWrite + Unpin,
    answers: &[Answer],
    log: &watch::Sender<Seen>,
) -> io::Result<()> {
    let mut socket = BufReader::new(socket);
    while let Some(request) = read_request(&mut socket).await? {
        let number = log.borrow().requests.len().min(answers.len() - 1);
        log.send_modify(|seen| seen.requests.push(request));
        let Answer { status, headers, body, ending } = &answers[number];
        let head = format!("HTTP/1.1 {status} -\r\ntransfer-encoding: chunked\r\n{headers}\r\n");
        socket.write_all(head.as_bytes()).await?;
        let chunk = format!("{:x}\r\n{body}\r\n", body.len());
        if !body.is_empty() {
            socket.write_all(chunk.as_bytes()).await?;
        }
        match ending {
            Ending::Proper => socket.write_all(b"0\r\n\r\n").await?,
            Ending::Cut => break,
            Ending::Stall => {}
            Ending::Never => loop {
                socket.write_all(chunk.as_bytes()).await?;
            },
        }
        socket.flush().await?;
    }
    Ok(())
}

async fn read_request(
    socket: &mut BufReader<impl AsyncRead + Unpin>,
) -> io::Result<Option<Request>> {
    let mut lines = (&mut *socket).lines();
    let Some(line) = lines.next_line().await? else { return Ok(None) };
    let mut headers = BTreeMap::new();
    while let Some((name, value)) = lines.next_line().await?.unwrap_or_default().split_once(": ") {
        headers.insert(name.to_owned(), value.to_owned());
    }
    let mut body = vec![0; headers.get("content-length").map_or(0, |size| size.parse().unwrap())];
    socket.read_exact(&mut body).await?;
    let line = line.trim_end_matches(" HTTP/1.1").to_owned();
    Ok(Some(Request { line, headers, body: serde_json::from_slice(&body).unwrap_or_default() }))
}
