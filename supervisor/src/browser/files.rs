//! Each file that a page loads is a read by its agent, and is judged as one.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use stell_browser::FileGate;
use stell_permissions::{Effect, Source, Target};
use stell_proto::worker::v1::ExecuteRequest;
use stell_sandbox::Tier;

use super::tools::OPEN;
use crate::agent::{Agent, Ruling};
use crate::lock;
use crate::paths::text;
use crate::shift::Shift;
use crate::walls::worker::Client;

const RESOLVE_MS: u64 = 10_000;

#[derive(Debug)]
pub(super) struct Doorman {
    agent: Arc<Agent>,
    worker: Client,
    tier: Tier,
    /// What the last `browser_open` was judged by, so that nobody is asked twice.
    judged: Mutex<Option<PathBuf>>,
}

impl Doorman {
    pub(super) fn of(shift: &Shift) -> Self {
        let (agent, worker) = (shift.agent.clone(), shift.worker.client());
        Self { agent, worker, tier: shift.tier(), judged: Mutex::default() }
    }

    pub(super) fn gate(self: Arc<Self>) -> FileGate {
        Box::new(move |path| Box::pin(self.clone().admit(path)))
    }

    pub(super) fn expect(&self, path: Option<PathBuf>) {
        *lock(&self.judged) = path;
    }

    async fn admit(self: Arc<Self>, given: PathBuf) -> Result<(), String> {
        // Those lead elsewhere for the browser than for the worker.
        if given.starts_with("/proc") || given.starts_with("/dev") {
            return Err(format!("{} is not an ordinary file", given.display()));
        }
        let real = self.resolve(&given).await;
        let real = real.ok_or_else(|| format!("{} cannot be found", given.display()))?;
        if real == given && lock(&self.judged).as_ref() == Some(&given) {
            return Ok(());
        }
        let effect = Effect::Read(vec![Target { given, real }]);
        let ruling = self.agent.judge("", OPEN, &effect, Source::Model, self.tier).await;
        let Ruling { unlogged, outcome } = ruling.map_err(|problem| problem.message)?;
        if outcome.is_err() {
            self.agent.session.append(unlogged).map_err(|problem| problem.message)?;
        }
        outcome.map(drop)
    }

    /// The supervisor follows no agent's links, and has another `/tmp`.
    async fn resolve(&self, path: &Path) -> Option<PathBuf> {
        let request = ExecuteRequest {
            line: r#"command -p realpath -- "$FILE""#.to_owned(),
            timeout_ms: RESOLVE_MS,
            input: Some(Vec::new()),
            environment: BTreeMap::from([("FILE".to_owned(), text(path))]),
        };
        let run = self.worker.clone().execute(request).await.ok()?.into_inner();
        let real = run.output.strip_suffix('\n').unwrap_or(&run.output);
        let is_sound = run.exit_status == Some(0) && path.to_str().is_some();
        is_sound.then(|| stell_sandbox::absolute(real, "/", "/"))
    }
}
