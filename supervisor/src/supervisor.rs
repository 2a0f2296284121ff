//! What all requests and runs share.

use std::collections::BTreeMap;
use std::env;
use std::fs::File;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use stell_gateway::Gateway;
use stell_proto::v1::{StatusResponse, Worker};
use stell_proto::{Home, Problem, SessionId};
use stell_store::Store;
use tokio::sync::watch;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::access::Access;
use crate::browser::Browsers;
use crate::jobs::Jobs;
use crate::mcp::Servers;
use crate::memory::Memories;
use crate::pods::Pods;
use crate::run::Windows;
use crate::session::Sessions;
use crate::session::catalog::Catalog;
use crate::telemetry::Telemetry;
use crate::unattended::Unattended;
use crate::upkeep::garbage::Trash;
use crate::visit::terminals::Terminals;

#[derive(Debug)]
pub(crate) struct Supervisor {
    /// With its links resolved, as the sandbox needs it.
    pub(crate) home: Home,
    pub(crate) access: Access,
    pub(crate) store: Store,
    pub(crate) catalog: Arc<Catalog>,
    pub(crate) sessions: Sessions,
    pub(crate) gateway: Gateway,
    pub(crate) windows: Windows,
    /// `stell-worker`, held open so that an upgrade cannot give this supervisor a newer worker.
    pub(crate) executable: File,
    pub(crate) workers: Mutex<BTreeMap<SessionId, Worker>>,
    pub(crate) jobs: Jobs,
    pub(crate) browsers: Browsers,
    pub(crate) pods: Pods,
    pub(crate) terminals: Terminals,
    pub(crate) mcp: Servers,
    pub(crate) memories: Memories,
    pub(crate) telemetry: Telemetry,
    pub(crate) unattended: Unattended,
    pub(crate) trash: Trash,
    pub(crate) stopping: CancellationToken,
    pub(crate) status: StatusResponse,
    /// How many runs, requests and pens with jobs are under way.
    activity: watch::Sender<usize>,
}

/// Keeps the supervisor from leaving.
#[derive(Debug)]
pub(crate) struct Busy(watch::Sender<usize>);

impl Supervisor {
    pub(crate) fn new(home: &Home) -> Result<Arc<Self>, Problem> {
        let home = Home::at(home.path().canonicalize().map_err(Problem::failed)?);
        let store = Store::new(&home);
        let catalog = Arc::new(Catalog::new(&home, store.clone()));
        let status = StatusResponse {
            version: stell_proto::VERSION.to_owned(),
            pid: std::process::id(),
            started: Some(stell_proto::now()),
            turns: 0,
            listening: String::new(),
            user_home: String::new(),
            stell_home: String::new(),
            directory: String::new(),
        };
        Ok(Arc::new(Self {
            sessions: Sessions::new(store.clone(), catalog.clone()),
            access: Access::new(&home),
            gateway: Gateway::new(),
            windows: Windows::default(),
            executable: open_executable()?,
            workers: Mutex::default(),
            jobs: Jobs::default(),
            browsers: Browsers::default(),
            pods: Pods::default(),
            terminals: Terminals::default(),
            mcp: Servers::default(),
            memories: Memories::default(),
            telemetry: Telemetry::default(),
            unattended: Unattended::new(&home),
            trash: Trash::new(&home),
            stopping: CancellationToken::new(),
            activity: watch::Sender::new(0),
            home,
            store,
            catalog,
            status,
        }))
    }

    pub(crate) fn busy(&self) -> Busy {
        self.activity.send_modify(|count| *count += 1);
        Busy(self.activity.clone())
    }

    /// Returns once nothing has happened for `period`.
    pub(crate) async fn idle_for(&self, period: Duration) {
        let mut activity = self.activity.subscribe();
        while activity.wait_for(|count| *count == 0).await.is_ok() {
            if timeout(period, activity.changed()).await.is_err() {
                return;
            }
        }
    }

    pub(crate) fn worktrees(&self) -> PathBuf {
        self.home.path().join("worktrees")
    }

    pub(crate) fn temp_folders(&self) -> PathBuf {
        self.home.path().join("tmp")
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        self.0.send_modify(|count| *count -= 1);
    }
}

pub(crate) fn executable_path() -> Result<PathBuf, Problem> {
    Ok(env::current_exe().map_err(Problem::failed)?.with_file_name("stell-worker"))
}

fn open_executable() -> Result<File, Problem> {
    let path = executable_path()?;
    File::open(&path).map_err(|error| {
        Problem::failed(format!("cannot open {}: {error}", path.display()))
            .hint("`stell` and `stell-worker` must be installed in the same folder")
    })
}
