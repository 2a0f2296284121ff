//! The seccomp filter: what neither mounts nor Landlock can stop.

use std::collections::BTreeMap;
use std::io;
use std::os::fd::OwnedFd;

use libc::{c_int, c_long};
use nix::errno::Errno;
use seccompiler::SeccompCmpOp::{self, Eq, MaskedEq, Ne};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCondition, SeccompFilter,
    SeccompRule, sock_filter,
};

use super::walls::{Network, Walls};
use super::{own, referee};
use crate::Tier;
use crate::error::Doing;

const SOCKET_KIND: u64 = 0xf;
const F_SETOWN: c_int = 8;
const F_SETOWN_EX: c_int = 15;
const FIOSETOWN: c_int = 0x8901;
const SIOCSPGRP: c_int = 0x8902;
const FS_IOC_FSSETXATTR: c_int = 0x401c_5820;
// Newer than the libc crate, and the same on every architecture.
const SYS_SETXATTRAT: c_long = 463;
const SYS_REMOVEXATTRAT: c_long = 466;
const SYS_FILE_SETATTR: c_long = 469;

/// A comparison of a system call's argument, by its position, with a value.
type Test = (u8, SeccompCmpOp, c_int);

/// System calls that share a verdict. Each is caught if all the tests of one of its cases pass.
#[derive(Default)]
struct Calls(BTreeMap<c_long, Vec<Vec<Test>>>);

impl Calls {
    fn always(&mut self, calls: &[c_long]) {
        self.0.extend(calls.iter().map(|&call| (call, Vec::new())));
    }

    fn when(&mut self, call: c_long, tests: impl Into<Vec<Test>>) {
        self.0.entry(call).or_default().push(tests.into());
    }

    fn when_flag(&mut self, call: c_long, argument: u8, flag: c_int) {
        self.when(call, [(argument, MaskedEq(flag.cast_unsigned().into()), flag)]);
    }
}

/// Confines this process. Gives the listener on which a referee must now answer, if any.
pub(super) fn restrict(walls: &Walls) -> io::Result<Option<OwnedFd>> {
    let errno = |errno: c_int| libc::SECCOMP_RET_ERRNO | errno.cast_unsigned();
    let mut program = reject_x32();
    program.extend(compile(forbidden(walls), errno(libc::EPERM))?);
    program.extend(compile(absent(walls), errno(libc::ENOSYS))?);
    program.extend(compile(unsupported(walls), errno(libc::EOPNOTSUPP))?);

    let refereed = refereed(walls);
    if !refereed.0.is_empty() {
        let program = [program.clone(), compile(refereed, libc::SECCOMP_RET_USER_NOTIF)?].concat();
        let flags =
            libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
        // SAFETY: with NEW_LISTENER the call returns a new descriptor.
        match unsafe { own(install(program, flags)) } {
            // A process can have one listener, and an outer sandbox has taken it.
            Err(Errno::EBUSY) => {}
            listener => return listener.map(Some).doing("apply seccomp"),
        }
    }
    Errno::result(install(program, 0)).map(|_| None).doing("apply seccomp")
}

/// Calls that fail with EPERM.
fn forbidden(walls: &Walls) -> Calls {
    let mut calls = Calls::default();
    // A new user namespace brings back every capability.
    calls.when_flag(libc::SYS_unshare, 0, libc::CLONE_NEWUSER);
    calls.when_flag(libc::SYS_clone, 0, libc::CLONE_NEWUSER);
    calls.always(&[libc::SYS_setns, libc::SYS_bpf, libc::SYS_userfaultfd]);
    // The session keyring holds the user's tickets and disk keys.
    calls.always(&[libc::SYS_keyctl, libc::SYS_add_key, libc::SYS_request_key]);
    // Typing into the user's terminal.
    calls.when(libc::SYS_ioctl, [(1, Eq, libc::TIOCSTI as c_int)]);
    calls.when(libc::SYS_ioctl, [(1, Eq, libc::TIOCLINUX as c_int)]);
    // Another process's limits.
    calls.when(libc::SYS_prlimit64, [(0, Ne, 0)]);
    if !walls.scopes_signals() {
        // These aim SIGIO at a process that is named in memory, where it cannot be checked.
        calls.when(libc::SYS_fcntl, [(1, Eq, F_SETOWN_EX)]);
        calls.when(libc::SYS_ioctl, [(1, Eq, FIOSETOWN)]);
        calls.when(libc::SYS_ioctl, [(1, Eq, SIOCSPGRP)]);
    }
    if walls.tier == Tier::Landlock {
        calls.when(libc::SYS_ioctl, [(1, Eq, libc::FS_IOC_SETFLAGS as c_int)]);
        calls.when(libc::SYS_ioctl, [(1, Eq, FS_IOC_FSSETXATTR)]);
        // With no IPC namespace, these reach the memory and queues of the user's other programs.
        calls.always(&[libc::SYS_shmget, libc::SYS_shmat, libc::SYS_shmctl]);
        calls.always(&[libc::SYS_semget, libc::SYS_semop, libc::SYS_semtimedop, libc::SYS_semctl]);
        calls.always(&[libc::SYS_msgget, libc::SYS_msgsnd, libc::SYS_msgrcv, libc::SYS_msgctl]);
        calls.always(&[libc::SYS_mq_open, libc::SYS_mq_unlink]);
    }
    forbid_sockets(&mut calls, walls);
    calls
}

fn forbid_sockets(calls: &mut Calls, walls: &Walls) {
    let kind = |kind| (1, MaskedEq(SOCKET_KIND), kind);
    let known = [libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK, libc::AF_UNIX];
    calls.when(libc::SYS_socket, known.map(|family| (0, Ne, family)));
    calls.when(libc::SYS_socketpair, [(0, Ne, libc::AF_UNIX)]);
    // Listing the interfaces needs a route socket, which changes nothing without a capability.
    calls.when(libc::SYS_socket, [(0, Eq, libc::AF_NETLINK), (2, Ne, libc::NETLINK_ROUTE)]);
    if !walls.sorts_unix_sockets() {
        calls.when(libc::SYS_socket, [(0, Eq, libc::AF_UNIX)]);
        // One end of a datagram pair can still send to any address. Raw means datagram here.
        calls.when(libc::SYS_socketpair, [kind(libc::SOCK_DGRAM)]);
        calls.when(libc::SYS_socketpair, [kind(libc::SOCK_RAW)]);
    }
    let Network::Ports { granted, .. } = &walls.network else { return };
    // Landlock's rules bind plain TCP only: not UDP, and not MPTCP or SCTP streams.
    for family in [libc::AF_INET, libc::AF_INET6].map(|family| (0, Eq, family)) {
        calls.when(libc::SYS_socket, [family.clone(), (2, Ne, 0), (2, Ne, libc::IPPROTO_TCP)]);
        // SOCK_STREAM is 1, so every other kind has one of these bits.
        for bit in [2, 4, 8] {
            calls.when(libc::SYS_socket, [family.clone(), (1, MaskedEq(bit as u64), bit)]);
        }
    }
    // TCP Fast Open connects without `connect`, and `listen` binds without `bind`.
    calls.when_flag(libc::SYS_sendto, 3, libc::MSG_FASTOPEN);
    calls.when_flag(libc::SYS_sendmsg, 2, libc::MSG_FASTOPEN);
    calls.when_flag(libc::SYS_sendmmsg, 3, libc::MSG_FASTOPEN);
    if granted.is_empty() && !walls.sorts_unix_sockets() {
        calls.always(&[libc::SYS_listen]);
    }
}

/// Calls whose arguments a filter cannot see. On ENOSYS programs fall back to ones that it can.
fn absent(walls: &Walls) -> Calls {
    let mut calls = Calls::default();
    calls.always(&[libc::SYS_clone3, libc::SYS_io_uring_setup]);
    if !walls.scopes_signals() {
        calls.always(&[libc::SYS_pidfd_send_signal]);
    }
    calls
}

/// Extended attributes, which Landlock does not guard. `cp -p` copes with a file system that
/// has none, so that is what this looks like.
fn unsupported(walls: &Walls) -> Calls {
    let mut calls = Calls::default();
    if walls.tier == Tier::Landlock {
        calls.always(&[libc::SYS_setxattr, libc::SYS_lsetxattr, libc::SYS_fsetxattr]);
        calls.always(&[libc::SYS_removexattr, libc::SYS_lremovexattr, libc::SYS_fremovexattr]);
        calls.always(&[SYS_SETXATTRAT, SYS_REMOVEXATTRAT, SYS_FILE_SETATTR]);
    }
    calls
}

/// Calls that are fine or not depending on their target, and wait for the referee.
fn refereed(walls: &Walls) -> Calls {
    let mut calls = Calls::default();
    if !walls.scopes_signals() {
        calls.always(referee::signals::CALLS);
        calls.when(libc::SYS_fcntl, [(1, Eq, F_SETOWN)]);
    }
    if walls.tier == Tier::Landlock && referee::can_read_callers() {
        calls.always(referee::metadata::CALLS);
    }
    calls
}

/// A stretch of program that gives `verdict` for `calls`, and otherwise runs on past its end.
///
/// seccompiler makes whole programs with one verdict each, and knows no listeners. Chaining them
/// costs the kernel one compilation in place of four.
fn compile(calls: Calls, verdict: u32) -> io::Result<BpfProgram> {
    let program = whole_program(calls)
        .map_err(|error| io::Error::other(format!("cannot build the seccomp filter: {error}")))?;
    let last = program.len() - 1;
    let relink = |(index, step): (usize, sock_filter)| match (u32::from(step.code), step.k) {
        (libc::BPF_RET, libc::SECCOMP_RET_TRAP) => statement(libc::BPF_RET, verdict),
        (libc::BPF_RET, libc::SECCOMP_RET_ALLOW) => statement(libc::BPF_JMP, (last - index) as u32),
        _ => step,
    };
    Ok(program.into_iter().enumerate().map(relink).collect())
}

fn whole_program(calls: Calls) -> Result<BpfProgram, BackendError> {
    let condition = |(argument, comparison, value): Test| {
        let value = value.cast_unsigned().into();
        SeccompCondition::new(argument, SeccompCmpArgLen::Dword, comparison, value)
    };
    let mut rules = BTreeMap::<_, Vec<_>>::new();
    for (call, cases) in calls.0 {
        let rules = rules.entry(call).or_default();
        for tests in cases {
            rules.push(SeccompRule::new(
                tests.into_iter().map(condition).collect::<Result<_, _>>()?,
            )?);
        }
    }
    let architecture = std::env::consts::ARCH.try_into()?;
    SeccompFilter::new(rules, SeccompAction::Allow, SeccompAction::Trap, architecture)?.try_into()
}

/// x32 is x86-64 with other call numbers, which would match no rule.
fn reject_x32() -> BpfProgram {
    const X32_BIT: u32 = 0x4000_0000;
    vec![
        statement(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0),
        sock_filter { jf: 1, ..statement(libc::BPF_JMP | libc::BPF_JGE, X32_BIT) },
        statement(libc::BPF_RET, libc::SECCOMP_RET_ERRNO | libc::ENOSYS.cast_unsigned()),
    ]
}

fn statement(code: u32, k: u32) -> sock_filter {
    sock_filter { code: code as u16, jt: 0, jf: 0, k }
}

fn install(mut program: BpfProgram, flags: libc::c_ulong) -> c_long {
    program.push(statement(libc::BPF_RET, libc::SECCOMP_RET_ALLOW));
    let header =
        libc::sock_fprog { len: program.len() as u16, filter: program.as_mut_ptr().cast() };
    // SAFETY: seccompiler's instructions have the kernel's layout, and outlive the call.
    unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &header) }
}
