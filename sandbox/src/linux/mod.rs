//! Confinement on Linux: namespaces and mounts where they can be had, Landlock and seccomp always.

mod cgroup;
mod family;
mod landlock;
mod mounts;
mod namespaces;
mod nest;
mod referee;
mod seccomp;
mod walls;

use std::ffi::CStr;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::fcntl::{OFlag, OpenHow, ResolveFlag, openat2};

pub(crate) use self::cgroup::Cgroup;
pub use self::family::has_strays;
pub(crate) use self::family::{adopt_orphans, die_with_parent, kill_descendants, kill_fallen};
pub(crate) use self::namespaces::fork_warden;
pub(crate) use self::nest::guard_worker;
pub use self::nest::nest;
pub(crate) use self::referee::Referee;
pub(crate) use self::walls::Walls;
use crate::Tier;
use crate::wire::Setup;

/// Prepares the keeper's process for `setup`, and gives the Landlock ABI in force.
pub(crate) fn open_pen(setup: Setup) -> io::Result<Option<u8>> {
    adopt_orphans()?;
    let abi = |least, linux| landlock::abi(least, linux, setup.max_landlock_abi).map(Some);
    match setup.tier {
        Tier::None => Ok(None),
        // ABI 1 forbids every rename between folders, and below 4 there is no rule for TCP.
        Tier::Full => abi(2, "5.19").and_then(|abi| namespaces::enter(setup).map(|()| abi)),
        Tier::Landlock => abi(4, "6.7"),
        Tier::Seatbelt => Err(io::Error::other("it needs macOS")),
    }
}

/// A path that leads to the open file itself, even after an upgrade has replaced it.
pub(crate) fn path_of(file: &File) -> io::Result<PathBuf> {
    Ok(magic_link(file))
}

fn magic_link(file: impl AsFd) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_fd().as_raw_fd()).into()
}

/// Closes whatever the supervisor's own parent leaked to it.
pub(crate) fn close_inherited() -> io::Result<()> {
    // SAFETY: this runs first in the keeper, before anything owns a descriptor.
    Errno::result(unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0) })?;
    Ok(())
}

/// Sets the name that `ps` and `top` show.
pub(crate) fn rename(name: &CStr) {
    let _ = nix::sys::prctl::set_name(name);
}

/// A handle on `path`, refused if a link has been swapped into it since it was resolved.
fn pin(base: impl AsFd, path: &Path) -> nix::Result<OwnedFd> {
    let how = OpenHow::new().flags(OFlag::O_PATH | OFlag::O_CLOEXEC);
    openat2(base, path, how.resolve(ResolveFlag::RESOLVE_NO_SYMLINKS))
}

/// Takes the descriptor that a raw system call returned.
///
/// # Safety
///
/// `result` must be negative, or a descriptor that nothing else owns.
unsafe fn own(result: libc::c_long) -> nix::Result<OwnedFd> {
    // SAFETY: the caller vouches for it.
    Errno::result(result).map(|fd| unsafe { OwnedFd::from_raw_fd(fd as RawFd) })
}
