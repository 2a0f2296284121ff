//! What a test's worker can be told to do, through the variable `ACT`.

#![allow(unsafe_code, reason = "some walls can be tried only with raw system calls")]

use std::fs::{self, Permissions};
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, SocketAddrV4, TcpListener, TcpStream, UdpSocket};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{self, UnixDatagram, UnixStream};
use std::process::{Command, ExitCode};

use nix::errno::Errno;
use nix::sys::socket::{MsgFlags, SockaddrIn, connect, sendto};

pub(crate) fn worker() -> ExitCode {
    let act = std::env::var("ACT").unwrap();
    let (verb, object) = act.split_once(' ').unwrap_or((&act, ""));
    match perform(verb, object) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{act}: {error}");
            ExitCode::FAILURE
        }
    }
}

fn perform(verb: &str, object: &str) -> io::Result<()> {
    let address = || SocketAddrV4::new(Ipv4Addr::LOCALHOST, object.parse().unwrap());
    match verb {
        "run" => run(object),
        "chmod" => fs::set_permissions(object, Permissions::from_mode(0o700)),
        "echo" => io::copy(&mut io::stdin(), &mut io::stdout()).map(drop),
        "tcp" => TcpStream::connect(address())?.write_all(b"hello"),
        "udp" => {
            let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
            // On a private loopback the first is sent, and the second learns that it bounced.
            socket.connect(address())?;
            socket.send(b"1").and_then(|_| socket.send(b"2")).map(drop)
        }
        "mptcp" => {
            Ok(connect(stream(libc::IPPROTO_MPTCP)?.as_raw_fd(), &SockaddrIn::from(address()))?)
        }
        "fast-open" => {
            let (socket, flags) = (stream(0)?, MsgFlags::from_bits_retain(libc::MSG_FASTOPEN));
            Ok(sendto(socket.as_raw_fd(), b"1", &SockaddrIn::from(address()), flags).map(drop)?)
        }
        "listen-unbound" => {
            Ok(nix::sys::socket::listen(&stream(0)?, nix::sys::socket::Backlog::MAXCONN)?)
        }
        "serve" => {
            let listener = TcpListener::bind(address())?;
            TcpStream::connect(listener.local_addr()?).map(drop)
        }
        "unix" => UnixStream::connect(object).map(drop),
        "abstract" => {
            UnixStream::connect_addr(&net::SocketAddr::from_abstract_name(object)?).map(drop)
        }
        "datagram-pair" => UnixDatagram::pair()?.0.send_to(b"1", object).map(drop),
        "stream-pair" => {
            let (mut near, mut far) = UnixStream::pair()?;
            near.write_all(b"1")?;
            far.read_exact(&mut [0])
        }
        "pty" => Ok(nix::pty::openpty(None, None).map(drop)?),
        "type" => {
            // SAFETY: TIOCSTI reads one byte.
            Ok(Errno::result(unsafe { libc::ioctl(0, libc::TIOCSTI, c"x".as_ptr()) }).map(drop)?)
        }
        "clone-user" => {
            let flags = libc::c_long::from(libc::CLONE_NEWUSER | libc::SIGCHLD);
            // SAFETY: this is a fork of a process with one thread, and both halves only return.
            Ok(Errno::result(unsafe { libc::syscall(libc::SYS_clone, flags, 0_usize, 0, 0, 0) })
                .map(drop)?)
        }
        _ => panic!("no such act: {verb}"),
    }
}

/// Runs a script as the real worker runs a command.
fn run(script: &str) -> io::Result<()> {
    let mut command = Command::new("sh");
    stell_sandbox::nest(command.args(["-ec", script]));
    let status = command.status()?;
    if status.success() { Ok(()) } else { Err(io::Error::other(status.to_string())) }
}

fn stream(protocol: libc::c_int) -> io::Result<OwnedFd> {
    // SAFETY: the call takes only numbers.
    let fd = Errno::result(unsafe { libc::socket(libc::AF_INET, libc::SOCK_STREAM, protocol) })?;
    // SAFETY: the descriptor is new.
    Ok(unsafe { OwnedFd::from_raw_fd(fd) })
}
