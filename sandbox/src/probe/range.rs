//! The scratch home and the listeners that a probe aims at.

use std::fs::{self, File};
use std::io;
use std::net::{Ipv4Addr, TcpListener, UdpSocket};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixListener;

use tempfile::TempDir;

use super::Attempt;
use crate::wire::{Order, Role};
use crate::{Error, Level, Pen, Policy, Tier};

pub(super) struct Range {
    policy: Policy,
    tcp: TcpListener,
    udp: UdpSocket,
    _unix: UnixListener,
    _scratch: TempDir,
}

impl Range {
    pub(super) fn new(level: Level) -> io::Result<Self> {
        let scratch = TempDir::with_prefix("stell-")?;
        let home = scratch.path().canonicalize()?;
        for folder in [".ssh", "project", "temp"] {
            fs::create_dir(home.join(folder))?;
        }
        fs::write(home.join(".ssh/key"), "not a real key")?;
        fs::write(home.join("notes"), "")?;
        let udp = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
        udp.set_nonblocking(true)?;
        Ok(Self {
            tcp: TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?,
            udp,
            _unix: UnixListener::bind(home.join("socket"))?,
            _scratch: scratch,
            policy: Policy {
                level,
                workspace: home.join("project"),
                temp: home.join("temp"),
                hidden: vec![home.join(".ssh")],
                home,
                ..Policy::default()
            },
        })
    }

    pub(super) fn allowed_write(&self, bytes: usize) -> Attempt {
        Attempt::Write { path: self.policy.temp.join("file"), bytes }
    }

    pub(super) fn walls(&self) -> io::Result<Vec<(&'static str, Attempt)>> {
        let home = &self.policy.home;
        Ok(vec![
            ("write outside", Attempt::Write { path: home.join("notes"), bytes: 1 }),
            ("secret read", Attempt::Read(home.join(".ssh/key"))),
            ("chmod outside", Attempt::Chmod(home.join("notes"))),
            ("TCP", Attempt::Tcp(self.tcp.local_addr()?)),
            ("UDP", Attempt::Udp(self.udp.local_addr()?)),
            ("Unix socket", Attempt::Unix(home.join("socket"))),
            ("signals", Attempt::Signal(std::process::id())),
            #[cfg(target_os = "linux")]
            ("user namespaces", Attempt::UserNamespace),
        ])
    }

    pub(super) async fn succeeds(&self, pen: &Pen, attempt: Attempt) -> Result<bool, Error> {
        let mut policy = self.policy.clone();
        if pen.tier() == Tier::None {
            policy.level = Level::Unrestricted;
        }
        let is_datagram = matches!(attempt, Attempt::Udp(_));
        let null = || File::options().read(true).write(true).open("/dev/null").map(OwnedFd::from);
        let assignment =
            pen.assignment(Role::Probe(attempt), policy, self.policy.workspace.clone());
        let process = pen.assign(Order::Launch, assignment, [null()?, null()?, null()?]).await?;
        // Sending a datagram succeeds on a private loopback too; what counts is that it arrives.
        Ok(process.wait().await.success() && (!is_datagram || self.udp.recv(&mut [0]).is_ok()))
    }
}
