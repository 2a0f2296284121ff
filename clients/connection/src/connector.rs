//! Finding the supervisor of a `STELL_HOME`, and starting or replacing it where that is due. One on
//! another machine is only dialled.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use semver::Version;
use stell_proto::v1::ListSchedulesRequest;
use stell_proto::{Address, Home, Problem, VERSION};
use tokio::net::UnixStream;
use tonic::Code;

use crate::launch::Launcher;
use crate::line::Line;
use crate::{Connection, When};

/// A start can be lost to a supervisor that was just leaving, or to a kill, so one is not always enough.
const MAX_STARTS: u32 = 3;

/// Makes connections to one supervisor.
#[derive(Clone, Debug)]
pub struct Connector {
    home: Home,
    pub(crate) way: Way,
}

#[derive(Clone, Debug)]
pub(crate) enum Way {
    Local(Launcher),
    Remote(Arc<Line>),
}

impl Connector {
    /// A supervisor that has to be started is this executable, run as `serve --on-demand`.
    pub fn new(home: Home) -> Result<Self, Problem> {
        Ok(Self { home, way: Way::Local(Launcher::of_this_process()?) })
    }

    /// For the supervisor at `address`. A call that has to wait for it says so through `tell`.
    pub fn dialling(home: Home, address: Address, tell: fn(&str)) -> Result<Self, Problem> {
        Ok(Self { home, way: Way::Remote(Arc::new(Line::new(address, tell)?)) })
    }

    /// Gives a supervisor that is started from here another `HOME` than this process has.
    #[must_use]
    pub fn with_user_home(mut self, path: &Path) -> Self {
        if let Way::Local(launcher) = &mut self.way {
            launcher.environment.insert("HOME", path.into());
        }
        self
    }

    /// On this machine. Beside a remote supervisor it holds only a client's own files.
    pub fn home(&self) -> &Home {
        &self.home
    }

    /// Where the supervisor is, unless it is this machine's own.
    pub fn remote(&self) -> Option<&Address> {
        match &self.way {
            Way::Local(_) => None,
            Way::Remote(line) => Some(&line.address),
        }
    }

    /// Connects, first starting a local supervisor if none runs or if an idle one is outdated.
    pub async fn connect(&self) -> Result<Connection, Problem> {
        let launcher = match &self.way {
            Way::Local(launcher) => launcher,
            Way::Remote(line) => return Connection::over(self.clone(), line).await,
        };
        if let Some(running) = self.find().await? {
            let has_left = running.is_outdated() && running.stop(When::Idle).await?;
            if !has_left {
                return Ok(running);
            }
        }
        for start in 1..=MAX_STARTS {
            match launcher.launch(&self.home).await {
                Err(problem) if problem.code == Code::Unavailable && start < MAX_STARTS => {}
                launched => launched?,
            }
            if let Some(connection) = self.find().await? {
                self.return_keys(&connection).await;
                return Ok(connection);
            }
        }
        let message = format!("no supervisor answers at {}", self.home.socket().display());
        Err(Problem::new(Code::Unavailable, message).hint(self.see_diagnostics()))
    }

    /// A new supervisor lacks the keys that its schedules and goals had from a shell. Listing them
    /// gives back those that this process has. The command at hand does not depend on it.
    async fn return_keys(&self, connection: &Connection) {
        if ["schedules", "goals"].iter().any(|folder| self.home.path().join(folder).exists()) {
            let request = ListSchedulesRequest { caller: self.caller("/".as_ref()).ok() };
            let _ = connection.schedules().list_schedules(request).await;
        }
    }

    /// Connects to the supervisor that is running, whatever its version. It starts nothing. A remote
    /// one that cannot be reached may still be running, so that is an error.
    pub async fn find(&self) -> Result<Option<Connection>, Problem> {
        if let Way::Remote(line) = &self.way {
            return Connection::over(self.clone(), line).await.map(Some);
        }
        let Some(socket) = self.dial().await? else { return Ok(None) };
        match Connection::open(self.clone(), socket).await {
            Err(problem) if problem.code == Code::Unavailable => Ok(None),
            opened => opened.map(Some),
        }
    }

    pub(crate) async fn dial(&self) -> Result<Option<UnixStream>, Problem> {
        let path = self.home.socket();
        let error = match UnixStream::connect(&path).await {
            Ok(socket) => return Ok(Some(socket)),
            Err(error) => error,
        };
        let message = format!("cannot connect to {}: {error}", path.display());
        match error.kind() {
            ErrorKind::NotFound | ErrorKind::ConnectionRefused | ErrorKind::ConnectionReset => {
                Ok(None)
            }
            ErrorKind::InvalidInput => {
                Err(Problem::invalid(message).hint("set STELL_HOME to a shorter path"))
            }
            _ => Err(Problem::failed(message).hint("STELL_HOME must be a folder of your own")),
        }
    }

    pub(crate) fn see_diagnostics(&self) -> String {
        format!("{} may say why", self.home.diagnostics_file().display())
    }
}

/// Whether `version` came before this build. One that cannot be read is left alone.
pub(crate) fn is_older(version: &str) -> bool {
    matches!((Version::parse(version), Version::parse(VERSION)), (Ok(it), Ok(ours)) if it < ours)
}
