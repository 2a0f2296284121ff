//! Waiting for sockets and for children at once, in one thread and without polling.

use std::io;
use std::os::fd::BorrowedFd;
use std::time::Duration;

use nix::errno::Errno;
use nix::sys::select::{FdSet, pselect};
use nix::sys::signal::{SigHandler, SigSet, Signal, signal};
use nix::sys::time::TimeSpec;
use nix::unistd::Pid;

/// What a terminal or a `pkill` sends to a whole group. A keeper that these could stop or end
/// would not be there to clean up; it ends with the supervisor instead.
const DEAF_TO: [Signal; 7] = [
    Signal::SIGHUP,
    Signal::SIGINT,
    Signal::SIGQUIT,
    Signal::SIGTERM,
    Signal::SIGTSTP,
    Signal::SIGTTIN,
    Signal::SIGTTOU,
];

/// Holds SIGCHLD back until [`pause`], so that no child's end can slip in just before it.
pub(super) fn prepare_signals() -> io::Result<()> {
    extern "C" fn interrupt(_: libc::c_int) {}

    (SigSet::from_iter(DEAF_TO) | Signal::SIGCHLD).thread_set_mask()?;
    // SAFETY: the handler does nothing.
    unsafe { signal(Signal::SIGCHLD, SigHandler::Handler(interrupt)) }?;
    Ok(())
}

/// Undoes [`prepare_signals`], and any `nohup` that the supervisor was started under.
pub(super) fn reset_signals() -> io::Result<()> {
    for kind in DEAF_TO.into_iter().chain([Signal::SIGCHLD]) {
        // SAFETY: the default action runs none of our code.
        unsafe { signal(kind, SigHandler::SigDfl) }?;
    }
    Ok(SigSet::empty().thread_set_mask()?)
}

/// Sleeps until one of `sources` is readable, and gives the first such, or until a child ends
/// or the time is up.
pub(super) fn pause(sources: &[BorrowedFd], limit: Option<Duration>) -> io::Result<Option<usize>> {
    let limit = limit.map(TimeSpec::from);
    let mut readable = FdSet::new();
    sources.iter().for_each(|&source| readable.insert(source));
    match pselect(None, &mut readable, None, None, limit.as_ref(), &SigSet::from_iter(DEAF_TO)) {
        Ok(_) => Ok(sources.iter().position(|&source| readable.contains(source))),
        Err(Errno::EINTR) => Ok(None),
        Err(errno) => Err(errno.into()),
    }
}

/// Collects a child that has ended, with its raw status. Fails if there is no child at all.
pub(crate) fn reap() -> nix::Result<Option<(Pid, i32)>> {
    let (pid, status) = waitpid(-1, libc::WNOHANG)?;
    Ok((pid != 0).then(|| (Pid::from_raw(pid), status)))
}

/// Waits for `child` to end, and gives its raw status.
pub(crate) fn wait_for(child: Pid) -> i32 {
    waitpid(child.as_raw(), 0).map_or(libc::SIGKILL, |(_, status)| status)
}

/// nix's own `waitpid` fails on a child that a real-time signal ended, after reaping it.
fn waitpid(pid: i32, flags: i32) -> nix::Result<(i32, i32)> {
    let mut status = 0;
    // SAFETY: `status` outlives the call.
    let pid = Errno::result(unsafe { libc::waitpid(pid, &raw mut status, flags) })?;
    Ok((pid, status))
}
