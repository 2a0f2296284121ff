//! Caps on what one agent may use, and the rlimits that stand in where there is no cgroup.

use std::io;

use nix::sys::resource::{Resource, getrlimit, setrlimit};
use serde::{Deserialize, Serialize};

use crate::Tier;
use crate::error::Doing;

/// Caps on one agent. Zero lifts a cap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// Processes and threads together.
    pub processes: u64,
    pub memory_mib: u64,
    pub temp_mib: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { processes: 8192, memory_mib: 16 * 1024, temp_mib: 16 * 1024 }
    }
}

/// What enforces the caps on processes and memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Enforcer {
    /// A cgroup, which counts the whole agent.
    Cgroup,
    /// Rlimits, which count memory process by process and do not count root's processes.
    Rlimits,
}

impl Limits {
    pub(crate) fn memory_bytes(self) -> u64 {
        self.memory_mib.saturating_mul(1 << 20)
    }

    pub(crate) fn temp_bytes(self) -> u64 {
        self.temp_mib.saturating_mul(1 << 20)
    }

    /// Binds this process and its children to the caps that `enforcer` leaves to rlimits.
    pub(crate) fn impose(self, tier: Tier, enforcer: Enforcer) -> io::Result<()> {
        lower(Resource::RLIMIT_FSIZE, self.temp_bytes())?;
        if enforcer == Enforcer::Cgroup {
            return Ok(());
        }
        // RLIMIT_AS would count the address space that V8, Go and the JVM reserve and never use.
        // macOS counts that under RLIMIT_DATA too.
        if tier != Tier::Seatbelt {
            lower(Resource::RLIMIT_DATA, self.memory_bytes())?;
        }
        // Outside a user namespace the kernel counts all of the user's threads against the limit.
        let others = if tier == Tier::Full { 0 } else { threads_on_this_machine() };
        match self.processes {
            0 => Ok(()),
            processes => lower(Resource::RLIMIT_NPROC, processes.saturating_add(others)),
        }
    }
}

fn lower(resource: Resource, cap: u64) -> io::Result<()> {
    if cap == 0 {
        return Ok(());
    }
    getrlimit(resource)
        .and_then(|(soft, hard)| setrlimit(resource, soft.min(cap), hard.min(cap)))
        .doing(format_args!("lower {resource:?}"))
}

/// An upper bound on the user's threads that costs one read.
pub(crate) fn threads_on_this_machine() -> u64 {
    let load = std::fs::read_to_string("/proc/loadavg").unwrap_or_default();
    load.split(['/', ' ']).nth(4).and_then(|total| total.parse().ok()).unwrap_or(0)
}
