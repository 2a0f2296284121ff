//! A running `stell gateway`.

use std::io::{self, Read, Write};
use std::net::TcpStream;

use crate::harness::*;

pub(crate) struct Local {
    pub(crate) port: u16,
    pub(crate) token: String,
    pub(crate) process: Running,
}

impl Local {
    pub(crate) fn start(world: &World) -> Self {
        let process = world.stell(["gateway", "--port", "0"]).start();
        let line =
            wait_for("the address", || Some(process.stdout().split_once('\n')?.0.to_owned()));
        let rest = line.strip_prefix("http://127.0.0.1:").unwrap();
        let (port, token) = rest.split_once("/v1?token=").unwrap();
        Self { port: port.parse().unwrap(), token: token.into(), process }
    }

    /// Asks `model` to answer `prompt`, and gives the whole response.
    pub(crate) fn chat(&self, token: &str, model: &str, prompt: &str) -> io::Result<String> {
        let body = json!({ "model": model, "messages": [{ "role": "user", "content": prompt }] });
        let mut socket = TcpStream::connect(("127.0.0.1", self.port))?;
        socket.set_read_timeout(Some(PATIENCE))?;
        socket.write_all(request("/v1/chat/completions", token, "close", &body).as_bytes())?;
        let mut response = String::new();
        socket.read_to_string(&mut response).map(|_| response)
    }
}

pub(crate) fn request(path: &str, token: &str, connection: &str, body: &Value) -> String {
    let body = body.to_string();
    format!(
        "POST {path} HTTP/1.1\r\nhost: 127.0.0.1\r\nauthorization: Bearer {token}\r\n\
         connection: {connection}\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    )
}
