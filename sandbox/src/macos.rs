//! Confinement on macOS: one Seatbelt profile. It has not been compiled or run on a Mac.

use std::ffi::{CStr, CString, c_char, c_int};
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::PathBuf;
use std::process::Command;

use nix::fcntl::{FcntlArg, fcntl};
use nix::unistd::{ForkResult, Pid, fork};

use crate::wire::{Assignment, Setup};
use crate::{Limits, Tier, seatbelt};

unsafe extern "C" {
    fn sandbox_init(profile: *const c_char, flags: u64, error: *mut *mut c_char) -> c_int;
}

/// Seatbelt profiles do not nest, so on macOS a command runs under the worker's own.
pub fn nest(_command: &mut Command) {}

/// macOS cannot execute a descriptor, so this is wherever the file is now.
pub(crate) fn path_of(executable: &File) -> io::Result<PathBuf> {
    let mut path = PathBuf::new();
    fcntl(executable, FcntlArg::F_GETPATH(&mut path))?;
    Ok(path)
}

pub(crate) fn close_inherited() -> io::Result<()> {
    let names = std::fs::read_dir("/dev/fd")?.flatten().map(|entry| entry.file_name());
    let open: Vec<c_int> = names.filter_map(|name| name.to_str()?.parse().ok()).collect();
    for fd in open.into_iter().filter(|&fd| fd > libc::STDERR_FILENO) {
        // SAFETY: this runs first in the keeper, before anything owns a descriptor.
        unsafe { libc::close(fd) };
    }
    Ok(())
}

pub(crate) fn open_pen(setup: Setup) -> io::Result<Option<u8>> {
    match setup.tier {
        Tier::Seatbelt | Tier::None => Ok(None),
        Tier::Full | Tier::Landlock => Err(io::Error::other("it needs Linux; set tier = \"auto\"")),
    }
}

pub(crate) fn fork_warden(_tier: Tier) -> io::Result<ForkResult> {
    // SAFETY: the keeper has one thread.
    Ok(unsafe { fork() }?)
}

/// `ps` on macOS shows a process's arguments, which a fork cannot change.
pub(crate) fn rename(_name: &CStr) {}

/// Orphans go to launchd: there are no subreapers.
pub(crate) fn adopt_orphans() -> io::Result<()> {
    Ok(())
}

/// With no subreaper, only the inmate's process group can be found, and the warden kills that.
pub(crate) fn kill_descendants(_spared: &[Pid]) {}

pub(crate) fn kill_fallen() {}

pub(crate) fn die_with_parent() -> io::Result<()> {
    Ok(())
}

/// With no subreaper, an orphan cannot be told from any other process.
pub fn has_strays() -> bool {
    false
}

/// The profile already denies the task port that reading a process would need.
pub(crate) fn guard_worker(_walls: Option<&Walls>) -> io::Result<()> {
    Ok(())
}

#[derive(Debug)]
pub(crate) struct Walls(CString);

impl Walls {
    pub(crate) fn build(_: Setup, _: Option<u8>, assignment: &Assignment) -> io::Result<Self> {
        let profile = seatbelt::profile(&assignment.policy, assignment.proxy_port);
        // A worker starts its own executable in another role, wherever that lies.
        let own = std::env::current_exe().and_then(|path| path.canonicalize());
        let own = own.map(|path| seatbelt::allow_reading(&path)).unwrap_or_default();
        Ok(Self(CString::new(profile + &own)?))
    }

    pub(crate) fn enter(&self) -> io::Result<Option<OwnedFd>> {
        let mut error = std::ptr::null_mut();
        // SAFETY: the profile is a C string, and `error` outlives the call.
        if unsafe { sandbox_init(self.0.as_ptr(), 0, &raw mut error) } == 0 {
            return Ok(None);
        }
        // SAFETY: a pointer that `sandbox_init` has set is a C string.
        let reason = (!error.is_null()).then(|| unsafe { CStr::from_ptr(error) }.to_string_lossy());
        Err(io::Error::other(format!("Seatbelt refused: {}", reason.unwrap_or_default())))
    }
}

/// Seatbelt judges signals and modes itself, so there never is one.
pub(crate) enum Referee {}

impl Referee {
    pub(crate) fn new(_: OwnedFd, _: Option<Walls>, _: Option<Pid>) -> Option<Self> {
        None
    }

    pub(crate) fn rule(&self) {
        match *self {}
    }
}

impl AsFd for Referee {
    fn as_fd(&self) -> BorrowedFd<'_> {
        match *self {}
    }
}

/// There are none on macOS.
#[derive(Debug)]
pub(crate) enum Cgroup {}

impl Cgroup {
    pub(crate) async fn enclose(_keeper: u32, _limits: Limits) -> Option<Self> {
        None
    }
}
