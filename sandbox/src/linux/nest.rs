//! Keeps a worker out of reach of the commands that it runs.

use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::OnceLock;

use nix::errno::Errno;
use nix::fcntl::{OFlag, open};
use nix::sys::stat::{Mode, fstat};

use super::{Walls, landlock};

static GUARD: OnceLock<Guard> = OnceLock::new();

/// Made once in the worker, because nothing may allocate between fork and exec.
struct Guard {
    ruleset: Option<OwnedFd>,
    /// The inodes of the sockets to the supervisor.
    channel: [Option<libc::ino_t>; 2],
}

/// Readies this process, a worker, for [`nest`].
pub(crate) fn guard_worker(walls: Option<&Walls>) -> io::Result<()> {
    let ruleset = walls.map(|walls| landlock::nested(walls.abi)).transpose()?;
    let channel = [socket_inode(io::stdin()), socket_inode(io::stdout())];
    GUARD.get_or_init(|| Guard { ruleset, channel });
    Ok(nix::sys::prctl::set_dumpable(false)?)
}

/// Makes `command` unable to signal, trace or read the worker, and keeps the worker's channel and
/// other descriptors from it. Outside a worker this does nothing.
pub fn nest(command: &mut Command) {
    if let Some(guard) = GUARD.get() {
        // SAFETY: `descend` makes system calls only: it neither allocates nor takes a lock.
        unsafe { command.pre_exec(|| Ok(guard.descend()?)) };
    }
}

impl Guard {
    fn descend(&self) -> nix::Result<()> {
        for fd in [libc::STDIN_FILENO, libc::STDOUT_FILENO, libc::STDERR_FILENO] {
            // SAFETY: Rust keeps the three standard descriptors open.
            let inode = socket_inode(unsafe { BorrowedFd::borrow_raw(fd) });
            if inode.is_some() && self.channel.contains(&inode) {
                let null = open(c"/dev/null", OFlag::O_RDWR, Mode::empty())?;
                // SAFETY: this replaces a standard descriptor, which nothing owns.
                Errno::result(unsafe { libc::dup2(null.as_raw_fd(), fd) })?;
            }
        }
        let on_exec = libc::CLOSE_RANGE_CLOEXEC;
        // SAFETY: this only marks descriptors; they stay open until the exec.
        Errno::result(unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, on_exec) })?;
        if let Some(ruleset) = self.ruleset.as_ref().map(AsRawFd::as_raw_fd) {
            // SAFETY: the call takes only numbers.
            Errno::result(unsafe { libc::syscall(libc::SYS_landlock_restrict_self, ruleset, 0) })?;
        }
        Ok(())
    }
}

fn socket_inode(file: impl AsFd) -> Option<libc::ino_t> {
    let status = fstat(file).ok()?;
    (status.st_mode & libc::S_IFMT == libc::S_IFSOCK).then_some(status.st_ino)
}
