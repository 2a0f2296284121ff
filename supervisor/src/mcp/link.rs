//! A connection to a server, and its process if it has one.

use std::future;
use std::sync::Arc;

use stell_mcp::{Connection, Error, Greeting, Inventory, ServerSettings};
use tokio::time::{Instant, timeout_at};

use super::process::Confined;
use super::{Server, remote};
use crate::setup::Setup;
use crate::supervisor::Supervisor;

#[derive(Debug)]
pub(crate) struct Link {
    pub(super) connection: Connection,
    pub(super) process: Option<Confined>,
}

impl Link {
    pub(super) async fn open(
        server: &Server,
        supervisor: &Supervisor,
        setup: &Arc<Setup>,
    ) -> Result<(Self, Inventory), Error> {
        let settings = &expanded(&server.settings, setup)?;
        let deadline = Instant::now() + settings.start_timeout();
        let late = |_| Err(Error::TimedOut(settings.start_timeout()));
        let with_inventory =
            async |connection: Connection| Ok((connection.inventory().await?, connection));
        if settings.url.is_some() {
            let remote = remote::of(&server.settings, setup)?;
            let start = async { with_inventory(remote.connect(server.log.clone()).await?).await };
            let (inventory, connection) = timeout_at(deadline, start).await.unwrap_or_else(late)?;
            return Ok((Self { connection, process: None }, inventory));
        }

        let attempt = async |greeting| {
            let (process, output, input) =
                Confined::spawn(server, settings, supervisor, setup).await?;
            let start = async {
                let log = server.log.clone();
                with_inventory(Connection::over_pipes(output, input, greeting, log).await?).await
            };
            match timeout_at(deadline, start).await.unwrap_or_else(late) {
                Ok((inventory, connection)) => {
                    Ok((Self { connection, process: Some(process) }, inventory))
                }
                Err(error) => {
                    let error = process.diagnose(error).await;
                    process.close().await;
                    Err(error)
                }
            }
        };
        let known = server.inventory().map(|inventory| inventory.greeting());
        let (first, second) = match known {
            Some(Greeting::Initialize) => (Greeting::Initialize, Greeting::Discover),
            _ => (Greeting::Discover, Greeting::Initialize),
        };
        match attempt(first).await {
            // The greeting itself may be what it died of.
            Err(Error::Broken(_)) if Instant::now() < deadline => attempt(second).await,
            outcome => outcome,
        }
    }

    /// Waits until its process has ended, and says why. A remote server is only found gone.
    pub(super) async fn death(&self) -> Error {
        match &self.process {
            Some(process) => process.death().await,
            None => future::pending().await,
        }
    }

    pub(super) async fn close(&self) {
        self.connection.hang_up();
        if let Some(process) = &self.process {
            process.close().await;
        }
    }
}

pub(super) fn expanded(settings: &ServerSettings, setup: &Setup) -> Result<ServerSettings, Error> {
    let root = || setup.project.location.root.to_string_lossy().into_owned();
    let variable = |name: &str| match name {
        "CLAUDE_PROJECT_DIR" | "STELL_PROJECT_DIR" => Some(root()),
        _ => setup.variables().get(name).cloned(),
    };
    settings.expanded(variable).map_err(|unset| Error::Failed(unset.to_string()))
}
