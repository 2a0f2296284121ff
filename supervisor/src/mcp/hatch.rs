//! The way to a server that serves HTTP on its pen's private loopback. No port of the machine leads
//! there: requests go through a socket that answers this process alone.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use stell_mcp::{ClientBuilder, Connection, Error, Log, Network, Remote, ServerSettings, Url};
use stell_sandbox::Loopback;
use stell_web::{Endpoint, Route};
use tokio::io::copy_bidirectional;
use tokio::net::unix::pipe;
use tokio::net::{UnixListener, UnixStream};
use tokio::task::JoinSet;
use tokio::time::sleep;

use crate::setup::Variables;

/// Every port is free there. This one is below those that the kernel hands out, as to the proxy.
const PORT: u16 = 28_080;
const PAUSE: Duration = Duration::from_millis(25);

/// Dropping it ends the connections.
#[derive(Debug)]
pub(super) struct Hatch {
    socket: Socket,
    loopback: Loopback,
    _tasks: JoinSet<()>,
    /// Some servers end with their input.
    _input: pipe::Sender,
}

/// An abstract name, which leaves no file. Only Linux has those, and only it has private loopbacks.
#[derive(Clone, Debug)]
struct Socket(String);

/// Where the server is told to listen.
pub(super) fn variables() -> Variables {
    Variables::from([("HOST".into(), "127.0.0.1".into()), ("PORT".into(), PORT.to_string())])
}

impl Hatch {
    /// What the server prints goes to `log`.
    pub(super) fn open(
        loopback: Loopback,
        output: pipe::Receiver,
        input: pipe::Sender,
        log: Log,
    ) -> Result<Self, Error> {
        let socket = Socket(format!("\0stell-mcp-{:032x}", rand::random::<u128>()));
        let listener = UnixListener::bind(&socket.0)
            .map_err(|error| Error::Failed(format!("no way to it can be opened: {error}")))?;
        let mut tasks = JoinSet::new();
        tasks.spawn(log.fill_from(output));
        tasks.spawn(relay(listener, loopback.clone()));
        Ok(Self { socket, loopback, _tasks: tasks, _input: input })
    }

    /// Waits for as long as the server does not listen. `own_folder` holds no tokens.
    pub(super) async fn connect(
        &self,
        settings: &ServerSettings,
        own_folder: &Path,
        log: Log,
    ) -> Result<Connection, Error> {
        log.write(format!("[stell] it is to listen at $HOST:$PORT, which is 127.0.0.1:{PORT}\n"));
        while self.loopback.connect(PORT).await.is_err() {
            sleep(PAUSE).await;
        }
        let url = Some(format!("http://127.0.0.1:{PORT}/mcp"));
        let settings = ServerSettings { url, ..settings.clone() };
        Remote::new(&settings, Arc::new(self.socket.clone()), own_folder)?.connect(log).await
    }
}

impl Network for Socket {
    fn reach<'a>(&'a self, _: &'a Url) -> BoxFuture<'a, Result<ClientBuilder, String>> {
        Box::pin(async move {
            let endpoint = Endpoint { host: "127.0.0.1".into(), port: PORT, uses_tls: false };
            let (route, variables) = (Route::Direct(Vec::new()), Variables::new());
            let builder = stell_web::client_builder(&endpoint, route, &variables).await;
            Ok(builder.map_err(|error| error.to_string())?.unix_socket(self.0.clone()))
        })
    }
}

async fn relay(listener: UnixListener, loopback: Loopback) {
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            Some(_) = connections.join_next() => {}
            accepted = listener.accept() => match accepted {
                Ok((client, _)) if is_own(&client) => {
                    connections.spawn(splice(client, loopback.clone()));
                }
                Ok(_) => {}
                // Running out of descriptors passes, but trying again at once would spin.
                Err(_) => sleep(PAUSE).await,
            },
        }
    }
}

fn is_own(client: &UnixStream) -> bool {
    let peer = client.peer_cred().ok().and_then(|peer| peer.pid());
    peer == Some(nix::unistd::getpid().as_raw())
}

async fn splice(mut client: UnixStream, loopback: Loopback) -> std::io::Result<()> {
    let mut server = loopback.connect(PORT).await?;
    server.set_nodelay(true)?;
    copy_bidirectional(&mut client, &mut server).await.map(drop)
}
