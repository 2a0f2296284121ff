//! One confined process, as the supervisor asks for it and then holds it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitStatus;

use tokio::sync::OnceCell;

use crate::pen::keeper_gone;
use crate::transport::{Line, Received};
use crate::wire::Report;
use crate::{Error, Policy};

/// A process to start.
#[derive(Debug)]
pub struct Launch {
    pub policy: Policy,
    pub program: Program,
    pub directory: PathBuf,
    /// The whole environment: nothing is inherited.
    pub environment: BTreeMap<String, String>,
    /// If one of these is a terminal, the process stays in the caller's process group, so that
    /// it can read the terminal and gets its Ctrl-C.
    pub stdio: [OwnedFd; 3],
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Program {
    /// The function that was given to [`keeper::main`](crate::keeper::main).
    Worker,
    /// A program, looked up in the launch's `PATH`, and its arguments.
    Command(Vec<OsString>),
}

/// A running process. Dropping this kills it and all that it started.
#[derive(Debug)]
pub struct Process {
    pid: u32,
    leash: Line,
    status: OnceCell<ExitStatus>,
}

impl Process {
    pub(crate) async fn started(leash: Line) -> Result<Self, Error> {
        Ok(Self::with_keyboard(leash).await?.0)
    }

    pub(crate) async fn with_keyboard(leash: Line) -> Result<(Self, Option<OwnedFd>), Error> {
        let (pid, keyboard) = await_start(&leash).await?;
        Ok((Self { pid, leash, status: OnceCell::new() }, keyboard))
    }

    /// The process id outside the pen.
    pub fn pid(&self) -> u32 {
        self.pid
    }

    /// Waits until it and all that it started are gone. Safe to cancel, and to call again.
    pub async fn wait(&self) -> ExitStatus {
        let status = async || match self.leash.receive().await {
            Ok(Some(Received { message: Report::Ended { status }, .. })) => status,
            // Its warden was killed, and the keeper closed the leash after killing the rest.
            _ => libc::SIGKILL,
        };
        *self.status.get_or_init(|| async { ExitStatus::from_raw(status().await) }).await
    }

    /// Kills it and all that it started, and returns when they are gone.
    pub async fn kill(&self) {
        self.leash.hang_up();
        self.wait().await;
    }
}

/// Waits until a launch is confined. Gives its pid and, for a job with a terminal, the keyboard.
pub(crate) async fn await_start(leash: &Line) -> Result<(u32, Option<OwnedFd>), Error> {
    let mut born = None;
    loop {
        let Received { message, sender, mut descriptors } =
            leash.receive().await?.ok_or_else(keeper_gone)?;
        match (message, born) {
            (Report::Born { pid }, _) => born = sender.or(Some(pid)),
            (Report::Confined, Some(pid)) => return Ok((pid, descriptors.pop())),
            (Report::Failed(reason), _) => return Err(Error::Launch(reason)),
            (Report::Confined | Report::Ended { .. }, _) => return Err(keeper_gone().into()),
        }
    }
}
