//! One turn of a top session and of all under it: what its agents share.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use stell_gateway::Route;
use stell_permissions::Rule;
use stell_proto::Problem;
use tokio::sync::Semaphore;

use crate::lock;
use crate::session::Session;
use crate::setup::Setup;
use crate::supervisor::Supervisor;

#[derive(Debug)]
pub(crate) struct Run {
    pub(crate) supervisor: Arc<Supervisor>,
    pub(crate) setup: Arc<Setup>,
    /// Empty for work that needs no model.
    pub(crate) routes: Vec<Route>,
    /// One for each subagent that may work at once.
    pub(crate) slots: Arc<Semaphore>,
    /// Held while the user's repository is written to, so that no two agents meet at its locks.
    pub(crate) repository: tokio::sync::Mutex<()>,
    tokens: AtomicU64,
    subagents: AtomicUsize,
    grants: Mutex<Vec<Rule>>,
}

impl Run {
    /// Starts from what the logs say has been spent and granted, so that a crash resets no limit.
    pub(crate) fn new(
        supervisor: &Arc<Supervisor>,
        top: &Arc<Session>,
        setup: Setup,
        routes: Vec<Route>,
    ) -> Arc<Self> {
        let family = supervisor.sessions.family(top);
        let run = Self {
            supervisor: supervisor.clone(),
            slots: Arc::new(Semaphore::new(setup.settings.agents.max_parallel.get().into())),
            setup: Arc::new(setup),
            routes,
            repository: tokio::sync::Mutex::default(),
            tokens: AtomicU64::new(0),
            subagents: AtomicUsize::new(0),
            grants: Mutex::default(),
        };
        let hosts = run.setup.settings.sandbox.allow_hosts.iter();
        run.grant(&hosts.map(|host| format!("host({host})")).collect::<Vec<_>>());
        for session in &family {
            session.read(|state| {
                run.spend(state.turn.tokens);
                run.grant(&state.grants);
                run.subagents.fetch_add(state.turn.children.len(), Relaxed);
            });
        }
        Arc::new(run)
    }

    pub(crate) fn tokens(&self) -> u64 {
        self.tokens.load(Relaxed)
    }

    pub(crate) fn spend(&self, tokens: u64) {
        self.tokens.update(Relaxed, Relaxed, |spent| spent.saturating_add(tokens));
    }

    /// Counts subagents that are about to start: all of them, or none.
    pub(crate) fn admit(&self, count: usize) -> Result<(), Problem> {
        let most = usize::from(self.setup.settings.agents.max_count);
        let within = |started: usize| Some(started + count).filter(|total| *total <= most);
        self.subagents.try_update(Relaxed, Relaxed, within).map(drop).map_err(|started| {
            Problem::limit(format!(
                "This turn has started {started} subagents, and {count} more would pass \
                 agents.max_count ({most}). None was started."
            ))
        })
    }

    /// What the user allows for the session holds for every agent of the run.
    pub(crate) fn grant(&self, rules: &[String]) {
        lock(&self.grants).extend(rules.iter().filter_map(|rule| rule.parse().ok()));
    }

    pub(crate) fn grants(&self) -> Vec<Rule> {
        lock(&self.grants).clone()
    }
}
