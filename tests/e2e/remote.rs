//! The API over TLS: the listener, tokens, retries, stell's own clients and other people's.

mod checkouts;
mod clients;
mod interfaces;
mod link;
mod listening;
mod peers;
mod pulling;
mod retries;
mod tokens;

use std::process::Command;

use nix::sys::signal::Signal;
use stell_proto::Address;
use stell_proto::v1::session_service_client::SessionServiceClient;
use stell_proto::v1::{CreateSessionRequest, ListSessionsRequest, Prompt};
use tonic::Status;

use crate::daemon::client::{Client, rpc};
use crate::harness::*;

fn serve_command(world: &World) -> Command {
    world.stell(["serve", "--listen", "127.0.0.1:0"])
}

/// Starts a `stell serve --listen`, and reads the address that it prints.
fn serve(command: &mut Command) -> (Running, Address) {
    let server = command.start();
    let line = wait_for("an address", || Some(server.stdout().split_once('\n')?.0.to_owned()));
    (server, line.parse().unwrap())
}

/// Another user, with a copy of the project, who has saved `address` as `big`.
fn laptop(address: &Address) -> World {
    let laptop = World::new();
    laptop.stell(["remote", "add", "big", "-"]).input(address.reveal() + "\r\n").run().success();
    laptop
}

/// `stell --remote big` with these arguments.
fn remotely<const N: usize>(laptop: &World, arguments: [&str; N]) -> Command {
    laptop.stell(["--remote", "big"].into_iter().chain(arguments))
}

fn dial(address: &Address) -> Client {
    Client::dial(address).unwrap()
}

/// `stell token create` with these arguments.
fn issue<const N: usize>(world: &World, arguments: [&str; N]) -> Address {
    world.stell(["token", "create"]).args(arguments).run().success().stdout.parse().unwrap()
}

/// A request with no caller, which only a remote client may send.
fn order(prompt: &str) -> CreateSessionRequest {
    let prompt = Prompt { text: prompt.into(), ..Prompt::default() };
    CreateSessionRequest { prompt: Some(prompt), ..Default::default() }
}

/// Makes a call that any token may.
fn knock(client: &Client) -> Result<(), Status> {
    rpc!(client, SessionServiceClient.list_sessions(ListSessionsRequest::default())).map(drop)
}

/// Where the supervisor serves TLS, if it does.
fn port_in_status(world: &World) -> Option<u16> {
    let status = world.stell(["status", "--json"]).run().success().json();
    status["listening"].as_str()?.rsplit(':').next()?.parse().ok()
}
