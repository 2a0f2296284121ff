//! Signals before Landlock ABI 6: only to processes of the same launch, and never to its worker.

use std::iter::successors;

use nix::errno::Errno;
use nix::unistd::{Pid, getpid};

use super::{Call, Referee, Ruling};
use crate::platform::family::Member;

/// Each names its target in its first argument.
pub(in crate::platform) const CALLS: &[libc::c_long] = &[
    libc::SYS_kill,
    libc::SYS_tkill,
    libc::SYS_tgkill,
    libc::SYS_rt_sigqueueinfo,
    libc::SYS_rt_tgsigqueueinfo,
];

impl Referee {
    pub(super) fn rule_on_signal(&self, call: &Call) -> nix::Result<Ruling> {
        let is_setown = call.number == libc::SYS_fcntl;
        let targets = match call.arguments[if is_setown { 2 } else { 0 }] as i32 {
            0 if is_setown => return Ok(Ruling::Proceed),
            0 => group(Member::find(call.thread).ok_or(Errno::ESRCH)?.group.as_raw())?,
            -1 => return Err(Errno::EPERM),
            id @ ..0 => group(id.saturating_neg())?,
            id => vec![Member::find(Pid::from_raw(id)).ok_or(Errno::ESRCH)?],
        };
        let from_worker = self.is_worker(call.thread);
        let is_fair =
            |target: &Member| is_ours(*target) && (from_worker || !self.is_worker(target.pid));
        if targets.iter().all(is_fair) { Ok(Ruling::Proceed) } else { Err(Errno::EPERM) }
    }
}

fn group(id: i32) -> nix::Result<Vec<Member>> {
    // Seen from inside a pid namespace, a group that began outside it has the id 0.
    if id == 0 {
        return Err(Errno::EPERM);
    }
    let members: Vec<_> = Member::all().filter(|member| member.group.as_raw() == id).collect();
    if members.is_empty() { Err(Errno::ESRCH) } else { Ok(members) }
}

/// Whether `member` descends from the warden.
fn is_ours(member: Member) -> bool {
    let warden = getpid();
    let descends = |member| {
        successors(Some(member), |child: &Member| Member::find(child.parent))
            .any(|ancestor| ancestor.parent == warden)
    };
    // An ancestor that ends during the climb breaks the chain, which adoption then mends.
    descends(member) || Member::find(member.pid).is_none_or(descends)
}
