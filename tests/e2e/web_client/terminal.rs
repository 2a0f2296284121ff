//! The terminal's WebSocket.

use std::net::TcpStream;

use tungstenite::client::IntoClientRequest;
use tungstenite::{Error, HandshakeError, Message, WebSocket};

use super::http::Web;
use crate::harness::*;

type Socket = WebSocket<TcpStream>;

/// The error is the status of a refusal.
fn open(web: &Web, session: &str, headers: &[(&'static str, &str)]) -> Result<Socket, u16> {
    let path = format!("/api/sessions/{session}/terminal?columns=91&rows=17");
    let mut request = format!("ws://127.0.0.1:{}{path}", web.port).into_client_request().unwrap();
    for (name, value) in headers {
        request.headers_mut().insert(*name, value.parse().unwrap());
    }
    match tungstenite::client(request, web.connect()) {
        Ok((socket, _)) => Ok(socket),
        Err(HandshakeError::Failure(Error::Http(refusal))) => Err(refusal.status().as_u16()),
        Err(error) => panic!("{error}"),
    }
}

fn shell_in(web: &Web, session: &str) -> Socket {
    open(web, session, &[("authorization", &format!("Bearer {}", web.token))]).unwrap()
}

fn new_session(web: &Web) -> String {
    web.call("POST /api/sessions", "").json(200)["session"]["id"].as_str().unwrap().into()
}

fn run(socket: &mut Socket, line: &str, expected: &str) {
    socket.send(Message::binary(format!("{line}\n"))).unwrap();
    let mut screen = String::new();
    while !screen.contains(expected) {
        match socket.read() {
            Ok(Message::Binary(bytes)) => screen += &String::from_utf8_lossy(&bytes),
            Ok(other) => screen += &other.to_string(),
            Err(error) => panic!("{error}, with no {expected:?} in:\n{screen}"),
        }
    }
}

/// The last text frame before the socket closes.
fn farewell(mut socket: Socket) -> Value {
    let texts = std::iter::from_fn(|| socket.read().ok()).filter(Message::is_text);
    serde_json::from_str(texts.last().unwrap().to_text().unwrap()).unwrap()
}

#[test]
fn a_shell_takes_keys_and_sizes_and_says_how_it_ended() {
    let world = World::new();
    let web = Web::start(&world);
    let mut socket = shell_in(&web, &new_session(&web));

    run(&mut socket, "touch made; stty size", "17 91");
    socket.send(Message::text(r#"{"resize":{"columns":120,"rows":40}}"#)).unwrap();
    run(&mut socket, "stty size", "40 120");
    socket.send(Message::binary("exit 7\n")).unwrap();

    assert_eq!(farewell(socket), json!({"exit": {"status": 7}}));
    assert!(world.exists("made"));
}

#[test]
fn closing_the_socket_ends_what_the_shell_runs_even_with_keys_that_nothing_reads() {
    let world = World::new();
    let web = Web::start(&world);
    let mut socket = shell_in(&web, &new_session(&web));
    let is_running = || world.processes().iter().any(|it| it.command == "sleep 4321");
    socket.send(Message::binary("stty raw -echo; sleep 4321\n")).unwrap();
    wait_until("the command", is_running);
    socket.send(Message::binary(vec![b'x'; 200_000])).unwrap();

    drop(socket);

    wait_until("the command's end", || !is_running());
}

#[test]
fn a_socket_needs_the_token_and_the_pages_own_host_and_origin() {
    let world = World::new();
    let web = Web::start(&world);
    let (session, bearer) = (new_session(&web), format!("Bearer {}", web.token));
    let (token, own) = (("authorization", &*bearer), format!("http://127.0.0.1:{}", web.port));
    let status = |headers: &[_]| open(&web, &session, headers).err();

    assert_eq!(status(&[("origin", &own)]), Some(401));
    assert_eq!(status(&[token, ("origin", "http://stell.invalid")]), Some(403));
    assert_eq!(status(&[token, ("origin", "http://127.0.0.1:1")]), Some(403));
    assert_eq!(status(&[token, ("host", "stell.invalid")]), Some(403));
    assert_eq!(status(&[token, ("origin", &own)]), None);
}

#[test]
fn a_problem_is_told_in_the_last_frame() {
    let world = World::new();
    let web = Web::start(&world);
    let session = new_session(&web);
    assert_eq!(farewell(shell_in(&web, "zzz"))["problem"]["code"], "not_found");

    let mut socket = shell_in(&web, &session);
    socket.send(Message::text("ls")).unwrap();
    assert_contains(farewell(socket)["problem"]["message"].to_string(), "a text frame is wrong");

    // The head of a masked binary frame of 1 MiB and a byte.
    let mut socket = shell_in(&web, &session);
    let head = [0x82, 0xff, 0, 0, 0, 0, 0, 0x10, 0, 1, 0, 0, 0, 0];
    std::io::Write::write_all(socket.get_mut(), &head).unwrap();
    assert_contains(farewell(socket)["problem"]["message"].to_string(), "1048576");
}
