//! What the supervisor may ask of a pod.

use std::collections::HashMap;
use std::env;
use std::fs::File;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures::stream::{self, BoxStream, StreamExt};
use stell_proto::tunnel::{self, SOCKET_KEY, Socket};
use stell_proto::worker::v1::outpost_server::Outpost;
use stell_proto::worker::v1::{
    Chunk, Empty, Ending, Inventory, Lacking, LaunchRequest, Launched, Objects, OpenRequest,
    Opened, Parked, Placements,
};
use stell_proto::{Home, Problem};
use tokio::net::TcpListener;
use tokio::time::sleep;
use tonic::{Request, Response, Status, Streaming};

use crate::files::Store;
use crate::tenant::Tenant;

/// No command gets these: stell's own, and those that lead to the cluster's API.
const WITHHELD: [&str; 2] = ["STELL_", "KUBERNETES_"];
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

type Reply<T> = Result<Response<T>, Status>;

pub(crate) struct Service {
    store: Store,
    executable: File,
    tenant: tokio::sync::Mutex<Option<Arc<Tenant>>>,
    sockets: Arc<Sockets>,
}

/// Those that the supervisor has been told of, and has not yet tapped.
#[derive(Default)]
struct Sockets {
    count: AtomicU64,
    parked: Mutex<HashMap<u64, Box<dyn Socket>>>,
}

impl Sockets {
    fn park(&self, socket: impl Socket + 'static) -> u64 {
        let number = self.count.fetch_add(1, Relaxed);
        self.parked().insert(number, Box::new(socket));
        number
    }

    fn parked(&self) -> MutexGuard<'_, HashMap<u64, Box<dyn Socket>>> {
        self.parked.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn accept(&self, listener: &TcpListener) -> Parked {
        loop {
            match listener.accept().await {
                Ok((socket, _)) => {
                    // Only latency depends on it.
                    let _ = socket.set_nodelay(true);
                    return Parked { socket: self.park(socket) };
                }
                // Running out of descriptors passes, but trying again at once would spin.
                Err(_) => sleep(ACCEPT_PAUSE).await,
            }
        }
    }
}

impl Service {
    pub(crate) fn new(home: &Home) -> Result<Self, Problem> {
        let path = env::current_exe().map_err(Problem::failed)?.with_file_name("stell-worker");
        let executable = File::open(&path).map_err(|error| {
            Problem::failed(format!("cannot open {}: {error}", path.display()))
                .hint("the image must have `stell` and `stell-worker` in the same folder")
        })?;
        let (tenant, sockets) = Default::default();
        Ok(Self { store: Store::open(home)?, executable, tenant, sockets })
    }

    async fn tenant(&self) -> Result<Arc<Tenant>, Problem> {
        self.tenant.lock().await.clone().ok_or_else(|| Problem::failed("the pod has no pen"))
    }

    async fn evict(&self, tenant: Option<Arc<Tenant>>) {
        if let Some(tenant) = tenant {
            tenant.pen.close().await;
        }
        self.sockets.parked().clear();
    }
}

impl Outpost for Service {
    async fn offer(&self, request: Request<Inventory>) -> Reply<Lacking> {
        Ok(self.store.lacking(request.into_inner()).await?.into())
    }

    async fn deliver(&self, request: Request<Objects>) -> Reply<Empty> {
        self.store.take(request.into_inner()).await?;
        Ok(Empty {}.into())
    }

    async fn unpack(&self, request: Request<Placements>) -> Reply<Empty> {
        self.store.unpack(request.into_inner()).await?;
        Ok(Empty {}.into())
    }

    async fn open(&self, request: Request<OpenRequest>) -> Reply<Opened> {
        let mut place = self.tenant.lock().await;
        self.evict(place.take()).await;
        let tenant = Tenant::open(&self.executable, request.into_inner()).await?;
        let Tenant { pen, .. } = &**place.insert(Arc::new(tenant));
        let variables = env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .filter(|(name, _)| !WITHHELD.iter().any(|start| name.starts_with(start)));
        Ok(Response::new(Opened {
            tier: serde_json::to_string(&pen.tier()).map_err(Problem::failed)?,
            proxy_port: pen.proxy_port().map(u32::from),
            environment: variables.collect(),
        }))
    }

    type AcceptStream = BoxStream<'static, Result<Parked, Status>>;

    async fn accept(&self, _: Request<Empty>) -> Reply<Self::AcceptStream> {
        let state = (self.sockets.clone(), self.tenant().await?.proxy_listener()?);
        let connections = stream::unfold(state, |(sockets, listener)| async move {
            let parked = sockets.accept(&listener).await;
            Some((Ok(parked), (sockets, listener)))
        });
        Ok(Response::new(connections.boxed()))
    }

    async fn launch(&self, request: Request<LaunchRequest>) -> Reply<Launched> {
        let sockets = self.tenant().await?.launch(request.into_inner()).await?;
        let [input, output] = sockets.map(|socket| self.sockets.park(socket));
        Ok(Launched { input, output }.into())
    }

    type TapStream = BoxStream<'static, Result<Chunk, Status>>;

    async fn tap(&self, request: Request<Streaming<Chunk>>) -> Reply<Self::TapStream> {
        let number = request.metadata().get(SOCKET_KEY).and_then(|it| it.to_str().ok());
        let number = number.and_then(|text| text.parse::<u64>().ok());
        let socket = number.and_then(|number| self.sockets.parked().remove(&number));
        let socket = socket.ok_or_else(|| Status::not_found("there is no such socket"))?;
        let (outgoing, chunks) = tunnel::outlet();
        tokio::spawn(tunnel::carry(socket, request.into_inner(), outgoing));
        Ok(Response::new(chunks.map(Ok).boxed()))
    }

    async fn wait(&self, _: Request<Empty>) -> Reply<Ending> {
        Ok(self.tenant().await?.wait().await?.into())
    }

    async fn close(&self, _: Request<Empty>) -> Reply<Empty> {
        let mut place = self.tenant.lock().await;
        self.evict(place.take()).await;
        Ok(Empty {}.into())
    }
}
