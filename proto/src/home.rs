//! The files by which a client and its supervisor meet.

use std::env;
use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{self, Path, PathBuf};

use crate::Problem;

/// A `STELL_HOME`: the folder that one supervisor owns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Home(PathBuf);

impl Home {
    /// `$STELL_HOME`, or else `~/.stell`.
    pub fn from_env() -> Result<Self, Problem> {
        let given = env::var_os("STELL_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
        let path = given.or_else(|| Some(env::home_dir()?.join(".stell"))).ok_or_else(|| {
            Problem::invalid("cannot find your home directory").hint("set HOME or STELL_HOME")
        })?;
        path::absolute(path).map(Self).map_err(Problem::failed)
    }

    pub fn at(path: PathBuf) -> Self {
        Self(path)
    }

    /// Makes the folder, for its owner only, if it is not there.
    pub fn create(&self) -> Result<(), Problem> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.0).map_err(|error| {
            Problem::failed(format!("cannot create {}: {error}", self.0.display()))
                .hint("set STELL_HOME to a folder that you can write")
        })
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn socket(&self) -> PathBuf {
        self.0.join("supervisor.sock")
    }

    pub fn token_file(&self) -> PathBuf {
        self.0.join("token")
    }

    /// Locked for as long as a supervisor lives.
    pub fn lock_file(&self) -> PathBuf {
        self.0.join("supervisor.lock")
    }

    pub fn diagnostics_file(&self) -> PathBuf {
        self.0.join("supervisor.log")
    }

    /// Has an entry for each session whose jobs may be running.
    pub fn pens_folder(&self) -> PathBuf {
        self.0.join("pens")
    }

    /// Is there from `stell serve --listen` until a supervisor is told to stop.
    pub fn listener_file(&self) -> PathBuf {
        self.0.join("listener.json")
    }

    pub fn config_file(&self) -> PathBuf {
        self.0.join("config.toml")
    }
}
