//! A home, a workspace and a project's caches in one temporary folder, for tests.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use tempfile::TempDir;

pub(crate) struct Scratch {
    root: TempDir,
    pub(crate) environment: BTreeMap<String, String>,
}

impl Scratch {
    pub(crate) fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        for folder in ["caches", "home", "work"] {
            fs::create_dir(root.path().join(folder)).unwrap();
        }
        Self { root, environment: BTreeMap::new() }
    }

    pub(crate) fn set(&mut self, name: &str, value: &str) {
        self.environment.insert(name.to_owned(), value.to_owned());
    }

    pub(crate) fn path(&self, path: &str) -> PathBuf {
        self.root.path().join(path)
    }

    pub(crate) fn write(&self, path: &str, content: &str) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    pub(crate) fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub(crate) fn is_link(&self, path: &str) -> bool {
        self.path(path).is_symlink()
    }

    /// Timestamps tick too slowly to tell one step of a test from the next.
    pub(crate) fn age(&self, path: &str) {
        let earlier = SystemTime::now() - Duration::from_secs(60);
        File::open(self.path(path)).unwrap().set_modified(earlier).unwrap();
    }

    pub(crate) fn public_settings(&self) -> BTreeMap<String, String> {
        crate::public_settings(&self.path("home"), &self.environment)
    }

    pub(crate) fn variables(&self) -> BTreeMap<String, String> {
        crate::variables(&self.path("caches"), &self.path("home"), &self.environment)
    }

    pub(crate) fn warnings(&self) -> Vec<String> {
        let [caches, work, home] = ["caches", "work", "home"].map(|folder| self.path(folder));
        // These tests may themselves run in stell's sandbox, which sets this variable.
        let mut environment = self.environment.clone();
        environment.entry(crate::CARRIER.to_owned()).or_default();
        crate::prepare(&caches, &work, &home, &environment)
    }

    pub(crate) fn prepare(&self) {
        assert_eq!(self.warnings(), [""; 0]);
    }
}
