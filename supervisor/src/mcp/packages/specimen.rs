//! A package that nobody has accepted, started for a trial. It is offered to no agent.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value};
use stell_mcp::{Content, Error, Inventory, Nobody};
use stell_package::{Grants, Manifest, PACKAGE_DIR, PROJECT_DIR, Package};
use stell_proto::Problem;
use stell_sandbox::remove_tree;
use tempfile::TempDir;
use tokio::sync::{Mutex, MutexGuard};
use tokio::task::block_in_place;

use super::{Depot, settings_of};
use crate::mcp::Server;
use crate::mcp::folder::Folder;
use crate::mcp::link::Link;
use crate::mcp::server::Standing;
use crate::paths::text;
use crate::setup::{Setup, Variables};
use crate::supervisor::Supervisor;

/// Trials share one package cache. No server can have this name, so none uses what they put there.
const FOLDER_NAME: &str = "\0trial";

/// They take turns at that folder, so that each finds its temp folder empty.
static TURN: Mutex<()> = Mutex::const_new(());

/// Dropping it kills its process.
#[derive(Debug)]
pub(crate) struct Specimen {
    link: Link,
    server: Arc<Server>,
    inventory: Inventory,
    _files: TempDir,
    _turn: MutexGuard<'static, ()>,
}

impl Specimen {
    /// It gets these `grants` and `variables`, and none that its manifest asks for.
    pub(crate) async fn start(
        supervisor: &Arc<Supervisor>,
        setup: &Arc<Setup>,
        package: &Package,
        grants: &Grants,
        variables: &Variables,
    ) -> Result<Self, Problem> {
        let manifest = Manifest { grants: grants.clone(), ..package.manifest().clone() };
        if manifest.command.is_none() {
            return Err(Problem::invalid("only a server with a command can be tried"));
        }
        let asked = settings_of(&manifest, &package.digest())?;
        let depot = Depot::of(&setup.project.home);
        let files = block_in_place(|| depot.unpack(package))?;
        let id = files.path().file_name().unwrap_or_default().to_string_lossy().into_owned();

        // Whatever were left to expand would be taken from the user's variables.
        let variable = |name: &str| match name {
            PACKAGE_DIR => Some(text(&depot.files(&id))),
            PROJECT_DIR => Some(text(&setup.project.location.root)),
            _ => Some(variables.get(name).cloned().unwrap_or_default()),
        };
        let mut settings = asked.expanded(variable).map_err(Problem::invalid)?;
        for (name, value) in variables {
            settings.env.entry(name.clone()).or_insert_with(|| value.clone());
        }
        settings.keep_literal();
        (settings.package, settings.allow_env) = (Some(id), Vec::new());

        let folder = Folder::new(&setup.project, FOLDER_NAME, &package.digest());
        let turn = TURN.lock().await;
        block_in_place(|| remove_tree(&folder.path.join("tmp")));
        let server = Server::with_standing(Standing::OnTrial, settings, folder);
        let (link, inventory) = Link::open(&server, supervisor, setup)
            .await
            .map_err(|error| Problem::failed(format!("the server did not start: {error}")))?;
        Ok(Self { link, server, inventory, _files: files, _turn: turn })
    }

    pub(crate) fn inventory(&self) -> &Inventory {
        &self.inventory
    }

    /// A failure says what the sandbox has blocked, and what a dead server last printed.
    pub(crate) async fn call(
        &self,
        tool: &str,
        arguments: Map<String, Value>,
        limit: Duration,
    ) -> Result<Content, Problem> {
        let process = self.link.process.as_ref();
        if let Some(process) = process {
            process.forget_denial();
        }
        let with_denial = |mut text: String| {
            let denial = process.and_then(|process| process.denial(&text));
            text.extend(denial.map(|denial| format!("\n{denial}")));
            text
        };
        let answer = self.link.connection.call_tool(tool, arguments, limit, &Nobody).await;
        match (answer, process) {
            (Ok(content), _) if !content.is_error => Ok(content),
            (Ok(content), _) => Ok(Content { text: with_denial(content.text), ..content }),
            (Err(error @ Error::Broken(_)), Some(process)) => {
                Err(Problem::failed(process.diagnose(error).await))
            }
            (Err(error), _) => Err(Problem::failed(with_denial(error.to_string()))),
        }
    }

    pub(crate) fn log(&self) -> String {
        self.server.log.text()
    }

    pub(crate) async fn close(self) {
        self.link.close().await;
    }
}
