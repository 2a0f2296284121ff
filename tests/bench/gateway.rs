//! What the local gateway adds to the time until a caller has the first word of a reply.

#[expect(dead_code, reason = "the benchmark needs only part of it")]
#[path = "../e2e/gateway/local.rs"]
mod local;

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use axum::Router;
use axum::body::Bytes;
use axum::routing::post;
use nix::sys::signal::Signal;

use self::local::{Local, request};
use crate::harness::*;
use crate::measure::*;

const REQUESTS: usize = 301;
const WORD: &str = "Greetings";
const CHAT: &str = "/v1/chat/completions";
const GOAL: Duration = Duration::from_millis(2);

pub(crate) fn run() {
    let chunk = json!({ "choices": [{ "delta": { "content": WORD }, "finish_reason": "stop" }] });
    let reply = format!("data: {chunk}\n\ndata: [DONE]\n\n");
    let answer = move |_: Bytes| std::future::ready(reply.clone());
    let (world, provider) =
        (World::new(), Loopback::serve(Router::new().route(CHAT, post(answer))));
    world.set("providers.scripted.base_url", provider.url("/v1"));
    let gateway = Local::start(&world);

    table(&["Format", "Request", "Direct", "Through the gateway", "Added", "Goal"]);
    for messages in [1, 101] {
        let direct = request(CHAT, KEY, "keep-alive", &body(CHAT, messages));
        let direct = first_word(provider.address.port(), &direct, "[DONE]\n\n");
        for path in [CHAT, "/v1/responses", "/v1/messages"] {
            let request = request(path, &gateway.token, "keep-alive", &body(path, messages));
            let through = first_word(gateway.port, &request, "\r\n0\r\n\r\n");
            let (size, added) = (request.len() / 1000, through.saturating_sub(direct));
            println!(
                "| `{path}` | {size} kB | {direct:.2?} | {through:.2?} | {added:.2?} | {GOAL:?} |"
            );
        }
    }
    signal(gateway.process.pid(), Signal::SIGTERM);
    drop(gateway.process.wait());
}

/// A conversation of this many messages, each of about a thousand bytes.
fn body(path: &str, messages: usize) -> Value {
    let text = "A line of a file, with \"quotes\" in it.\n".repeat(24);
    let roles = ["user", "assistant"].into_iter().cycle().take(messages);
    let history = Value::from_iter(roles.map(|role| json!({ "role": role, "content": text })));
    match path {
        "/v1/responses" => json!({ "model": "default", "stream": true, "input": history }),
        _ => json!({ "model": "default", "stream": true, "max_tokens": 500, "messages": history }),
    }
}

/// The median over one connection, as an SDK would keep it. A response is whole when it has `end`.
fn first_word(port: u16, request: &str, end: &str) -> Duration {
    let mut socket = TcpStream::connect(("127.0.0.1", port)).unwrap();
    socket.set_nodelay(true).unwrap();
    socket.set_read_timeout(Some(PATIENCE)).unwrap();
    median((0..REQUESTS).map(|_| {
        let (began, mut took, mut response) = (Instant::now(), None, String::new());
        socket.write_all(request.as_bytes()).unwrap();
        while !response.ends_with(end) {
            let mut piece = [0; 16 << 10];
            let size = socket.read(&mut piece).unwrap();
            response += str::from_utf8(&piece[..size]).unwrap();
            assert!(size > 0 && response.starts_with("HTTP/1.1 200"), "{response}");
            took = took.or_else(|| response.contains(WORD).then(|| began.elapsed()));
        }
        took.unwrap()
    }))
}
