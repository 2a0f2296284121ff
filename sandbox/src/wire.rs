//! What the supervisor and the keeper's processes say to each other. Both ends are the same
//! version of stell.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::probe::Attempt;
use crate::{Enforcer, Input, Level, Limits, Policy, Tier};

pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The supervisor's first words to a keeper, which answers with [`Opened`].
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Setup {
    pub(crate) tier: Tier,
    pub(crate) level: Level,
    pub(crate) max_landlock_abi: Option<u8>,
}

impl Setup {
    /// Whether the pen has a network namespace, and so a loopback, of its own.
    pub(crate) fn has_private_network(self) -> bool {
        self.tier == Tier::Full && !self.level.has_network()
    }
}

/// The Landlock ABI in force, or why the tier cannot be had.
pub(crate) type Opened = Result<Option<u8>, String>;

/// A request to the keeper. Its first descriptor is a socket on which the rest is said.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Order {
    /// Fork a warden, which reads an [`Assignment`]. Three more descriptors are the stdio.
    Launch,
    /// As `Launch`, but `Clear` spares it.
    Lodge,
    /// Listen on the pen's loopback, and pass the listener out.
    Listen { port: u16 },
    /// Make a TCP socket in the pen's network, and pass it out.
    Socket { ipv6: bool },
    /// As `Launch`, but the one more descriptor is a spool.
    Job,
    /// End all but the jobs and the lodgers.
    Clear,
    /// End everything.
    Close,
    /// When this supervisor is gone, await a [`Claim`] at the listener that comes with this.
    Bequeath { key: String, patience: Duration },
    /// Hold the descriptor that comes with this, for the next supervisor.
    Keep(Keepsake),
    /// Let go of what is held for a job.
    Forget { job: String },
}

/// The answer to an order that starts no process. It may bring a descriptor.
pub(crate) type Answer = Result<(), String>;

/// A descriptor that must outlive a supervisor. A job's leash sorts before its other ones.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Keepsake {
    Proxy,
    Leash(String),
    Keyboard(String),
    /// The listener on the machine for a job's port.
    Outlet(String, u16),
}

impl Keepsake {
    pub(crate) fn job(&self) -> Option<&str> {
        match self {
            Self::Proxy => None,
            Self::Leash(job) | Self::Keyboard(job) | Self::Outlet(job, _) => Some(job),
        }
    }
}

/// A supervisor's first words to a keeper that has lost its own. Every version must read them.
/// The keeper answers with `Some` of each [`Keepsake`], and then `None`.
#[derive(Serialize, Deserialize)]
pub(crate) struct Claim {
    pub(crate) key: String,
    pub(crate) version: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Assignment {
    pub(crate) role: Role,
    pub(crate) policy: Policy,
    pub(crate) directory: PathBuf,
    pub(crate) environment: BTreeMap<String, String>,
    pub(crate) proxy_port: Option<u16>,
    pub(crate) limits: Limits,
    pub(crate) enforcer: Enforcer,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Role {
    Worker,
    Command(Vec<OsString>),
    Job(Vec<OsString>, Input),
    Terminal(Vec<OsString>, crate::Screen),
    Probe(Attempt),
}

/// News of one launch.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Report {
    /// Sent by the new process itself, so that the kernel can say who that is outside the pen.
    Born {
        pid: u32,
    },
    /// A job's keyboard, or the far end of a terminal, comes with this.
    Confined,
    Failed(String),
    /// It and all that it started are gone. The status is as `waitpid` gives it.
    Ended {
        status: i32,
    },
}
