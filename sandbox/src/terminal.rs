//! A confined process at a terminal of its own, whose other end is ours.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::os::fd::OwnedFd;
use std::path::PathBuf;

use nix::fcntl::{FcntlArg, FdFlag, OFlag, fcntl};
use nix::pty::openpty;
use nix::unistd::{read, write};
use rustix::termios::{Winsize, tcsetwinsize};
use serde::{Deserialize, Serialize};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

use crate::pen::keeper_gone;
use crate::wire::{Assignment, Order, Role};
use crate::{Error, Pen, Policy, Process};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Screen {
    pub columns: u16,
    pub rows: u16,
}

/// As a [`Launch`](crate::Launch).
#[derive(Debug)]
pub struct TerminalLaunch {
    pub policy: Policy,
    pub words: Vec<OsString>,
    pub directory: PathBuf,
    pub environment: BTreeMap<String, String>,
    pub screen: Screen,
}

#[derive(Debug)]
pub struct Terminal {
    pub process: Process,
    master: AsyncFd<OwnedFd>,
}

impl Screen {
    fn size(self) -> Winsize {
        Winsize { ws_row: self.rows, ws_col: self.columns, ws_xpixel: 0, ws_ypixel: 0 }
    }

    /// In a warden, after the mounts. Gives our end, and the stdio of the process.
    pub(crate) fn open(self) -> io::Result<(OwnedFd, Vec<OwnedFd>)> {
        let pty = openpty(None, None)?;
        tcsetwinsize(&pty.slave, self.size())?;
        fcntl(&pty.master, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC))?;
        fcntl(&pty.master, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        Ok((pty.master, (0..3).map(|_| pty.slave.try_clone()).collect::<Result<_, _>>()?))
    }
}

impl Terminal {
    pub async fn start(pen: &Pen, launch: TerminalLaunch) -> Result<Self, Error> {
        let TerminalLaunch { policy, words, directory, environment, screen } = launch;
        let assignment = pen.assignment(Role::Terminal(words, screen), policy, directory);
        let leash =
            pen.launch(Order::Launch, &Assignment { environment, ..assignment }, &[]).await?;
        let (process, master) = Process::with_keyboard(leash).await?;
        let master = master.ok_or_else(keeper_gone)?;
        // SAFETY: an `OwnedFd` is open, and the same, for as long as it is owned.
        let master = unsafe { AsyncFd::register(master) }.map_err(io::Error::from)?;
        Ok(Self { process, master })
    }

    /// Waits for output. Zero means that no process has the terminal open any more.
    pub async fn read(&self, buffer: &mut [u8]) -> usize {
        let reading = self.master.async_io(Interest::READABLE, |fd| Ok(read(fd, buffer)?));
        reading.await.unwrap_or(0)
    }

    /// Waits while the process does not read.
    pub async fn write(&self, mut keys: &[u8]) -> io::Result<()> {
        while !keys.is_empty() {
            let mut guard = self.master.writable().await?;
            if guard.ready().is_write_closed() {
                return Err(io::ErrorKind::BrokenPipe.into());
            } else if let Ok(written) = guard.try_io(|fd| Ok(write(fd, keys)?)) {
                keys = &keys[written?..];
            }
        }
        Ok(())
    }

    pub fn resize(&self, screen: Screen) -> io::Result<()> {
        Ok(tcsetwinsize(self.master.get_ref(), screen.size())?)
    }
}
