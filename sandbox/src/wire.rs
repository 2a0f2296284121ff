//! What the supervisor and the keeper's processes say to each other, and how it travels.
//!
//! A message is a line of JSON on a Unix socket, and may carry descriptors. Both ends are the
//! same version of stell, and no confined program ever holds one of these sockets.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, ErrorKind, IoSlice, IoSliceMut, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::Duration;

use nix::sys::socket::{self, ControlMessage, ControlMessageOwned, MsgFlags, Shutdown};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::Interest;
use tokio::sync::Mutex;

use crate::pen::keeper_gone;
use crate::probe::Attempt;
use crate::{Enforcer, Input, Level, Limits, Policy, Tier};

pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The supervisor's first words to a keeper, which answers with [`Opened`].
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Setup {
    pub(crate) tier: Tier,
    pub(crate) level: Level,
    pub(crate) max_landlock_abi: Option<u8>,
}

impl Setup {
    /// Whether the pen has a network namespace, and so a loopback, of its own.
    pub(crate) fn has_private_network(self) -> bool {
        self.tier == Tier::Full && !self.level.has_network()
    }
}

/// The Landlock ABI in force, or why the tier cannot be had.
pub(crate) type Opened = Result<Option<u8>, String>;

/// A request to the keeper. Its first descriptor is a socket on which the rest is said.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Order {
    /// Fork a warden, which reads an [`Assignment`]. Three more descriptors are the stdio.
    Launch,
    /// Listen on the pen's loopback, and pass the listener out.
    Listen { port: u16 },
    /// Make a TCP socket in the pen's network, and pass it out.
    Socket { ipv6: bool },
    /// As `Launch`, but the one more descriptor is a spool.
    Job,
    /// End all but the jobs.
    Clear,
    /// End everything.
    Close,
    /// When this supervisor is gone, await a [`Claim`] at the listener that comes with this.
    Bequeath { key: String, patience: Duration },
    /// Hold the descriptor that comes with this, for the next supervisor.
    Keep(Keepsake),
    /// Let go of what is held for a job.
    Forget { job: String },
}

/// The answer to an order that starts no process. It may bring a descriptor.
pub(crate) type Answer = Result<(), String>;

/// A descriptor that must outlive a supervisor. A job's leash sorts before its other ones.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Keepsake {
    Proxy,
    Leash(String),
    Keyboard(String),
    /// The listener on the machine for a job's port.
    Outlet(String, u16),
}

impl Keepsake {
    pub(crate) fn job(&self) -> Option<&str> {
        match self {
            Self::Proxy => None,
            Self::Leash(job) | Self::Keyboard(job) | Self::Outlet(job, _) => Some(job),
        }
    }
}

/// A supervisor's first words to a keeper that has lost its own. Every version must read them.
/// The keeper answers with `Some` of each [`Keepsake`], and then `None`.
#[derive(Serialize, Deserialize)]
pub(crate) struct Claim {
    pub(crate) key: String,
    pub(crate) version: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Assignment {
    pub(crate) role: Role,
    pub(crate) policy: Policy,
    pub(crate) directory: PathBuf,
    pub(crate) environment: BTreeMap<String, String>,
    pub(crate) proxy_port: Option<u16>,
    pub(crate) limits: Limits,
    pub(crate) enforcer: Enforcer,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Role {
    Worker,
    Command(Vec<OsString>),
    Job(Vec<OsString>, Input),
    Terminal(Vec<OsString>, crate::Screen),
    Probe(Attempt),
}

/// News of one launch.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Report {
    /// Sent by the new process itself, so that the kernel can say who that is outside the pen.
    Born {
        pid: u32,
    },
    /// A job's keyboard, or the far end of a terminal, comes with this.
    Confined,
    Failed(String),
    /// It and all that it started are gone. The status is as `waitpid` gives it.
    Ended {
        status: i32,
    },
}

#[derive(Debug)]
pub(crate) struct Received<T> {
    pub(crate) message: T,
    pub(crate) descriptors: Vec<OwnedFd>,
    /// The sender's pid in the receiver's namespace, if the socket asks for credentials.
    pub(crate) sender: Option<u32>,
}

/// The blocking end, for the keeper's single-threaded processes.
#[derive(Debug)]
pub(crate) struct Channel {
    socket: UnixStream,
    inbox: Inbox,
}

impl Channel {
    pub(crate) fn new(socket: impl Into<UnixStream>) -> Self {
        Self { socket: socket.into(), inbox: Inbox::default() }
    }

    pub(crate) fn send(&self, message: &impl Serialize, fds: &[BorrowedFd]) -> io::Result<()> {
        let line = encode(message)?;
        let sent = transmit(self.as_fd(), &line, fds)?;
        (&self.socket).write_all(&line[sent..])
    }

    /// The next message, or `None` once the other end has hung up.
    pub(crate) fn receive<T: DeserializeOwned>(&mut self) -> io::Result<Option<Received<T>>> {
        while self.inbox.wants_more() {
            self.inbox.fill(self.socket.as_fd())?;
        }
        self.inbox.take()
    }
}

impl AsFd for Channel {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}

/// The supervisor's end.
#[derive(Debug)]
pub(crate) struct Line {
    socket: tokio::net::UnixStream,
    inbox: Mutex<Inbox>,
}

impl Line {
    /// A line, and the socket for its far end.
    pub(crate) fn pair() -> io::Result<(Self, OwnedFd)> {
        let (near, far) = UnixStream::pair()?;
        #[cfg(target_os = "linux")]
        socket::setsockopt(&near, socket::sockopt::PassCred, &true)?;
        Ok((Self::new(near)?, far.into()))
    }

    pub(crate) fn new(socket: UnixStream) -> io::Result<Self> {
        socket.set_nonblocking(true)?;
        Ok(Self { socket: tokio::net::UnixStream::from_std(socket)?, inbox: Mutex::default() })
    }

    /// Gives an order, and returns the line on which the rest is said.
    pub(crate) async fn order(&self, order: &Order, fds: &[BorrowedFd<'_>]) -> io::Result<Self> {
        let (line, far_end) = Self::pair()?;
        self.send(order, &[&[far_end.as_fd()], fds].concat()).await?;
        Ok(line)
    }

    /// Gives an order and waits for its [`Answer`].
    pub(crate) async fn ask(
        &self,
        order: &Order,
        fds: &[BorrowedFd<'_>],
    ) -> io::Result<Option<OwnedFd>> {
        let line = self.order(order, fds).await?;
        let mut answer = line.receive::<Answer>().await?.ok_or_else(keeper_gone)?;
        answer.message.map_err(io::Error::other)?;
        Ok(answer.descriptors.pop())
    }

    /// Orders a descriptor.
    pub(crate) async fn fetch(&self, order: &Order) -> io::Result<OwnedFd> {
        self.ask(order, &[]).await?.ok_or_else(keeper_gone)
    }

    /// An [`Order`] is short enough to go in one piece, so tasks may send orders at the same time.
    pub(crate) async fn send(
        &self,
        message: &impl Serialize,
        mut fds: &[BorrowedFd<'_>],
    ) -> io::Result<()> {
        let line = encode(message)?;
        let mut rest = line.as_slice();
        while !rest.is_empty() {
            let write = || transmit(self.socket.as_fd(), rest, fds);
            rest = &rest[self.socket.async_io(Interest::WRITABLE, write).await?..];
            fds = &[];
        }
        Ok(())
    }

    /// The next message, or `None` once the other end has hung up. Cancelling loses nothing.
    pub(crate) async fn receive<T: DeserializeOwned>(&self) -> io::Result<Option<Received<T>>> {
        let mut inbox = self.inbox.lock().await;
        while inbox.wants_more() {
            self.socket.async_io(Interest::READABLE, || inbox.fill(self.socket.as_fd())).await?;
        }
        inbox.take()
    }

    /// Tells the other end that nothing more will come, and goes on listening to it.
    pub(crate) fn hang_up(&self) {
        // This fails only if the other end is gone already.
        let _ = socket::shutdown(self.socket.as_raw_fd(), Shutdown::Write);
    }
}

impl AsFd for Line {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}

fn encode(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    Ok(line)
}

fn transmit(socket: BorrowedFd, bytes: &[u8], fds: &[BorrowedFd]) -> io::Result<usize> {
    let fds: Vec<_> = fds.iter().map(AsRawFd::as_raw_fd).collect();
    let rights = [ControlMessage::ScmRights(&fds)];
    let control = if fds.is_empty() { &[][..] } else { &rights };
    let bytes = [IoSlice::new(bytes)];
    Ok(socket::sendmsg::<()>(socket.as_raw_fd(), &bytes, control, MsgFlags::empty(), None)?)
}

/// Bytes read but not yet taken.
///
/// The kernel ends a read where descriptors are attached or the sender changes, and nothing is
/// read while a whole message waits, so the descriptors and the sender belong to the next message.
#[derive(Debug, Default)]
struct Inbox {
    bytes: Vec<u8>,
    descriptors: Vec<OwnedFd>,
    sender: Option<u32>,
    hung_up: bool,
}

impl Inbox {
    fn wants_more(&self) -> bool {
        !self.hung_up && !self.bytes.contains(&b'\n')
    }

    fn fill(&mut self, socket: BorrowedFd) -> io::Result<()> {
        #[cfg(target_os = "linux")]
        const FLAGS: MsgFlags = MsgFlags::MSG_CMSG_CLOEXEC;
        #[cfg(not(target_os = "linux"))]
        const FLAGS: MsgFlags = MsgFlags::empty();

        let mut chunk = [0; 4096];
        let mut slices = [IoSliceMut::new(&mut chunk)];
        let mut control = nix::cmsg_space!([RawFd; 4], [u32; 3]);
        let read =
            socket::recvmsg::<()>(socket.as_raw_fd(), &mut slices, Some(&mut control), FLAGS);
        let read = match read.map_err(io::Error::from) {
            // The other end died with something unread.
            Err(error) if error.kind() == ErrorKind::ConnectionReset => {
                self.hung_up = true;
                return Ok(());
            }
            read => read?,
        };
        for message in read.cmsgs()? {
            match message {
                ControlMessageOwned::ScmRights(fds) => {
                    // SAFETY: the kernel has just made these descriptors, and nothing else has them.
                    let owned = fds.into_iter().map(|fd| unsafe { OwnedFd::from_raw_fd(fd) });
                    self.descriptors.extend(owned);
                }
                #[cfg(target_os = "linux")]
                ControlMessageOwned::ScmCredentials(who) => self.sender = who.pid().try_into().ok(),
                _ => {}
            }
        }
        let length = read.bytes;
        self.hung_up = length == 0;
        self.bytes.extend(&chunk[..length]);
        Ok(())
    }

    fn take<T: DeserializeOwned>(&mut self) -> io::Result<Option<Received<T>>> {
        let Some(end) = self.bytes.iter().position(|&byte| byte == b'\n') else { return Ok(None) };
        let message = serde_json::from_slice(self.bytes.drain(..=end).as_slice())?;
        let descriptors = std::mem::take(&mut self.descriptors);
        Ok(Some(Received { message, descriptors, sender: self.sender }))
    }
}
