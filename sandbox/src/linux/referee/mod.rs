//! The warden as referee of the system calls that Landlock does not see.
//!
//! Landlock has no rule for a file's mode, owner or times, and before ABI 6 none for signals.
//! Builds need all of those, so they cannot simply be denied. seccomp holds each such call until
//! the warden has looked at its target.

pub(super) mod metadata;
pub(super) mod signals;

use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::path::Path;

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::unistd::Pid;

use super::Walls;
use crate::layout::Layout;

pub(crate) struct Referee {
    listener: OwnedFd,
    layout: Layout,
    worker: Option<Pid>,
}

/// A system call that waits for a ruling.
struct Call {
    id: u64,
    thread: Pid,
    number: libc::c_long,
    arguments: [u64; 6],
}

/// The rulings other than an error.
enum Ruling {
    /// The kernel runs the call. Safe only where nothing in memory decided the matter, because
    /// another thread could change that now.
    Proceed,
    /// The referee has done it in the caller's place.
    Done,
}

/// Whether a parent may read its children's memory, which Yama forbids from scope 2.
pub(super) fn can_read_callers() -> bool {
    let scope = std::fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope");
    !scope.is_ok_and(|scope| matches!(scope.trim(), "2" | "3"))
}

impl Referee {
    pub(crate) fn new(
        listener: OwnedFd,
        walls: Option<Walls>,
        worker: Option<Pid>,
    ) -> Option<Self> {
        Some(Self { listener, layout: walls?.layout, worker })
    }

    /// Answers one waiting call, if there still is one.
    pub(crate) fn rule(&self) {
        let Some(call) = self.next_call() else { return };
        let ruling = if metadata::CALLS.contains(&call.number) {
            self.rule_on_metadata(&call)
        } else {
            self.rule_on_signal(&call)
        };
        let (error, flags) = match ruling {
            Ok(Ruling::Proceed) => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            Ok(Ruling::Done) => (0, 0),
            Err(errno) => (-(errno as i32), 0),
        };
        let answer = libc::seccomp_notif_resp { id: call.id, val: 0, error, flags };
        // SAFETY: the request reads one response. It fails only if the caller has died meanwhile.
        unsafe { libc::ioctl(self.listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &answer) };
    }

    fn next_call(&self) -> Option<Call> {
        // `select` takes a listener with no process left for readable, and receiving would block.
        let mut waiting = [PollFd::new(self.as_fd(), PollFlags::POLLIN)];
        poll(&mut waiting, PollTimeout::ZERO).ok()?;
        waiting[0].revents().filter(|events| events.contains(PollFlags::POLLIN))?;

        let data = libc::seccomp_data { nr: 0, arch: 0, instruction_pointer: 0, args: [0; 6] };
        let mut notice = libc::seccomp_notif { id: 0, pid: 0, flags: 0, data };
        let listener = self.listener.as_raw_fd();
        // SAFETY: the request fills one notice, which it wants zeroed.
        let result =
            unsafe { libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut notice) };
        Errno::result(result).ok().map(|_| Call {
            id: notice.id,
            thread: Pid::from_raw(notice.pid.cast_signed()),
            number: notice.data.nr.into(),
            arguments: notice.data.args,
        })
    }

    /// Fails if the caller has died, in which case its pid may have named a stranger.
    fn confirm(&self, call: &Call) -> nix::Result<()> {
        let listener = self.listener.as_raw_fd();
        // SAFETY: the request reads one id.
        let result = unsafe { libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &call.id) };
        Errno::result(result).map(drop)
    }

    fn is_worker(&self, thread: Pid) -> bool {
        self.worker
            .is_some_and(|worker| Path::new(&format!("/proc/{worker}/task/{thread}")).exists())
    }
}

impl AsFd for Referee {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.listener.as_fd()
    }
}
