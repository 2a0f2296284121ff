//! The worker: a confined process that continues a session's log.
//!
//! It has no keys and no network. Its standard input and output are two sockets to the supervisor,
//! one for each direction in which calls are made.

mod bench;
mod calls;
mod compaction;
mod conversation;
mod files;
mod git;
mod habits;
mod rebuild;
mod service;
mod system;
mod tokens;
mod transcript;
mod turn;

use std::error::Error;
use std::io;
use std::os::fd::AsFd;
use std::process::ExitCode;

use stell_proto::channel::{self, MAX_MESSAGE_BYTES};
use stell_proto::worker::v1::kernel_client::KernelClient;
use stell_proto::worker::v1::worker_server::WorkerServer;
use tonic::transport::{Channel, Server};

pub use crate::rebuild::Rebuilder;
use crate::service::Service;

type Kernel = KernelClient<Channel>;

/// Serves the supervisor until the keeper ends this process.
pub fn main() -> ExitCode {
    match serve() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("stell-worker: {error}");
            ExitCode::FAILURE
        }
    }
}

#[tokio::main(flavor = "current_thread")]
async fn serve() -> Result<(), Box<dyn Error>> {
    let requests = channel::adopt(io::stdin().as_fd().try_clone_to_owned()?)?;
    let kernel = channel::over(channel::adopt(io::stdout().as_fd().try_clone_to_owned()?)?);
    let kernel = KernelClient::new(kernel).max_decoding_message_size(MAX_MESSAGE_BYTES);
    let service = WorkerServer::new(Service::new(kernel));
    let service = service.max_decoding_message_size(MAX_MESSAGE_BYTES);
    Ok(Server::builder().serve_with_incoming(service, channel::only(requests)).await?)
}
