//! A command that outlives workers and, for a while, the supervisor.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::net::TcpListener;
use std::os::fd::{AsFd, OwnedFd};
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;

use crate::forward::{self, Outlet};
use crate::process::await_start;
use crate::transport::Line;
use crate::wire::{Assignment, Keepsake, Order, Report, Role};
use crate::{Error, Pen, Policy, Spool};

/// Each costs the keeper a descriptor.
const MAX_PORTS: usize = 8;

/// A job to start.
#[derive(Clone, Debug)]
pub struct JobLaunch {
    /// Tells it from the pen's other jobs.
    pub name: String,
    pub policy: Policy,
    /// A program, looked up in the launch's `PATH`, and its arguments.
    pub words: Vec<OsString>,
    pub directory: PathBuf,
    pub environment: BTreeMap<String, String>,
    pub input: Input,
    /// The file to make for its [`Spool`].
    pub spool: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Input {
    None,
    Terminal,
}

/// A running job. Until [`Job::entrust`], dropping it kills it, and so does our own death.
#[derive(Debug)]
pub struct Job {
    pen: Arc<Pen>,
    name: String,
    leash: Line,
    keyboard: Option<OwnedFd>,
    /// By the job's own port. `None` once it has ended.
    outlets: Mutex<Option<BTreeMap<u16, Outlet>>>,
}

impl Job {
    pub async fn start(pen: &Arc<Pen>, launch: JobLaunch) -> Result<Self, Error> {
        let JobLaunch { name, policy, words, directory, environment, input, spool } = launch;
        let spool = Spool::create(&spool)
            .map_err(|error| Error::Launch(format!("cannot make {}: {error}", spool.display())))?;
        let assignment = pen.assignment(Role::Job(words, input), policy, directory);
        let assignment = Assignment { environment, ..assignment };
        let leash = pen.launch(Order::Job, &assignment, &[spool.as_fd()]).await?;
        let (_, keyboard) = await_start(&leash).await?;
        Ok(Self::new(pen, name, leash, keyboard))
    }

    pub(crate) fn new(pen: &Arc<Pen>, name: String, leash: Line, keys: Option<OwnedFd>) -> Self {
        let outlets = Mutex::new(Some(BTreeMap::new()));
        Self { pen: pen.clone(), name, leash, keyboard: keys, outlets }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Has the keeper hold it for the next supervisor. [`Pen::bequeath`] must have been called.
    pub async fn entrust(&self) -> Result<(), Error> {
        if let Some(keyboard) = &self.keyboard {
            self.pen.keep(Keepsake::Keyboard(self.name.clone()), keyboard.as_fd()).await?;
        }
        Ok(self.pen.keep(Keepsake::Leash(self.name.clone()), self.leash.as_fd()).await?)
    }

    /// Types into its terminal without waiting, and says how much that took. `None` if it has none.
    pub fn type_in(&self, keys: &[u8]) -> Option<io::Result<usize>> {
        Some(nix::unistd::write(self.keyboard.as_ref()?, keys).map_err(Into::into))
    }

    /// Makes one of its ports reachable on the machine's 127.0.0.1 until it ends, and says where.
    pub async fn forward(&self, port: u16) -> Result<u16, Error> {
        let refusal = |reason: String| Error::Forward { port, reason };
        let mut outlets = self.outlets.lock().await;
        let outlets = outlets.as_mut().ok_or_else(|| refusal("the job has ended".into()))?;
        if let Some(outlet) = outlets.get(&port) {
            return Ok(outlet.host_port);
        } else if self.pen.proxy_port() == Some(port) {
            return Err(refusal("it is the proxy's".into()));
        } else if outlets.len() >= MAX_PORTS {
            return Err(refusal(format!("the job has {MAX_PORTS} forwarded ports already")));
        }
        let listener = self.pen.has_private_network().then(|| forward::listen_outside(port));
        let listener = listener.transpose().map_err(|error| refusal(error.to_string()))?;
        // Without a private network there is nothing to hold but the number.
        let held = listener.as_ref().map_or(self.leash.as_fd(), AsFd::as_fd);
        self.pen.keep(Keepsake::Outlet(self.name.clone(), port), held).await?;
        let outlet = self.pen.outlet(port, listener).await?;
        Ok(outlets.entry(port).or_insert(outlet).host_port)
    }

    /// Takes up a forward again, from what the keeper has held.
    pub(crate) async fn resume_forward(&self, port: u16, held: OwnedFd) -> io::Result<()> {
        let listener = self.pen.has_private_network().then(|| TcpListener::from(held));
        let outlet = self.pen.outlet(port, listener).await?;
        self.outlets.lock().await.get_or_insert_default().insert(port, outlet);
        Ok(())
    }

    /// Its forwarded ports, each with its number on the machine.
    pub async fn forwards(&self) -> Vec<(u16, u16)> {
        let outlets = self.outlets.lock().await;
        outlets.iter().flatten().map(|(&port, outlet)| (port, outlet.host_port)).collect()
    }

    /// Kills it and all that it started. [`Job::wait`] says when they are gone.
    pub fn kill(&self) {
        self.leash.hang_up();
    }

    /// Waits until it has ended, its spool is complete and its ports are closed.
    pub async fn wait(&self) {
        while let Ok(Some(_)) = self.leash.receive::<Report>().await {}
        let outlets = self.outlets.lock().await.take();
        for outlet in outlets.into_iter().flat_map(BTreeMap::into_values) {
            outlet.close().await;
        }
        // A keeper that cannot be told has let go of everything.
        let _ = self.pen.tell(Order::Forget { job: self.name.clone() }, &[]).await;
    }
}
