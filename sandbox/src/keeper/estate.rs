//! What the keeper holds for a supervisor, and how the next one comes into it.

use std::collections::BTreeMap;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixListener;
use std::time::Duration;

use crate::transport::Channel;
use crate::wire::{Claim, Keepsake, VERSION};

const CLAIM_TIME: Duration = Duration::from_secs(2);

pub(super) struct Estate {
    door: UnixListener,
    key: String,
    /// How long jobs go on without a supervisor.
    pub(super) patience: Duration,
    keepsakes: BTreeMap<Keepsake, OwnedFd>,
}

pub(super) enum Caller {
    /// A supervisor, which now has the keepsakes and gives orders on this channel.
    Heir(Channel),
    /// A supervisor of another version, which could not work with this keeper's forks.
    Foreigner,
}

impl Estate {
    pub(super) fn new(door: OwnedFd, key: String, patience: Duration) -> Self {
        Self { door: door.into(), key, patience, keepsakes: BTreeMap::new() }
    }

    pub(super) fn keep(&mut self, keepsake: Keepsake, descriptor: OwnedFd) {
        self.keepsakes.insert(keepsake, descriptor);
    }

    pub(super) fn forget(&mut self, job: &str) {
        self.keepsakes.retain(|keepsake, _| keepsake.job() != Some(job));
    }

    /// Answers the door. Fails for whoever lacks the key.
    pub(super) fn admit(&self) -> io::Result<Caller> {
        let (socket, _) = self.door.accept()?;
        socket.set_read_timeout(Some(CLAIM_TIME))?;
        let mut caller = Channel::new(socket);
        let claim = caller.receive::<Claim>()?.map(|received| received.message);
        let claim = claim.filter(|claim| claim.key == self.key);
        if claim.ok_or(io::ErrorKind::PermissionDenied)?.version != VERSION {
            return Ok(Caller::Foreigner);
        }
        for (keepsake, descriptor) in &self.keepsakes {
            caller.send(&Some(keepsake), &[descriptor.as_fd()])?;
        }
        caller.send(&None::<Keepsake>, &[])?;
        Ok(Caller::Heir(caller))
    }
}

impl AsFd for Estate {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.door.as_fd()
    }
}
