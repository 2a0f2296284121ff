//! Passing a pen with jobs from a supervisor that has died to the next.
//!
//! The keeper holds a copy of each descriptor that the jobs depend on, and hands them to whoever
//! comes to its socket with the key. Socket and key lie in a folder that no policy may reveal.

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::net::UnixListener;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::net::UnixStream;

use super::{Facts, Pen, keeper_gone};
use crate::error::Doing;
use crate::transport::{Line, Received};
use crate::wire::{Claim, Keepsake, Order, VERSION};
use crate::{Error, Job, platform};

const SOCKET: &str = "keeper.sock";
const WILL: &str = "will.v1.json";

#[derive(Serialize, Deserialize)]
struct Will<F> {
    key: String,
    facts: F,
}

impl Pen {
    /// Lets jobs outlive this process by `patience`, in which [`Pen::inherit`] can take them over.
    pub async fn bequeath(&self, folder: &Path, patience: Duration) -> Result<(), Error> {
        let will = Will { key: hex::encode(rand::random::<[u8; 32]>()), facts: &self.facts };
        let prepare = || {
            DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
            fs::write(folder.join(WILL), serde_json::to_vec(&will)?)?;
            let _ = fs::remove_file(folder.join(SOCKET));
            // A socket's path has room for about 100 bytes, and this one is short.
            let folder = File::open(folder)?;
            UnixListener::bind(platform::path_of(&folder)?.join(SOCKET))
        };
        let door = prepare().doing(format_args!("prepare {}", folder.display()));
        let door = door.map_err(|error| Error::Launch(error.to_string()))?;
        self.tell(Order::Bequeath { key: will.key, patience }, &[door.as_fd()]).await?;
        if let Some(proxy) = &self.proxy_listener {
            self.keep(Keepsake::Proxy, proxy.as_fd()).await?;
        }
        Ok(())
    }

    /// Takes over the pen that was bequeathed in `folder`, with its jobs, ended or not.
    pub async fn inherit(folder: &Path) -> Result<(Arc<Self>, Vec<Job>), Error> {
        let will = fs::read(folder.join(WILL))?;
        // The facts are read last, so that a keeper of another version is still told to end.
        let Will::<serde_json::Value> { key, facts } =
            serde_json::from_slice(&will).map_err(io::Error::from)?;
        let folder = File::open(folder)?;
        let socket = UnixStream::connect(platform::path_of(&folder)?.join(SOCKET)).await?;
        let control = Line::new(socket.into_std()?)?;
        control.send(&Claim { key, version: VERSION.into() }, &[]).await?;
        let mut keepsakes = BTreeMap::new();
        while let Received { message: Some(keepsake), mut descriptors, .. } =
            control.receive::<Option<Keepsake>>().await?.ok_or_else(keeper_gone)?
        {
            keepsakes.insert(keepsake, descriptors.pop().ok_or_else(keeper_gone)?);
        }

        let facts: Facts = serde_json::from_value(facts).map_err(io::Error::from)?;
        let proxy_listener = keepsakes.remove(&Keepsake::Proxy).map(Into::into);
        let pen = Arc::new(Self { proxy_listener, ..Self::new(control, facts) });
        let mut jobs = BTreeMap::new();
        while let Some((keepsake, held)) = keepsakes.pop_first() {
            match keepsake {
                Keepsake::Leash(name) => {
                    let keyboard = keepsakes.remove(&Keepsake::Keyboard(name.clone()));
                    let job = Job::new(&pen, name.clone(), Line::new(held.into())?, keyboard);
                    jobs.insert(name, job);
                }
                Keepsake::Outlet(name, port) if let Some(job) = jobs.get(&name) => {
                    job.resume_forward(port, held).await?;
                }
                _ => {}
            }
        }
        Ok((pen, jobs.into_values().collect()))
    }

    pub(crate) async fn keep(&self, keepsake: Keepsake, held: BorrowedFd<'_>) -> io::Result<()> {
        self.tell(Order::Keep(keepsake), &[held]).await
    }
}
