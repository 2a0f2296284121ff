//! Agents' browsers. Each lodges in its session's [yard](crate::jobs::Yard), and so has the agent's
//! loopback and proxy.
//!
//! One starts at its agent's first `browser_open`. It outlasts workers and turns as a job does, but
//! not its supervisor, and it ends by itself once its session has been left alone for a while.

mod call;
mod doctor;
mod files;
mod process;
mod tools;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use stell_browser::Watcher;
use stell_proto::{Problem, SessionId};
use tokio::sync::watch;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

pub(crate) use self::doctor::examine;
use self::files::Doorman;
use self::process::Confined;
pub(crate) use self::tools::{SCREENSHOT, TOOLS, is_tool};
use crate::jobs::{Lease, Terms};
use crate::session::Session;
use crate::shift::Shift;

/// How long a browser that nobody watches waits for its session's next turn.
const NEGLECT: Duration = Duration::from_secs(15 * 60);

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
    terms: Terms,
    doom: CancellationToken,
    over: CancellationToken,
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
        let (agent, Some((yard, (pen, policy)))) = (&shift.agent, shift.yard().zip(shift.walls()))
        else {
            return Err(Problem::failed("a subagent in a pod has no browser").hint(
                "give the task the runner `local`, or run a browser of the image's with run_shell",
            ));
        };
        self.end(&agent.session.id).await;
        let doorman = Arc::new(Doorman::new(yard.yard(), policy.clone()));
        let process = Confined::start(pen, policy, &agent.site, doorman.clone().gate()).await?;
        let running = Arc::new(Running {
            process,
            doorman,
            terms: Terms::of(agent, policy),
            doom: agent.supervisor().stopping.child_token(),
            over: CancellationToken::new(),
        });
        self.0.send_modify(|all| drop(all.insert(agent.session.id.clone(), running.clone())));
        tokio::spawn(running.clone().attend(yard));
        Ok(running)
    }

    /// Returns when nothing is left of the session's browser.
    pub(crate) async fn end(&self, session: &SessionId) {
        let running = self.0.borrow().get(session).cloned();
        if let Some(running) = running {
            running.doom.cancel();
            running.over.cancelled().await;
        }
    }
}

impl Running {
    /// Whether a worker with these terms can go on with it. A port or a path that has been granted
    /// since would not reach it, so it must be neither wider nor narrower.
    pub(crate) fn suits(&self, terms: &Terms) -> bool {
        self.terms.is_within(terms) && terms.policy.is_within(&self.terms.policy)
    }

    async fn attend(self: Arc<Self>, yard: Lease) {
        let (supervisor, session) = {
            let agent = yard.agent();
            (agent.supervisor().clone(), agent.session.clone())
        };
        tokio::select! {
            () = self.doom.cancelled() => {}
            () = self.process.browser.ended() => {}
            () = self.neglected(&session) => {}
        }
        self.process.end().await;
        yard.release().await;
        supervisor.browsers.0.send_modify(|all| drop(all.remove(&session.id)));
        self.over.cancel();
    }

    async fn neglected(&self, session: &Session) {
        loop {
            session.wait_for(|state| (!state.is_active()).then_some(())).await;
            let next_turn = session.wait_for(|state| state.is_active().then_some(()));
            if timeout(NEGLECT, next_turn).await.is_err() && !self.process.browser.is_watched() {
                return;
            }
        }
    }
}
