//! The roles that stell's processes play, and finding those who play each.

use crate::harness::{Process, World, wait_until};

/// Each of the first four is the parent of the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Victim {
    Supervisor,
    Keeper,
    Warden,
    Worker,
    Client,
}

impl Victim {
    /// Those that are alive now.
    pub(crate) fn pids(self, world: &World) -> Vec<u32> {
        let all = world.processes();
        let playing = all.iter().filter(|process| Self::of(process, &all) == Some(self));
        playing.map(|process| process.pid).collect()
    }

    /// Wardens and workers are forks of a keeper, so only their ancestry tells them apart.
    fn of(process: &Process, all: &[Process]) -> Option<Self> {
        let parent = all.iter().find(|parent| parent.pid == process.parent);
        let above = parent.and_then(|parent| Self::of(parent, all));
        let mut words = process.command.split(' ');
        match (words.next()?.rsplit('/').next()?, words.next()?, above) {
            ("stell", "serve", None | Some(Self::Client)) => Some(Self::Supervisor),
            ("stell", "exec" | "attach", None) => Some(Self::Client),
            ("stell-worker", _, Some(Self::Supervisor)) => Some(Self::Keeper),
            ("stell-worker", _, Some(Self::Keeper)) => Some(Self::Warden),
            ("stell-worker", _, Some(Self::Warden)) => Some(Self::Worker),
            _ => None,
        }
    }
}

/// Waits until the world has no process but its supervisor.
#[track_caller]
pub(crate) fn assert_no_process_is_left(world: &World) {
    wait_until("all processes but the supervisor to end", || {
        let left: Vec<_> = world.processes().iter().map(|process| process.pid).collect();
        left.len() <= 1 && left == Victim::Supervisor.pids(world)
    });
}
