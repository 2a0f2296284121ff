//! Each file that a page loads is a read by its agent, and is judged as one.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use stell_browser::FileGate;
use stell_permissions::{Effect, Source, Target};
use stell_sandbox::{Launch, Policy, Program};
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;
use tokio::time::timeout;

use super::tools::OPEN;
use crate::agent::Ruling;
use crate::jobs::Yard;
use crate::lock;

const RESOLVER: [&str; 3] = ["/bin/sh", "-c", r#"command -p realpath -- "$0""#];
const RESOLVING: Duration = Duration::from_secs(10);
const MAX_PATH_BYTES: u64 = 16 << 10;
/// From one call to the next. Each is logged, and a page can ask without end.
const MAX_REFUSALS: usize = 50;

#[derive(Debug)]
pub(super) struct Doorman {
    /// Its latest agent judges, between turns too.
    yard: Arc<Yard>,
    policy: Policy,
    /// What the last `browser_open` was judged by, so that nobody is asked twice.
    judged: Mutex<Option<PathBuf>>,
    refusals: AtomicUsize,
}

impl Doorman {
    pub(super) fn new(yard: Arc<Yard>, policy: Policy) -> Self {
        Self { yard, policy, judged: Mutex::default(), refusals: AtomicUsize::new(0) }
    }

    pub(super) fn gate(self: Arc<Self>) -> FileGate {
        Box::new(move |path| Box::pin(self.clone().admit(path)))
    }

    /// Before each of the agent's calls.
    pub(super) fn expect(&self, path: Option<PathBuf>) {
        *lock(&self.judged) = path;
        self.refusals.store(0, Relaxed);
    }

    async fn admit(self: Arc<Self>, given: PathBuf) -> Result<(), String> {
        if self.refusals.load(Relaxed) >= MAX_REFUSALS {
            return Err(format!("the page has asked for {MAX_REFUSALS} that it may not read"));
        }
        // Those lead elsewhere for each process.
        if given.starts_with("/proc") || given.starts_with("/dev") {
            return Err(format!("{} is not an ordinary file", given.display()));
        }
        let real = timeout(RESOLVING, self.resolve(&given)).await.ok().and_then(Result::ok);
        let real = real.ok_or_else(|| format!("{} cannot be found", given.display()))?;
        if real == given && lock(&self.judged).as_ref() == Some(&given) {
            return Ok(());
        }
        let effect = Effect::Read(vec![Target { given, real }]);
        let agent = self.yard.agent();
        let ruling = agent.judge("", OPEN, &effect, Source::Model, self.yard.pen.tier()).await;
        let Ruling { unlogged, outcome } = ruling.map_err(|problem| problem.message)?;
        self.refusals.fetch_add(usize::from(outcome.is_err()), Relaxed);
        if outcome.is_err() && agent.session.read(|state| state.is_active()) {
            agent.session.append(unlogged).map_err(|problem| problem.message)?;
        }
        outcome.map(drop)
    }

    /// The supervisor follows no agent's links, and has another `/tmp`.
    async fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        let (stdout, output) = pipe::pipe()?;
        let null = || File::options().read(true).write(true).open("/dev/null");
        let words = RESOLVER.map(OsString::from).into_iter().chain([path.into()]);
        let launch = Launch {
            policy: self.policy.clone(),
            program: Program::Command(words.collect()),
            directory: self.policy.workspace.clone(),
            environment: Default::default(),
            stdio: [null()?.into(), stdout.into_blocking_fd()?, null()?.into()],
        };
        let resolver = self.yard.pen.lodge(launch).await.map_err(io::Error::other)?;
        let mut real = Vec::new();
        output.take(MAX_PATH_BYTES).read_to_end(&mut real).await?;
        match real.pop() == Some(b'\n') && resolver.wait().await.success() {
            true => Ok(OsString::from_vec(real).into()),
            false => Err(io::ErrorKind::NotFound.into()),
        }
    }
}
