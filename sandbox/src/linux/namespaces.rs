//! The full tier's namespaces: user, network and IPC for a pen; mount and pid for each launch.

use std::os::fd::AsRawFd;
use std::{fs, io};

use nix::errno::Errno;
use nix::sched::{CloneFlags, unshare};
use nix::sys::socket::{AddressFamily, SockFlag, SockType, socket};
use nix::unistd::{ForkResult, Pid, fork, getegid, geteuid};
use rustix::thread::{
    CapabilitySet, CapabilitySets, remove_capability_from_bounding_set, set_capabilities,
};

use super::mounts;
use crate::Tier;
use crate::error::Doing;
use crate::keeper::wait_for;
use crate::wire::Setup;

/// Moves the keeper into the pen's namespaces, and proves that a launch can mount in them.
pub(super) fn enter(setup: Setup) -> io::Result<()> {
    let (user, group) = (geteuid(), getegid());
    let mut kinds = CloneFlags::CLONE_NEWUSER | CloneFlags::CLONE_NEWIPC;
    kinds.set(CloneFlags::CLONE_NEWNET, setup.has_private_network());
    unshare(kinds).doing("make a user namespace")?;
    fs::write("/proc/self/setgroups", "deny")
        .and_then(|()| fs::write("/proc/self/uid_map", format!("{user} {user} 1")))
        .and_then(|()| fs::write("/proc/self/gid_map", format!("{group} {group} 1")))
        .doing("map the user into its namespace")?;
    if setup.has_private_network() {
        raise_loopback().doing("bring up a private loopback")?;
    }
    rehearse().doing("mount in a user namespace")
}

fn raise_loopback() -> nix::Result<()> {
    let socket = socket(AddressFamily::Inet, SockType::Datagram, SockFlag::SOCK_CLOEXEC, None)?;
    let mut ifr_name = [0; libc::IFNAMSIZ];
    ifr_name[..2].copy_from_slice(&b"lo".map(|byte| byte as libc::c_char));
    let mut ifr_ifru = libc::__c_anonymous_ifr_ifru { ifru_slave: [0; libc::IFNAMSIZ] };
    ifr_ifru.ifru_flags = libc::IFF_UP as libc::c_short;
    let request = libc::ifreq { ifr_name, ifr_ifru };
    // SAFETY: SIOCSIFFLAGS reads one `ifreq`, which outlives the call.
    Errno::result(unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request) })?;
    Ok(())
}

/// AppArmor and container runtimes let `unshare` pass and refuse only the mounts.
fn rehearse() -> io::Result<()> {
    match fork_warden(Tier::Full)? {
        ForkResult::Child => std::process::exit(mounts::detach().err().map_or(0, |e| e as i32)),
        ForkResult::Parent { child } => match wait_for(child) {
            0 => Ok(()),
            status => Err(io::Error::from_raw_os_error(libc::WEXITSTATUS(status))),
        },
    }
}

/// Forks the keeper. In the full tier the child is pid 1 of new pid and mount namespaces.
pub(crate) fn fork_warden(tier: Tier) -> io::Result<ForkResult> {
    if tier != Tier::Full {
        // SAFETY: the keeper has one thread.
        return unsafe { fork() }.doing("fork");
    }
    // `unshare` and `fork` would do for one launch only: a process gets one pid namespace for its
    // children, and that dies with the first of them.
    let flags = libc::c_long::from(libc::CLONE_NEWPID | libc::CLONE_NEWNS | libc::SIGCHLD);
    let none: libc::c_long = 0;
    // SAFETY: with no stack and no CLONE_VM this is a fork, and the keeper has one thread. libc's
    // note of the thread id goes stale, which only threads would miss; a warden starts none, and
    // its own `fork` renews the note for the inmate.
    let pid = unsafe { libc::syscall(libc::SYS_clone, flags, none, none, none, none) };
    Ok(match Errno::result(pid).doing("make mount and pid namespaces")? {
        0 => ForkResult::Child,
        pid => ForkResult::Parent { child: Pid::from_raw(pid as libc::pid_t) },
    })
}

/// Gives up every capability for good. Root has them anyway, and so has a namespace's owner.
pub(super) fn drop_capabilities() -> io::Result<()> {
    // By number, since the kernel may know more of them than the library has names for.
    let mut all = (0..u64::BITS).map(|number| CapabilitySet::from_bits_retain(1 << number));
    // This ends after the last capability, or at once in a process that has none to drop.
    let _ = all.try_for_each(remove_capability_from_bounding_set);
    let none = CapabilitySet::empty();
    set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })
        .doing("drop capabilities")?;
    nix::sys::prctl::set_no_new_privs().doing("drop capabilities")
}
