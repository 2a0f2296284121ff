//! Background jobs.

mod ends;
mod guards;
mod output;
mod ports;
mod survival;

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use nix::sys::signal::Signal;

use crate::harness::*;

const SLEEPER: &str = "sleep 6001";

fn start(command: impl AsRef<str>) -> Reply {
    call("bg_start", json!({ "command": command.as_ref() }))
}

/// Reads the first job's output once it matches.
fn output_until(pattern: &str) -> Reply {
    call("bg_output", json!({ "job": "j1", "until": pattern }))
}

fn output_at_the_end() -> Reply {
    call("bg_output", json!({ "job": "j1", "until_end": true }))
}

/// A command that waits for the test to make a file.
fn after(file: &str) -> String {
    format!("until [ -e {file} ]; do sleep 0.01; done")
}

/// A free port, which is granted so that the Landlock tier can use it too.
fn grant_a_port(world: &World) -> u16 {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    world.set("sandbox.allow_ports", [port]);
    port
}

/// Serves the project's files, and says `Serving` once it does.
fn server(port: u16) -> String {
    format!("python3 -m http.server --bind 127.0.0.1 {port}")
}

fn start_server(port: u16) -> Reply {
    call("bg_start", json!({ "command": server(port), "port": port }))
}

/// Asks for the project's README as the user's browser would.
#[track_caller]
fn assert_serves(port: u16, mark: &str) {
    let (mut stream, mut answer) =
        (TcpStream::connect(("127.0.0.1", port)).unwrap(), String::new());
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    write!(stream, "GET /README.md?{mark} HTTP/1.0\r\n\r\n").unwrap();
    stream.read_to_string(&mut answer).unwrap();
    assert_contains(answer, "# A project");
}

/// What `stell jobs` lists. It starts a supervisor if there is none.
fn jobs(world: &World) -> Vec<Value> {
    world.stell(["jobs", "--json"]).run().success().rows()
}

fn sleepers(world: &World) -> usize {
    world.processes().iter().filter(|process| process.command == SLEEPER).count()
}

#[track_caller]
fn next_turn(world: &World, session: &Session, flags: &[&str]) {
    world.stell(["exec", "--session", &session.id, "go on"]).args(flags).run().success();
}

#[track_caller]
fn assert_only_the_supervisor_is_left(world: &World) {
    wait_until("all but the supervisor to end", || world.processes().len() == 1);
}
