//! Carries ports between a pen's private loopback and the machine's own: a granted port inwards,
//! and a job's port outwards.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::Mutex;
use tokio::task::JoinSet;

use crate::transport::Line;
use crate::wire::Order;

/// Each connection costs the supervisor two descriptors, and an agent decides how many there are.
const MAX_CONNECTIONS: usize = 128;
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// The granted ports being forwarded. Dropping this ends their connections.
#[derive(Debug, Default)]
pub(crate) struct Forwards(Mutex<BTreeMap<u16, JoinSet<io::Result<()>>>>);

impl Forwards {
    /// Forwards `port` if a server has it on this machine. Otherwise the port stays free inside
    /// the pen, since the grant may be meant for a server of the agent's own.
    pub(crate) async fn ensure(
        &self,
        port: u16,
        listen_inside: impl Future<Output = io::Result<std::net::TcpListener>>,
    ) {
        let mut forwards = self.0.lock().await;
        if !forwards.contains_key(&port)
            && is_served(port)
            && let Ok(listener) = listen_inside.await
        {
            let connect = move || async move { TcpStream::connect(&loopbacks(port)[..]).await };
            forwards.entry(port).or_default().spawn(relay(listener, connect));
        }
    }

    /// Keeps an [`Outlet`] from being taken for a server of the machine's, which would make a loop.
    pub(crate) async fn exempt(&self, port: u16) {
        self.0.lock().await.entry(port).or_default();
    }

    pub(crate) async fn stop(&self) {
        self.0.lock().await.clear();
    }
}

/// A job's port on the machine's loopback. Dropping this ends its connections.
#[derive(Debug)]
pub(crate) struct Outlet {
    pub(crate) host_port: u16,
    relay: JoinSet<io::Result<()>>,
}

impl Outlet {
    /// For a pen that shares the machine's network, where the port is reachable as it is.
    pub(crate) fn direct(port: u16) -> Self {
        Self { host_port: port, relay: JoinSet::new() }
    }

    pub(crate) fn relayed(
        listener: std::net::TcpListener,
        keeper: Arc<Line>,
        port: u16,
    ) -> io::Result<Self> {
        let mut outlet = Self::direct(listener.local_addr()?.port());
        outlet.relay.spawn(relay(listener, move || connect_inside(keeper.clone(), port)));
        Ok(outlet)
    }

    pub(crate) async fn close(mut self) {
        self.relay.shutdown().await;
    }
}

/// The way into a pen's private loopback, which opens no port on the machine.
#[derive(Clone, Debug)]
pub struct Loopback(pub(crate) Arc<Line>);

impl Loopback {
    pub async fn connect(&self, port: u16) -> io::Result<TcpStream> {
        connect_inside(self.0.clone(), port).await
    }
}

/// Listens on the machine's 127.0.0.1: at `port` if that is free, and otherwise at any.
pub(crate) fn listen_outside(port: u16) -> io::Result<std::net::TcpListener> {
    let listen = |port| std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port));
    if is_served(port) { listen(0) } else { listen(port).or_else(|_| listen(0)) }
}

/// A socket stays in the network in which it was made, whoever connects it.
async fn connect_inside(keeper: Arc<Line>, port: u16) -> io::Result<TcpStream> {
    let connect = async |address: SocketAddr| {
        let socket = keeper.fetch(&Order::Socket { ipv6: address.is_ipv6() }).await?;
        let socket = std::net::TcpStream::from(socket);
        socket.set_nonblocking(true)?;
        TcpSocket::from_std_stream(socket).connect(address).await
    };
    let [ipv4, ipv6] = loopbacks(port);
    match connect(ipv4).await {
        Err(_) => connect(ipv6).await,
        connected => connected,
    }
}

fn loopbacks(port: u16) -> [SocketAddr; 2] {
    [(Ipv4Addr::LOCALHOST, port).into(), (Ipv6Addr::LOCALHOST, port).into()]
}

/// Asks by binding, because a server would see a connection and might act on it.
fn is_served(port: u16) -> bool {
    let mut refusals = loopbacks(port).into_iter().map(std::net::TcpListener::bind);
    refusals.any(|bound| {
        bound.is_err_and(|error| {
            matches!(error.kind(), ErrorKind::AddrInUse | ErrorKind::PermissionDenied)
        })
    })
}

async fn relay<F>(listener: std::net::TcpListener, connect: impl Fn() -> F) -> io::Result<()>
where
    F: Future<Output = io::Result<TcpStream>> + Send + 'static,
{
    listener.set_nonblocking(true)?;
    let listener = TcpListener::from_std(listener)?;
    serve(|| listener.accept(), connect).await
}

async fn serve<A, F>(accept: impl Fn() -> A, connect: impl Fn() -> F) -> io::Result<()>
where
    A: Future<Output = io::Result<(TcpStream, SocketAddr)>>,
    F: Future<Output = io::Result<TcpStream>> + Send + 'static,
{
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            Some(_) = connections.join_next() => {}
            accepted = accept(), if connections.len() < MAX_CONNECTIONS => match accepted {
                Ok((client, _)) => drop(connections.spawn(splice(client, connect()))),
                // Running out of descriptors passes, but trying again at once would spin.
                Err(_) => tokio::time::sleep(ACCEPT_PAUSE).await,
            },
        }
    }
}

async fn splice(
    mut client: TcpStream,
    server: impl Future<Output = io::Result<TcpStream>>,
) -> io::Result<()> {
    let mut server = server.await?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    tokio::io::copy_bidirectional(&mut client, &mut server).await.map(drop)
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::future::pending;

    use tokio::sync::Notify;

    use super::*;

    #[tokio::test]
    async fn a_forward_outlasts_a_failed_accept() {
        let listener = &TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
        let (has_failed, relayed) = (&Cell::new(false), Notify::new());
        let accept = move || async move {
            match has_failed.replace(true) {
                false => Err(io::Error::from_raw_os_error(libc::EMFILE)),
                true => listener.accept().await,
            }
        };
        let connect = || {
            relayed.notify_one();
            pending::<io::Result<TcpStream>>()
        };
        let _client = TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();

        tokio::select! {
            ended = serve(accept, connect) => panic!("the forward has ended: {ended:?}"),
            () = relayed.notified() => {}
        }
    }
}
