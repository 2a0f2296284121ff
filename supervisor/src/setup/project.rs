//! What stell keeps about one workspace. It lies in `STELL_HOME`, out of every agent's reach.

use std::path::PathBuf;
use std::sync::Mutex;

use sha2::{Digest, Sha256};
use stell_proto::{Home, Problem};
use stell_workspace::{Location, Trees};

use super::Settings;
use crate::lock;

#[derive(Debug)]
pub(crate) struct Project {
    pub(crate) home: Home,
    pub(crate) location: Location,
    pub(crate) folder: PathBuf,
}

impl Project {
    pub(crate) fn new(home: &Home, location: Location) -> Self {
        let digest = Sha256::digest(location.root.as_os_str().as_encoded_bytes());
        let folder = home.path().join("projects").join(hex::encode(&digest[..12]));
        Self { home: home.clone(), location, folder }
    }

    /// The name holds the version of the store's format.
    pub(crate) fn trees_folder(&self) -> PathBuf {
        self.folder.join("trees.v1")
    }

    pub(crate) fn trees(&self) -> Result<Trees, Problem> {
        let git = self.location.git.as_ref().map(|git| git.shared.as_path());
        Ok(Trees::open(&self.trees_folder(), git)?)
    }

    /// Where this project's agents, and nobody else, keep the packages that they download.
    pub(crate) fn caches(&self) -> PathBuf {
        self.folder.join("caches")
    }

    /// Takes changes to protected files when they are put back.
    pub(crate) fn quarantine(&self) -> PathBuf {
        self.folder.join("quarantine")
    }

    /// Takes the branches of unmerged work when the workspace is no repository.
    pub(crate) fn spare_repository(&self) -> PathBuf {
        self.folder.join("unmerged.git")
    }

    /// A layer of settings with the rules that the user has allowed for always.
    pub(super) fn approvals_file(&self) -> PathBuf {
        self.folder.join("approvals.toml")
    }

    pub(crate) fn approve(&self, rules: &[String]) -> Result<(), Problem> {
        static REWRITING: Mutex<()> = Mutex::new(());
        let _rewriting = lock(&REWRITING);
        let path = self.approvals_file();
        let mut file = Settings::read(&path)?.to_table();
        let allow = file.get("permissions").and_then(|table| table.get("allow")?.as_array());
        let mut allow = allow.cloned().unwrap_or_default();
        for rule in rules.iter().map(|rule| toml::Value::from(rule.as_str())) {
            if !allow.contains(&rule) {
                allow.push(rule);
            }
        }
        let permissions = file.entry("permissions").or_insert(toml::Table::new().into());
        if let Some(permissions) = permissions.as_table_mut() {
            permissions.insert("allow".to_owned(), allow.into());
        }
        let text =
            format!("# Allowed for always in {:?}\nversion = 1\n\n{file}", self.location.root);
        Ok(stell_store::replace_file(&path, text.as_bytes())?)
    }
}
