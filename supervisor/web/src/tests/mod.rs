//! The client against servers on loopback that answer with fixed bytes.

mod bodies;
mod markdown;
mod routes;

use std::net::SocketAddr;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

use crate::{Client, Endpoint, Environment, Error, Network, RESULT_BYTES, Request, Route};

/// Sends every host the same way.
impl Network for Route {
    async fn admit(&mut self, _: &Endpoint) -> Result<Route, Error> {
        Ok(self.clone())
    }
}

async fn listen() -> (TcpListener, SocketAddr) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    (listener, address)
}

/// Answers one request with 200, and gives the request's head.
async fn answer(mut peer: impl AsyncRead + AsyncWrite + Unpin, head: &str, body: &[u8]) -> String {
    let mut request = Vec::new();
    while !request.ends_with(b"\r\n\r\n") {
        request.push(peer.read_u8().await.unwrap());
    }
    let head = format!("HTTP/1.1 200 OK\r\ncontent-length: {}\r\n{head}\r\n\r\n", body.len());
    // A client that has had enough hangs up.
    _ = peer.write_all(&[head.as_bytes(), body].concat()).await;
    _ = peer.flush().await;
    String::from_utf8(request).unwrap()
}

async fn serve(head: &str, body: &[u8]) -> (SocketAddr, JoinHandle<String>) {
    let ((listener, address), head, body) = (listen().await, head.to_owned(), body.to_owned());
    let server = async move { answer(listener.accept().await.unwrap().0, &head, &body).await };
    (address, tokio::spawn(server))
}

async fn fetch(route: Route, url: &str, variables: &[(&str, &str)]) -> Result<String, Error> {
    let environment: Environment = variables.iter().map(|&(a, b)| (a.into(), b.into())).collect();
    Client::new(route, &environment).fetch(Request::new("GET", url)?, 0).await
}

/// What the model reads of a reply with these headers and this body.
async fn shown(head: &str, body: &[u8]) -> String {
    let (address, _) = serve(head, body).await;
    let text =
        fetch(Route::Direct(vec![address]), &format!("http://{address}/"), &[]).await.unwrap();
    assert!(text.len() <= RESULT_BYTES, "{} bytes", text.len());
    text
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(
        text.contains(part),
        "{part:?} is not in:\n{}",
        &text[..text.floor_char_boundary(2000)]
    );
}
