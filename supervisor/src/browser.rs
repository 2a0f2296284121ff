//! Agents' browsers. Each is a process in its agent's pen, and so has the agent's loopback and proxy.
//!
//! One starts at its agent's first `browser_open`, and ends with that agent's worker. So a cancel, a
//! crash, a narrower sandbox and the end of a turn need no handling here, and none outlives a turn.

mod call;
mod doctor;
mod files;
mod process;
mod tools;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use stell_browser::Watcher;
use stell_proto::{Problem, SessionId};
use tokio::sync::watch;

pub(crate) use self::doctor::examine;
use self::files::Doorman;
use self::process::Confined;
pub(crate) use self::tools::{SCREENSHOT, TOOLS, is_tool};
use crate::shift::Shift;

/// The `[browser]` table.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    /// Chromium, Chrome or the headless shell of either, as an absolute path, one that starts with
    /// `~/`, or a name on `PATH`. Default: the [first that is found](../browser.md#getting-one).
    executable: Option<PathBuf>,
}

impl Settings {
    pub(crate) fn executable(&self, home: &Path) -> Option<PathBuf> {
        let given = self.executable.as_ref()?;
        Some(given.strip_prefix("~").map_or_else(|_| given.clone(), |rest| home.join(rest)))
    }
}

/// Those that run, by their agents' sessions.
#[derive(Debug, Default)]
pub(crate) struct Browsers(watch::Sender<BTreeMap<SessionId, Arc<Running>>>);

#[derive(Debug)]
pub(crate) struct Running {
    pub(crate) process: Confined,
    doorman: Arc<Doorman>,
}

impl Browsers {
    pub(crate) fn of(&self, session: &SessionId) -> Option<Arc<Running>> {
        let running = self.0.borrow().get(session).cloned();
        running.filter(|running| !running.process.browser.has_ended())
    }

    /// Waits until the session has a browser.
    pub(crate) async fn watch(&self, session: &SessionId) -> Watcher {
        let mut changes = self.0.subscribe();
        loop {
            if let Some(running) = self.of(session) {
                return running.process.browser.watch();
            }
            let _ = changes.changed().await;
        }
    }

    /// An agent's calls of these tools come one after another, so it never starts two.
    async fn start(&self, shift: &Shift) -> Result<Arc<Running>, Problem> {
        let (agent, Some((pen, policy))) = (&shift.agent, shift.walls()) else {
            return Err(Problem::failed("a subagent in a pod has no browser").hint(
                "give the task the runner `local`, or run a browser of the image's with run_shell",
            ));
        };
        self.end(&agent.session.id).await;
        let doorman = Arc::new(Doorman::of(shift));
        let process = Confined::start(pen, policy, &agent.site, doorman.clone().gate()).await?;
        let running = Arc::new(Running { process, doorman });
        self.0.send_modify(|all| drop(all.insert(agent.session.id.clone(), running.clone())));
        Ok(running)
    }

    /// Returns when nothing is left of the session's browser.
    pub(crate) async fn end(&self, session: &SessionId) {
        let mut ended = None;
        self.0.send_if_modified(|all| {
            ended = all.remove(session);
            false
        });
        if let Some(running) = ended {
            running.process.end().await;
        }
    }
}
