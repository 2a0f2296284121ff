//! `[serve]`: the only settings that are the supervisor's own, and no turn's.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use stell_proto::Home;
use stell_sandbox::PathSet;
use stell_settings::{Error, Layer, Stack};

use super::{SYSTEM_FILE, Setup};

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Serve {
    /// The `HOST:PORT` on which every supervisor serves TLS, whoever starts it.
    pub(crate) listen: Option<String>,
    /// The `HOST` or `HOST:PORT` by which other machines reach it. Default: where it listens.
    pub(crate) advertise: Option<String>,
    /// A PEM file with your own certificate, and then its chain. Default: one that stell makes.
    pub(crate) certificate: Option<PathBuf>,
    /// A PEM file with that certificate's private key. Agents cannot read it.
    pub(crate) key: Option<PathBuf>,
}

/// A mistake in another table is for a turn to report, and must not shut remote clients out.
#[derive(Default, Deserialize)]
#[serde(default)]
struct File {
    serve: Serve,
}

impl Serve {
    /// From the system's file and the user's. No project has a say.
    pub(crate) fn read(home: &Home) -> Result<Self, Error> {
        let mut stack = Stack::default();
        stack.push(Layer::read::<File>(Path::new(SYSTEM_FILE))?);
        stack.push(Layer::read::<File>(&home.config_file())?);
        Ok(stack.resolve::<File>()?.serve)
    }
}

impl Setup {
    /// The listener's key, if it lies outside `STELL_HOME`. With it an agent could pass for the server.
    pub(crate) fn listeners_key(&self) -> PathSet {
        let home = self.project.home.path();
        let real = self.settings.serve.key.as_ref().and_then(|key| {
            stell_sandbox::absolute(key, home, &self.user_home).canonicalize().ok()
        });
        real.filter(|key| !key.starts_with(home))
            .map(|key| PathSet::literal(&key))
            .unwrap_or_default()
    }
}
