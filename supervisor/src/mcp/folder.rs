//! What is kept of one server in one project. Losing any of it loses only time.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use stell_mcp::{Inventory, ServerSettings};
use tokio::task::block_in_place;

use crate::setup::Project;

const INVENTORY: &str = "inventory.v1.json";
const LOG: &str = "log";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Folder {
    pub(super) path: PathBuf,
    /// Of all that shapes the server. Under one name, different turns may start different ones.
    pub(super) digest: String,
}

#[derive(Serialize, Deserialize)]
struct Saved<T> {
    digest: String,
    inventory: T,
}

impl Folder {
    pub(super) fn new(project: &Project, name: &str, shape: &str) -> Self {
        Self { path: path(&project.folder, name), digest: digest(shape) }
    }

    /// A package's goes by its digest, so that it shares no cache with another server of its name.
    pub(super) fn of(project: &Project, settings: &ServerSettings, shape: &str) -> Self {
        Self::new(project, settings.package.as_ref().unwrap_or(&settings.name), shape)
    }

    /// Removes a package's, from this project and all others.
    pub(super) fn remove_all(project: &Project, package: &str) {
        let projects = fs::read_dir(project.folder.with_file_name("")).into_iter().flatten();
        for project in projects.flatten() {
            stell_sandbox::remove_tree(&path(&project.path(), package));
        }
    }

    pub(super) fn inventory(&self) -> Option<Inventory> {
        let saved: Saved<_> =
            serde_json::from_slice(&fs::read(self.path.join(INVENTORY)).ok()?).ok()?;
        (saved.digest == self.digest).then_some(saved.inventory)
    }

    pub(super) fn save_inventory(&self, inventory: &Inventory) {
        if let Ok(json) = serde_json::to_vec(&Saved { digest: self.digest.clone(), inventory }) {
            self.save(INVENTORY, &json);
        }
    }

    pub(super) fn log(&self) -> String {
        fs::read_to_string(self.path.join(LOG)).unwrap_or_default()
    }

    pub(super) fn save_log(&self, text: &str) {
        self.save(LOG, text.as_bytes());
    }

    fn save(&self, name: &str, bytes: &[u8]) {
        if let Err(error) =
            block_in_place(|| stell_store::replace_file(&self.path.join(name), bytes))
        {
            tracing::warn!(%error, "a file of an MCP server's is not saved");
        }
    }
}

fn path(project_folder: &Path, name: &str) -> PathBuf {
    project_folder.join("mcp").join(digest(name))
}

fn digest(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..12])
}
