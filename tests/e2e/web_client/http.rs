//! A running `stell web`, and HTTP/1.0 by hand: any header can be sent, and no body is chunked.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use crate::harness::*;

pub(super) struct Web {
    pub(super) port: u16,
    pub(super) token: String,
    pub(super) process: Running,
}

/// A response whose body is yet to be read.
pub(super) struct Answer {
    pub(super) status: u16,
    /// Its lines, with the names in lower case.
    pub(super) head: String,
    body: BufReader<TcpStream>,
}

/// A server-sent event. The default one has no name.
#[derive(Debug, Default)]
pub(super) struct Message {
    pub(super) name: String,
    pub(super) id: Option<String>,
    pub(super) data: Value,
}

impl Web {
    pub(super) fn start(world: &World) -> Self {
        Self::of(world.stell(["web", "--no-open", "--port", "0"]).start())
    }

    pub(super) fn of(process: Running) -> Self {
        let line =
            wait_for("the address", || Some(process.stdout().split_once('\n')?.0.to_owned()));
        let rest = line.strip_prefix("http://127.0.0.1:").unwrap();
        let (port, token) = rest.split_once("/?token=").unwrap();
        Self { port: port.parse().unwrap(), token: token.into(), process }
    }

    pub(super) fn bearer(&self) -> String {
        format!("Authorization: Bearer {}", self.token)
    }

    pub(super) fn connect(&self) -> TcpStream {
        let socket = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        socket
    }

    /// `line` is as in `GET /path`. `Host` and `Content-Length` are added unless they are given.
    pub(super) fn send(&self, line: &str, headers: &[&str], body: &str) -> Answer {
        let defaults =
            [format!("Host: 127.0.0.1:{}", self.port), format!("Content-Length: {}", body.len())];
        let is_given = |default: &&str| headers.iter().any(|it| it.starts_with(&default[..5]));
        let defaults = defaults.iter().map(String::as_str).filter(|it| !is_given(it));
        let headers = Vec::from_iter(defaults.chain(headers.iter().copied())).join("\r\n");
        let mut socket = self.connect();
        socket.write_all(format!("{line} HTTP/1.0\r\n{headers}\r\n\r\n{body}").as_bytes()).unwrap();
        let (mut head, mut body) = (String::new(), BufReader::new(socket));
        while !head.ends_with("\r\n\r\n") {
            assert_ne!(body.read_line(&mut head).unwrap(), 0, "{head}");
        }
        Answer { status: head[9..12].parse().unwrap(), head, body }
    }

    /// With the token.
    pub(super) fn get(&self, path: &str) -> Answer {
        self.send(&format!("GET {path}"), &[&self.bearer()], "")
    }

    /// With the token.
    pub(super) fn call(&self, line: &str, body: impl ToString) -> Answer {
        self.send(line, &[&self.bearer()], &body.to_string())
    }

    /// Starts a turn in a new session.
    pub(super) fn create(&self, world: &World, prompt: &str) -> Session {
        let made = self.call("POST /api/sessions", json!({"prompt": {"text": prompt}})).json(200);
        world.session_by_id(made["session"]["id"].as_str().unwrap())
    }
}

impl Answer {
    #[track_caller]
    pub(super) fn header(&self, name: &str) -> &str {
        let value = self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
        value.unwrap_or_else(|| panic!("no {name} in {}", self.head))
    }

    /// Asserts the status.
    #[track_caller]
    pub(super) fn bytes(mut self, status: u16) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.body.read_to_end(&mut bytes).unwrap();
        assert_eq!(self.status, status, "{}", String::from_utf8_lossy(&bytes));
        bytes
    }

    #[track_caller]
    pub(super) fn text(self, status: u16) -> String {
        String::from_utf8(self.bytes(status)).unwrap()
    }

    #[track_caller]
    pub(super) fn json(self, status: u16) -> Value {
        assert_eq!(self.header("content-type"), "application/json");
        serde_json::from_str(&self.text(status)).unwrap()
    }

    #[track_caller]
    pub(super) fn messages(self) -> impl Iterator<Item = Message> + use<> {
        assert_eq!(self.header("content-type"), "text/event-stream");
        let (mut message, began) = (Message::default(), std::time::Instant::now());
        self.body.lines().map(Result::unwrap).filter_map(move |line| {
            // Comments keep the socket's own deadline from ever passing.
            assert!(began.elapsed() < PATIENCE * 2, "gave up waiting for a message");
            match line.split_once(": ") {
                Some(("event", name)) => message.name = name.into(),
                Some(("id", id)) => message.id = Some(id.into()),
                Some(("data", data)) => message.data = serde_json::from_str(data).unwrap(),
                _ if line.is_empty() && !message.data.is_null() => {
                    return Some(std::mem::take(&mut message));
                }
                _ => {}
            }
            None
        })
    }
}
