//! The outpost: what runs in a pod. It dials its supervisor, and then does for it what the
//! supervisor does on its own machine: it writes the first files, opens a pen, and starts an
//! ordinary worker in that, whose sockets it relays.
//!
//! It decides nothing, and never reconnects: when its one connection ends, so does the pod. Its
//! credential is spent by then, before any command has run.

mod files;
mod service;
mod tenant;

use std::env;
use std::time::Duration;

use futures::FutureExt;
use stell_proto::channel::{self, MAX_MESSAGE_BYTES};
use stell_proto::tunnel::{self, ADDRESS_VARIABLE, VERSION_KEY};
use stell_proto::worker::v1::muster_client::MusterClient;
use stell_proto::worker::v1::outpost_server::OutpostServer;
use stell_proto::{Address, Home, Problem, VERSION};
use tokio::net::UnixStream;
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{Instant, sleep};
use tonic::metadata::MetadataValue;
use tonic::transport::Channel;
use tonic::{Code, Request};

use crate::service::Service;

/// A new pod's network policy and names can take a moment to work.
const DIAL_FOR: Duration = Duration::from_secs(30);
const DIAL_EVERY: Duration = Duration::from_secs(1);

/// Serves the supervisor that the environment names, until that lets go or the pod is told to end.
pub fn main(home: Home) -> Result<(), Problem> {
    // Closes /proc/PID/environ also to the commands of an unrestricted pen.
    #[cfg(target_os = "linux")]
    nix::sys::prctl::set_dumpable(false).map_err(Problem::failed)?;
    let address: Address = env::var(ADDRESS_VARIABLE)
        .map_err(|_| {
            Problem::invalid("an outpost runs in a pod that a supervisor has made for it")
                .hint("docs/kubernetes.md says how to set up a runner")
        })?
        .parse()?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(Problem::failed)?;
    let served = runtime.block_on(async {
        // The first process of a container gets no signal for which it has no handler.
        let mut terminate = signal(SignalKind::terminate()).map_err(Problem::failed)?;
        tokio::select! {
            served = serve(&home, &address) => served,
            _ = terminate.recv() => Ok(()),
        }
    });
    // The keeper ends all in its pen when this process has gone.
    runtime.shutdown_background();
    served
}

async fn serve(home: &Home, address: &Address) -> Result<(), Problem> {
    let service = OutpostServer::new(Service::new(home)?);
    let service = service.max_decoding_message_size(MAX_MESSAGE_BYTES);
    let (outgoing, chunks) = tunnel::outlet();
    let mut request = Request::new(chunks);
    request.metadata_mut().insert("authorization", address.authorization()?);
    request.metadata_mut().insert(VERSION_KEY, MetadataValue::from_static(VERSION));
    let mut muster = MusterClient::new(dial(address).await?);
    let incoming = muster.join(request).await?.into_inner();

    let (near, far) = UnixStream::pair().map_err(Problem::failed)?;
    tokio::spawn(tunnel::server().serve_with_incoming(service, channel::only(near)).map(drop));
    tunnel::carry(Box::new(far), incoming, outgoing).await;
    Ok(())
}

async fn dial(address: &Address) -> Result<Channel, Problem> {
    let deadline = Instant::now() + DIAL_FOR;
    loop {
        match address.connect().await {
            Err(problem) if problem.code != Code::Unavailable => return Err(problem),
            Err(_) if Instant::now() < deadline => sleep(DIAL_EVERY).await,
            dialled => {
                let hint = "the runner's `address` must lead from a pod to the supervisor";
                return dialled.map_err(|problem| problem.hint(hint));
            }
        }
    }
}
