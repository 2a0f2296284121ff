//! Carries a granted port from a pen's private loopback to the machine's own.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};

use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Mutex;
use tokio::task::JoinSet;

/// Each connection costs the supervisor two descriptors, and an agent decides how many there are.
const MAX_CONNECTIONS: usize = 128;

/// The ports being forwarded. Dropping this ends their connections.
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
            && loopbacks(port).iter().any(may_be_served)
            && let Ok(listener) = listen_inside.await
        {
            forwards.entry(port).or_default().spawn(relay(listener, port));
        }
    }

    pub(crate) async fn stop(&self) {
        self.0.lock().await.clear();
    }
}

fn loopbacks(port: u16) -> [SocketAddr; 2] {
    [(Ipv4Addr::LOCALHOST, port).into(), (Ipv6Addr::LOCALHOST, port).into()]
}

/// Asks by binding, because a server would see a connection and might act on it.
fn may_be_served(address: &SocketAddr) -> bool {
    std::net::TcpListener::bind(address).is_err_and(|error| {
        matches!(error.kind(), ErrorKind::AddrInUse | ErrorKind::PermissionDenied)
    })
}

async fn relay(listener: std::net::TcpListener, port: u16) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let listener = TcpListener::from_std(listener)?;
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            Some(_) = connections.join_next() => {}
            accepted = listener.accept(), if connections.len() < MAX_CONNECTIONS => {
                connections.spawn(splice(accepted?.0, port));
            }
        }
    }
}

async fn splice(mut inside: TcpStream, port: u16) -> io::Result<()> {
    let mut outside = TcpStream::connect(loopbacks(port).as_slice()).await?;
    inside.set_nodelay(true)?;
    outside.set_nodelay(true)?;
    tokio::io::copy_bidirectional(&mut inside, &mut outside).await.map(drop)
}
