//! Letting pods in. Each has a credential of its own, which is good for one connection, and only
//! while its agent waits for it. So a twin, a latecomer and a thief all find it spent.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use futures::stream::{BoxStream, StreamExt};
use sha2::{Digest, Sha256};
use stell_kubernetes::Settings;
use stell_proto::tunnel::{self, VERSION_KEY};
use stell_proto::worker::v1::Chunk;
use stell_proto::worker::v1::muster_server::{self, MusterServer};
use stell_proto::{Address, Problem, VERSION};
use tokio::net::UnixStream;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;
use tonic::service::RoutesBuilder;
use tonic::{Code, Request, Response, Status, Streaming};

use crate::lock;
use crate::supervisor::Supervisor;
use crate::words::shorten;

/// The hash of a credential, so that the time of a look-up tells nothing of the credential.
type Key = [u8; 32];

#[derive(Debug, Default)]
pub(super) struct Invitations(Mutex<HashMap<Key, oneshot::Sender<Result<Link, Problem>>>>);

/// A pod's connection, as a socket to its `Outpost`.
#[derive(Debug)]
pub(super) struct Link {
    pub(super) socket: UnixStream,
    /// Ends the connection, and is cancelled when that has ended.
    pub(super) gone: CancellationToken,
}

/// Dropping it withdraws it.
#[derive(Debug)]
pub(super) struct Invitation {
    supervisor: Arc<Supervisor>,
    /// Where the pod finds the supervisor. The token is its credential.
    pub(super) address: Address,
    answer: oneshot::Receiver<Result<Link, Problem>>,
}

impl Invitation {
    pub(super) fn new(supervisor: &Arc<Supervisor>, settings: &Settings) -> Result<Self, Problem> {
        let station = supervisor.access.station().ok_or_else(|| {
            Problem::failed("pods cannot reach the supervisor, which does not listen for them")
                .hint("run `stell serve --listen HOST:PORT`, or set serve.listen and run `stell stop`")
        })?;
        let mut address = station.address(hex::encode(rand::random::<[u8; 32]>()));
        if let Some(given) = &settings.address {
            let (host, port) = Address::host_and_port(given).ok_or_else(|| {
                Problem::invalid(format!("{:?} is no address", shorten(given, 80)))
                    .hint("write the runner's `address` as HOST or HOST:PORT")
            })?;
            (address.host, address.port) = (host, port.unwrap_or(address.port));
        }
        let (sender, answer) = oneshot::channel();
        lock(&supervisor.pods.invitations.0).insert(key_of(&address.token), sender);
        Ok(Self { supervisor: supervisor.clone(), address, answer })
    }

    pub(super) async fn accepted(mut self) -> Result<Link, Problem> {
        (&mut self.answer).await.map_err(Problem::failed)?
    }
}

impl Drop for Invitation {
    fn drop(&mut self) {
        lock(&self.supervisor.pods.invitations.0).remove(&key_of(&self.address.token));
    }
}

fn key_of(credential: &str) -> Key {
    Sha256::digest(credential).into()
}

struct Muster(Arc<Supervisor>);

/// For the TLS listener. It checks credentials itself, and knows nothing of clients' tokens.
pub(crate) fn add(routes: &mut RoutesBuilder, supervisor: Arc<Supervisor>) {
    routes.add_service(MusterServer::new(Muster(supervisor)));
}

impl muster_server::Muster for Muster {
    type JoinStream = BoxStream<'static, Result<Chunk, Status>>;

    async fn join(
        &self,
        request: Request<Streaming<Chunk>>,
    ) -> Result<Response<Self::JoinStream>, Status> {
        let (metadata, _, incoming) = request.into_parts();
        let text = |key: &str| metadata.get(key).and_then(|it| it.to_str().ok()).unwrap_or("");
        let key = key_of(text("authorization").trim_start_matches("Bearer "));
        let Some(waiting) = lock(&self.0.pods.invitations.0).remove(&key) else {
            let refusal = "the pod's credential is spent, withdrawn or wrong";
            return Err(Problem::new(Code::Unauthenticated, refusal).into());
        };
        if text(VERSION_KEY) != VERSION {
            let theirs = shorten(text(VERSION_KEY), 40);
            let mismatch = Problem::failed(format!(
                "the image has stell {theirs}, and the supervisor {VERSION}"
            ))
            .hint(format!("build the runner's image with stell {VERSION}"));
            let _ = waiting.send(Err(mismatch.clone()));
            return Err(mismatch.into());
        }

        let (socket, far) = UnixStream::pair()?;
        let ((outgoing, chunks), gone) = (tunnel::outlet(), CancellationToken::new());
        let _ = waiting.send(Ok(Link { socket, gone: gone.clone() }));
        tokio::spawn(async move {
            gone.run_until_cancelled(tunnel::carry(Box::new(far), incoming, outgoing)).await;
            gone.cancel();
        });
        Ok(Response::new(chunks.map(Ok).boxed()))
    }
}
