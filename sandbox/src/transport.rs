//! How the messages of `wire` travel.
//!
//! A message is a line of JSON on a Unix socket, and may carry descriptors. No confined program
//! ever holds one of these sockets.

use std::io::{self, ErrorKind, IoSlice, IoSliceMut, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;

use nix::sys::socket::{self, ControlMessage, ControlMessageOwned, MsgFlags, Shutdown};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::io::Interest;
use tokio::sync::Mutex;

use crate::pen::keeper_gone;
use crate::wire::{Answer, Order};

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
