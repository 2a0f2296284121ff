//! What a probe tries from inside the sandbox. It needs no shell and no other program.

use std::fs::{self, Permissions};
use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpStream, UdpSocket};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::ExitCode;
use std::{hint, thread};

use nix::unistd::Pid;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Attempt {
    Write {
        path: PathBuf,
        bytes: usize,
    },
    Read(PathBuf),
    Chmod(PathBuf),
    Tcp(SocketAddr),
    Udp(SocketAddr),
    Unix(PathBuf),
    /// Sends signal 0, which is checked like any other and does nothing.
    Signal(u32),
    #[cfg(target_os = "linux")]
    UserNamespace,
    Threads(u64),
    Allocate {
        bytes: usize,
    },
}

impl Attempt {
    /// Tries it, and reports by the exit status.
    pub(crate) fn run(self) -> ExitCode {
        if self.perform().is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }

    fn perform(self) -> io::Result<()> {
        match self {
            Self::Write { path, bytes } => {
                block_oversize_signal()?;
                fs::write(path, vec![0; bytes])
            }
            Self::Read(path) => match fs::read(path)?.is_empty() {
                true => Err(io::ErrorKind::UnexpectedEof.into()),
                false => Ok(()),
            },
            Self::Chmod(path) => fs::set_permissions(path, Permissions::from_mode(0o600)),
            Self::Tcp(address) => TcpStream::connect(address).map(drop),
            Self::Udp(address) => {
                UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?.send_to(b"probe", address).map(drop)
            }
            Self::Unix(path) => UnixStream::connect(path).map(drop),
            Self::Signal(pid) => {
                Ok(nix::sys::signal::kill(Pid::from_raw(pid.cast_signed()), None)?)
            }
            #[cfg(target_os = "linux")]
            Self::UserNamespace => Ok(nix::sched::unshare(nix::sched::CloneFlags::CLONE_NEWUSER)?),
            Self::Threads(count) => (0..count).try_for_each(|_| {
                thread::Builder::new().stack_size(64 << 10).spawn(thread::park).map(drop)
            }),
            Self::Allocate { bytes } => {
                let mut memory = Vec::new();
                memory.try_reserve_exact(bytes)?;
                memory.resize(bytes, 1_u8);
                hint::black_box(memory);
                Ok(())
            }
        }
    }
}

/// SIGXFSZ would leave a core dump behind.
fn block_oversize_signal() -> nix::Result<()> {
    nix::sys::signal::SigSet::from(nix::sys::signal::Signal::SIGXFSZ).thread_block()
}
