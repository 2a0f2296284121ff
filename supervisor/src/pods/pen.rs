//! A pen in a pod. Its worker's sockets and its proxy's connections are relayed, so that to the rest
//! of the supervisor they are like any others.

use std::fs::File;
use std::io::Write;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;

use futures::future::{self, BoxFuture, Shared};
use futures::{FutureExt, StreamExt};
use stell_proto::tunnel::{self, SOCKET_KEY, Socket};
use stell_proto::worker::v1::outpost_client::OutpostClient;
use stell_proto::worker::v1::{Empty, Ending, LaunchRequest, Launched, OpenRequest, Opened};
use stell_proto::{Problem, channel};
use stell_sandbox::{Launch, Level, Policy, Tier};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;
use tonic::Request;
use tonic::transport::Channel;

use super::Pod;
use crate::agent::Agent;
use crate::paths::text;
use crate::setup::Variables;
use crate::walls::gate::{self, Proxy};
use crate::walls::pen;
use crate::walls::runner::{Runner, Running};
use crate::walls::site::Site;
use crate::walls::worker::MAX_LAST_WORDS;

/// A pod that takes longer is given up.
const START_TIME: Duration = Duration::from_secs(60);
const KILL_TIME: Duration = Duration::from_secs(10);
/// Less than a heartbeat, after which a worker that has ended would pass for one that hangs.
const INQUEST_TIME: Duration = Duration::from_secs(1);

type Client = OutpostClient<Channel>;

#[derive(Debug)]
pub(crate) struct RemotePen {
    pub(crate) pod: Arc<Pod>,
    /// For its commands: the image's, and those that the settings pass on.
    pub(crate) variables: Variables,
    tier: Tier,
    proxy_port: Option<u16>,
    _proxy: Option<(Proxy, AbortOnDropHandle<()>)>,
}

impl RemotePen {
    pub(crate) async fn open(
        pod: Arc<Pod>,
        agent: &Arc<Agent>,
        level: Level,
    ) -> Result<Self, Problem> {
        let site = &agent.site;
        let options = serde_json::to_string(&pen::options(site, level)).map_err(Problem::failed)?;
        let request = OpenRequest { options, hidden: site.hidden().patterns() };
        let Opened { tier, proxy_port, environment: mut variables } =
            pod.ask_within(START_TIME, pod.client().open(request)).await?;
        let tier: Tier = serde_json::from_str(&tier).map_err(Problem::failed)?;
        if tier == Tier::None && level != Level::Unrestricted {
            return Err(Problem::failed("the pod has not confined its commands"));
        }
        variables.extend(site.setup.exported_variables());
        variables.insert("HOME".to_owned(), text(&site.setup.user_home));
        let proxy_port = proxy_port.and_then(|port| u16::try_from(port).ok());
        let proxy =
            proxy_port.filter(|_| level == Level::Workspace).map(|_| open_proxy(&pod, agent));
        Ok(Self { _proxy: proxy.transpose()?, pod, variables, tier, proxy_port })
    }

    /// The environment of commands under `policy`.
    pub(crate) fn environment(&self, policy: &Policy, site: &Site) -> Variables {
        pen::complete(self.variables.clone(), policy, site, &policy.temp, self.proxy_port)
    }

    async fn start(&self, launch: Launch) -> Result<Box<dyn Running>, Problem> {
        let Launch { policy, directory, environment, stdio: [stdin, stdout, stderr], .. } = launch;
        let (pod, policy) = (&self.pod, serde_json::to_string(&policy).map_err(Problem::failed)?);
        let request = LaunchRequest { policy, directory: text(&directory), environment };
        let Launched { input, output } =
            pod.ask_within(START_TIME, pod.client().launch(request)).await?;
        let relay = |number, end: OwnedFd| {
            let socket = Box::new(channel::adopt(end).map_err(Problem::failed)?);
            Ok::<_, Problem>(AbortOnDropHandle::new(tokio::spawn(tap(
                pod.client(),
                number,
                socket,
            ))))
        };
        Ok(Box::new(RemoteWorker {
            _relays: [relay(input, stdin)?, relay(output, stdout)?],
            fate: fate(pod.clone(), stderr.into()).boxed().shared(),
            pod: pod.clone(),
        }))
    }
}

impl Runner for RemotePen {
    fn tier(&self) -> Tier {
        self.tier
    }

    fn launch(&self, launch: Launch) -> BoxFuture<'_, Result<Box<dyn Running>, Problem>> {
        self.start(launch).boxed()
    }
}

#[derive(Debug)]
struct RemoteWorker {
    pod: Arc<Pod>,
    fate: Shared<BoxFuture<'static, String>>,
    _relays: [AbortOnDropHandle<()>; 2],
}

impl Running for RemoteWorker {
    fn pid(&self) -> u32 {
        0
    }

    fn wait(&self) -> BoxFuture<'_, String> {
        self.fate.clone().boxed()
    }

    /// A pod that does not vouch for the end of all in its pen is fenced out instead.
    fn kill(&self) -> BoxFuture<'_, ()> {
        Box::pin(async move {
            let closing = async {
                self.pod.ask(self.pod.client().close(Empty {})).await?;
                Ok::<_, Problem>(self.fate.clone().await)
            };
            if self.fate.peek().is_none() && !matches!(timeout(KILL_TIME, closing).await, Ok(Ok(_)))
            {
                self.pod.cut_off();
                self.fate.clone().await;
            }
        })
    }
}

/// Waits for the worker's end, and passes its last words on to `stderr`.
async fn fate(pod: Arc<Pod>, mut stderr: File) -> String {
    let ending = pod.ask(pod.client().wait(Empty {})).await;
    if let Ok(Ending { status, mut last_words }) = ending {
        // So few fit into the pipe, which nobody reads yet.
        last_words.truncate(MAX_LAST_WORDS as usize);
        let _ = stderr.write_all(&last_words);
        return format!("ended ({})", ExitStatus::from_raw(status));
    }
    pod.cut_off();
    let lost = format!("was lost with the pod of the Job {}", pod.job.name);
    match timeout(INQUEST_TIME, pod.job.trouble()).await {
        Ok(Ok(Some(trouble))) => format!("{lost}: {trouble}"),
        _ => lost,
    }
}

/// Joins a socket here to one in the pod, until either ends.
async fn tap(mut client: Client, number: u64, socket: Box<dyn Socket>) {
    let (outgoing, chunks) = tunnel::outlet();
    let mut request = Request::new(chunks);
    request.metadata_mut().insert(SOCKET_KEY, number.into());
    if let Ok(incoming) = client.tap(request).await {
        tunnel::carry(socket, incoming.into_inner(), outgoing).await;
    }
}

/// The agent's own proxy, on this machine's loopback as in the Landlock tier, and the task that leads
/// the pod's connections there.
fn open_proxy(pod: &Pod, agent: &Arc<Agent>) -> Result<(Proxy, AbortOnDropHandle<()>), Problem> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).map_err(Problem::failed)?;
    let address = listener.local_addr().map_err(Problem::failed)?;
    let proxy = gate::open_at(&listener, &agent.run.setup, Arc::downgrade(agent))?;
    Ok((proxy, AbortOnDropHandle::new(tokio::spawn(forward(pod.client(), address)))))
}

async fn forward(mut client: Client, proxy: SocketAddr) {
    let Ok(announced) = client.accept(Empty {}).await else { return };
    let numbers =
        announced.into_inner().filter_map(|it| future::ready(it.ok().map(|it| it.socket)));
    let relay = move |number| {
        let client = client.clone();
        async move {
            if let Ok(socket) = TcpStream::connect(proxy).await {
                // Only latency depends on it.
                let _ = socket.set_nodelay(true);
                tap(client, number, Box::new(socket)).await;
            }
        }
    };
    numbers.for_each_concurrent(stell_proxy::MAX_CONNECTIONS, relay).await;
}
