//! Starting a worker: in a pen on this machine, or in a pod's.

use std::fmt::Debug;

use futures::future::BoxFuture;
use stell_proto::Problem;
use stell_sandbox::{Launch, Pen, Process, Tier};

/// Where a worker can be started. Wherever that is, it speaks through the launch's descriptors.
pub(crate) trait Runner: Sync {
    fn tier(&self) -> Tier;

    /// Returns once the worker is confined.
    fn launch(&self, launch: Launch) -> BoxFuture<'_, Result<Box<dyn Running>, Problem>>;
}

pub(crate) trait Running: Debug + Send + Sync {
    /// Zero if it is no process of this machine.
    fn pid(&self) -> u32;

    /// Says what became of it, in words that follow "the worker". Safe to cancel, and to call again.
    fn wait(&self) -> BoxFuture<'_, String>;

    /// Returns when neither it nor anything that it started can have an effect.
    fn kill(&self) -> BoxFuture<'_, ()>;
}

impl Runner for Pen {
    fn tier(&self) -> Tier {
        Pen::tier(self)
    }

    fn launch(&self, launch: Launch) -> BoxFuture<'_, Result<Box<dyn Running>, Problem>> {
        Box::pin(async move {
            let process = self.spawn(launch).await.map_err(Problem::failed)?;
            Ok(Box::new(process) as Box<dyn Running>)
        })
    }
}

impl Running for Process {
    fn pid(&self) -> u32 {
        Process::pid(self)
    }

    fn wait(&self) -> BoxFuture<'_, String> {
        Box::pin(async move { format!("ended ({})", Process::wait(self).await) })
    }

    fn kill(&self) -> BoxFuture<'_, ()> {
        Box::pin(Process::kill(self))
    }
}
