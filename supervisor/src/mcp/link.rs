//! A connection to a server, and its process if it has one.

use std::future;
use std::sync::Arc;

use stell_mcp::{Connection, Error, Greeting, Inventory, ServerSettings};
use stell_package::PACKAGE_DIR;
use tokio::time::{Instant, timeout_at};

use super::hatch::Hatch;
use super::process::{self, Confined};
use super::{Server, remote};
use crate::paths::text;
use crate::setup::Setup;
use crate::supervisor::Supervisor;

#[derive(Debug)]
pub(crate) struct Link {
    pub(super) connection: Connection,
    pub(super) process: Option<Confined>,
    _hatch: Option<Hatch>,
}

impl Link {
    pub(super) async fn open(
        server: &Server,
        supervisor: &Supervisor,
        setup: &Arc<Setup>,
    ) -> Result<(Self, Inventory), Error> {
        let settings = &expanded(&server.settings, setup)?;
        let deadline = Instant::now() + settings.start_timeout();
        let late = || Error::TimedOut(settings.start_timeout());
        let with_inventory = async |connection: Connection| {
            Ok::<_, Error>((connection.inventory().await?, connection))
        };
        if settings.url.is_some() {
            let remote = remote::of(&server.settings, setup)?;
            let start = async { with_inventory(remote.connect(server.log.clone()).await?).await };
            let (inventory, connection) =
                timeout_at(deadline, Box::pin(start)).await.map_err(|_| late())??;
            return Ok((Self { connection, process: None, _hatch: None }, inventory));
        }

        let attempt = async |greeting| {
            let (process, output, input) =
                Confined::spawn(server, settings, supervisor, setup).await?;
            let start = async {
                let log = server.log.clone();
                if !settings.serves_http() {
                    let connection = Connection::over_pipes(output, input, greeting, log).await?;
                    return Ok((with_inventory(connection).await?, None));
                }
                let hatch = Hatch::open(process.loopback()?, output, input, log.clone())?;
                let connection = tokio::select! {
                    connection = hatch.connect(settings, &server.folder.path, log) => connection?,
                    error = process.death() => return Err(error),
                };
                Ok((with_inventory(connection).await?, Some(hatch)))
            };
            match timeout_at(deadline, Box::pin(start)).await.unwrap_or_else(|_| Err(late())) {
                Ok(((inventory, connection), hatch)) => {
                    Ok((Self { connection, process: Some(process), _hatch: hatch }, inventory))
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
            Err(Error::Broken(_)) if Instant::now() < deadline && !settings.serves_http() => {
                attempt(second).await
            }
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
        PACKAGE_DIR if settings.package.is_some() => {
            process::code(settings, setup).as_deref().map(text)
        }
        _ => setup.variables().get(name).cloned(),
    };
    settings.expanded(variable).map_err(|unset| Error::Failed(unset.to_string()))
}
