//! Finds and kills descendants, also those that left their session or lost their parent.

use std::{fs, io};

use nix::sys::signal::{Signal, kill};
use nix::sys::wait::{Id, WaitPidFlag, waitid};
use nix::unistd::{Pid, getpid};

use crate::error::Doing;
use crate::keeper::{reap, wait_for};

/// A process's place among the others.
#[derive(Clone, Copy)]
pub(super) struct Member {
    pub(super) pid: Pid,
    pub(super) parent: Pid,
    pub(super) group: Pid,
}

impl Member {
    /// Looks up a process or a thread.
    pub(super) fn find(pid: Pid) -> Option<Self> {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        // The name before the last bracket is the process's own choice, and may not be text.
        let after_name = stat.rsplit(|&byte| byte == b')').next()?;
        let mut fields = str::from_utf8(after_name).ok()?.split_whitespace().skip(1);
        let mut next = || fields.next()?.parse().ok().map(Pid::from_raw);
        Some(Self { pid, parent: next()?, group: next()? })
    }

    pub(super) fn all() -> impl Iterator<Item = Self> {
        pids().filter_map(Self::find)
    }
}

fn pids() -> impl Iterator<Item = Pid> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| Some(Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)))
}

/// Makes orphaned descendants children of this process, so that none can get away.
pub(crate) fn adopt_orphans() -> io::Result<()> {
    nix::sys::prctl::set_child_subreaper(true).doing("become a subreaper")
}

/// Kills and reaps every descendant, but for the `spared` children and theirs.
pub(crate) fn kill_descendants(spared: &[Pid]) {
    let us = getpid();
    while has_children() {
        if us.as_raw() == 1 {
            // In a pid namespace of our own, this reaches everyone at once and nobody else.
            let _ = kill(Pid::from_raw(-1), Signal::SIGKILL);
            wait_for(Pid::from_raw(-1));
            continue;
        }
        let everyone: Vec<_> =
            Member::all().filter(|member| !spared.contains(&member.pid)).collect();
        let children_of = |parent| everyone.iter().filter(move |member| member.parent == parent);
        let mut doomed: Vec<_> = children_of(us).collect();
        let mut killed_children = Vec::new();
        while let Some(member) = doomed.pop() {
            doomed.extend(children_of(member.pid));
            if kill(member.pid, Signal::SIGKILL).is_ok() && member.parent == us {
                killed_children.push(member.pid);
            }
        }
        // What is left is spared, or became root through `sudo` in an unrestricted pen.
        if killed_children.is_empty() {
            return;
        }
        killed_children.into_iter().for_each(|child| _ = wait_for(child));
        while spared.is_empty() && matches!(reap(), Ok(Some(_))) {}
    }
}

/// Kills and reaps what has fallen to this process from a pen whose keeper was killed. If its warden
/// was killed too, nobody else is left to. A confined process is known by its seccomp filters.
pub(crate) fn kill_fallen() {
    let status = |pid: Pid, field: &str| {
        let text = fs::read(format!("/proc/{pid}/status")).unwrap_or_default();
        let text = String::from_utf8_lossy(&text);
        text.lines()
            .find_map(|line| Some(line.strip_prefix(field)?.trim().to_owned()))
            .unwrap_or_default()
    };
    let filters = |pid| status(pid, "Seccomp_filters:").parse().unwrap_or(0_u32);
    let is_dead_warden =
        |pid| status(pid, "Name:") == "stell-warden" && status(pid, "State:").starts_with('Z');
    let us = getpid();
    let has_fallen = |member: &Member| {
        member.parent == us && (filters(member.pid) > filters(us) || is_dead_warden(member.pid))
    };
    while let fallen = Vec::from_iter(Member::all().filter(has_fallen))
        && !fallen.is_empty()
    {
        fallen.iter().for_each(|member| _ = kill(member.pid, Signal::SIGKILL));
        fallen.iter().for_each(|member| _ = wait_for(member.pid));
    }
}

/// Has this process killed at once if its warden is. Without the referee its calls would fail oddly.
pub(crate) fn die_with_parent() -> io::Result<()> {
    nix::sys::prctl::set_pdeathsig(Signal::SIGKILL).doing("bind its life to its warden's")
}

/// Asked in a worker between commands: whether one of them has left a process behind.
pub fn has_strays() -> bool {
    let adopters = [getpid(), nix::unistd::getppid()];
    let mut others = pids().filter(|pid| !adopters.contains(pid)).filter_map(Member::find);
    others.any(|member| adopters.contains(&member.parent))
}

/// Costs one call, where a look through `/proc` costs three for each process on the machine.
fn has_children() -> bool {
    let just_look = WaitPidFlag::WEXITED | WaitPidFlag::WNOHANG | WaitPidFlag::WNOWAIT;
    waitid(Id::All, just_look) != Err(nix::errno::Errno::ECHILD)
}
