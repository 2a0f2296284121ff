//! A proxy under test, with a scripted gate and resolver, and peers that speak HTTP by hand.

use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;

use stell_proxy::{BoxFuture, Gate, Resolver, Upstream, serve};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Mutex, Notify};
use tokio::task::JoinHandle;

/// Admits every host but `refused.test`, and `waiting.test` only once the user has answered.
/// Resolves every name but `unknown.test` to loopback.
#[derive(Default)]
pub(crate) struct Policy {
    granted: Vec<SocketAddr>,
    pub(crate) asked: Notify,
    pub(crate) answered: Notify,
    events: Mutex<Vec<String>>,
}

impl Gate for Policy {
    fn admit<'a>(&'a self, host: &'a str, port: u16) -> BoxFuture<'a, Result<(), String>> {
        Box::pin(async move {
            self.events.lock().await.push(format!("admit {host}"));
            if host == "waiting.test" {
                self.asked.notify_one();
                self.answered.notified().await;
            }
            if host == "refused.test" {
                Err(format!("the user refused {host}:{port}"))
            } else {
                Ok(())
            }
        })
    }

    fn grants_address(&self, address: SocketAddr) -> bool {
        self.granted.contains(&address)
    }
}

impl Resolver for Policy {
    fn resolve<'a>(&'a self, host: &'a str) -> BoxFuture<'a, io::Result<Vec<IpAddr>>> {
        Box::pin(async move {
            self.events.lock().await.push(format!("resolve {host}"));
            match host {
                "unknown.test" => Err(io::Error::other("no such name")),
                _ => Ok(vec![Ipv4Addr::LOCALHOST.into()]),
            }
        })
    }
}

pub(crate) struct Proxy {
    address: SocketAddr,
    pub(crate) policy: Arc<Policy>,
    pub(crate) task: JoinHandle<()>,
}

impl Proxy {
    /// A proxy that is granted the addresses of `servers`.
    pub(crate) async fn start(servers: &[&Server], upstream: Upstream) -> io::Result<Self> {
        let Server { listener, address } = Server::start().await?;
        let granted = servers.iter().map(|server| server.address).collect();
        let policy = Arc::new(Policy { granted, ..Policy::default() });
        let task = tokio::spawn(serve(listener, policy.clone(), policy.clone(), upstream));
        Ok(Self { address, policy, task })
    }

    pub(crate) async fn connect(&self) -> io::Result<Peer> {
        Ok(Peer(BufReader::new(TcpStream::connect(self.address).await?)))
    }

    /// Opens a connection and sends a request without headers, such as `GET http://a.test/`.
    pub(crate) async fn request(&self, request: &str) -> io::Result<Peer> {
        let mut client = self.connect().await?;
        client.send(&format!("{request} HTTP/1.1\r\n\r\n")).await?;
        Ok(client)
    }

    pub(crate) async fn events(&self) -> Vec<String> {
        self.policy.events.lock().await.clone()
    }
}

pub(crate) struct Server {
    listener: TcpListener,
    pub(crate) address: SocketAddr,
}

impl Server {
    pub(crate) async fn start() -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        Ok(Self { address: listener.local_addr()?, listener })
    }

    pub(crate) fn named(&self, host: &str) -> String {
        format!("{host}:{}", self.address.port())
    }

    pub(crate) async fn accept(&self) -> io::Result<Peer> {
        Ok(Peer(BufReader::new(self.listener.accept().await?.0)))
    }

    /// Answers one request with `body`, and returns that request.
    pub(crate) async fn answer(&self, body: &str) -> io::Result<String> {
        let mut peer = self.accept().await?;
        let request = peer.message().await?;
        let head =
            format!("HTTP/1.0 200 OK\r\nConnection: close\r\nContent-Length: {}", body.len());
        peer.send(&format!("{head}\r\n\r\n{body}")).await?;
        Ok(request)
    }
}

pub(crate) struct Peer(BufReader<TcpStream>);

impl Peer {
    pub(crate) async fn send(&mut self, text: &str) -> io::Result<()> {
        self.0.write_all(text.as_bytes()).await
    }

    pub(crate) async fn stop_sending(&mut self) -> io::Result<()> {
        self.0.shutdown().await
    }

    pub(crate) async fn line(&mut self) -> io::Result<String> {
        let mut line = String::new();
        self.0.read_line(&mut line).await?;
        Ok(line)
    }

    /// A head, and as much body as its `Content-Length` says.
    pub(crate) async fn message(&mut self) -> io::Result<String> {
        let mut message = String::new();
        while !message.ends_with("\r\n\r\n") && self.0.read_line(&mut message).await? > 0 {}
        let length =
            message.lines().find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok());
        (&mut self.0).take(length.unwrap_or(0)).read_to_string(&mut message).await?;
        Ok(message)
    }

    /// Everything up to the end of the connection.
    pub(crate) async fn rest(&mut self) -> io::Result<String> {
        let mut rest = String::new();
        self.0.read_to_string(&mut rest).await?;
        Ok(rest)
    }
}

#[track_caller]
pub(crate) fn assert_reply(reply: &str, status: u16, text: &str) {
    assert!(reply.starts_with(&format!("HTTP/1.1 {status}")) && reply.contains(text), "{reply}");
}
