//! Decides which mechanism holds each wall, given the tier and the kernel's age, and raises them.

use std::io;
use std::os::fd::OwnedFd;

use landlock::ABI;

use super::{landlock as rules, mounts, namespaces, seccomp};
use crate::Tier;
use crate::layout::{Access, Layout};
use crate::wire::{Assignment, Setup};

/// Everything that confines one launch.
#[derive(Debug)]
pub(crate) struct Walls {
    pub(super) tier: Tier,
    pub(super) abi: ABI,
    pub(super) layout: Layout,
    pub(super) network: Network,
    pub(super) covers_tmp: bool,
}

#[derive(Debug, PartialEq)]
pub(super) enum Network {
    /// Whatever the network namespace has: the machine's network, or only a private loopback.
    Whole,
    /// The machine's network, but only TCP and only these ports.
    Ports { granted: Vec<u16>, proxy: Option<u16> },
}

impl Walls {
    /// The warden's part: what needs capabilities, and then giving them up.
    pub(crate) fn build(
        setup: Setup,
        abi: Option<u8>,
        assignment: &Assignment,
    ) -> io::Result<Self> {
        let Assignment { policy, proxy_port, limits, .. } = assignment;
        let network = if policy.level.has_network() || setup.has_private_network() {
            Network::Whole
        } else {
            Network::Ports { granted: policy.ports.clone(), proxy: *proxy_port }
        };
        let walls = Self {
            tier: setup.tier,
            abi: ABI::from(abi.map_or(0, i32::from)),
            layout: Layout::of(policy),
            network,
            covers_tmp: policy.covers_tmp(setup.tier),
        };
        if walls.network != Network::Whole && walls.abi < ABI::V4 {
            return Err(io::Error::other(
                "this kernel cannot cut one process off the pen's network",
            ));
        }
        if walls.tier == Tier::Full {
            let tmp = walls.covers_tmp.then_some(policy.temp.as_path());
            mounts::arrange(&walls.layout, tmp, limits.temp_bytes())?;
        }
        namespaces::drop_capabilities()?;
        Ok(walls)
    }

    /// The inmate's part. Gives the listener for a [`Referee`](super::Referee), if one is needed.
    pub(crate) fn enter(&self) -> io::Result<Option<OwnedFd>> {
        rules::restrict(self)?;
        seccomp::restrict(self)
    }

    /// Whether Landlock can tell the pen's own Unix sockets from Docker's or ssh-agent's.
    ///
    /// A read-only mount does not stop a connection. Before ABI 9 nothing does, and later a right
    /// on the private `/tmp` still extends to the machine's folders that are bound beneath it.
    pub(super) fn sorts_unix_sockets(&self) -> bool {
        let is_beneath_ours = |path: &std::path::Path| {
            (self.covers_tmp && path.starts_with("/tmp")) || path.starts_with("/dev/shm")
        };
        self.abi >= ABI::V9
            && !self.layout.regions.iter().any(|region| {
                (region.access, region.around) == (Access::Read, Access::Read)
                    && is_beneath_ours(&region.path)
            })
    }

    pub(super) fn scopes_signals(&self) -> bool {
        self.abi >= ABI::V6
    }
}
