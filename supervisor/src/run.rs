//! One turn of a top session and of all under it: what its agents share.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use stell_gateway::{Reply, Route};
use stell_permissions::Rule;
use stell_proto::Problem;
use tokio::sync::{OnceCell, Semaphore};
use tokio::time::timeout;

use crate::lock;
use crate::session::{Session, Spent};
use crate::setup::Setup;
use crate::supervisor::Supervisor;
use crate::tasks::Repository;

const DISCOVERY: Duration = Duration::from_secs(3);

#[derive(Debug)]
pub(crate) struct Run {
    pub(crate) supervisor: Arc<Supervisor>,
    pub(crate) setup: Arc<Setup>,
    /// Empty for work that needs no model.
    pub(crate) routes: Vec<Route>,
    /// One for each subagent that may work at once.
    pub(crate) slots: Arc<Semaphore>,
    pub(crate) repository: tokio::sync::Mutex<Repository>,
    spent: Mutex<Spent>,
    /// What the provider says of the model's window, once it has been asked.
    discovered_window: OnceCell<Option<u32>>,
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
            spent: Mutex::default(),
            discovered_window: OnceCell::new(),
            subagents: AtomicUsize::new(0),
            grants: Mutex::default(),
        };
        let hosts = run.setup.settings.sandbox.allow_hosts.iter();
        run.grant(&hosts.map(|host| format!("host({host})")).collect::<Vec<_>>());
        for session in &family {
            session.read(|state| {
                lock(&run.spent).add(state.turn.spent.tokens, state.turn.spent.cost);
                run.grant(&state.grants);
                run.subagents.fetch_add(state.turn.children.len(), Relaxed);
            });
        }
        Arc::new(run)
    }

    pub(crate) fn spent(&self) -> Spent {
        *lock(&self.spent)
    }

    /// Counts a reply against the run's limits, and returns its cost if that is known.
    pub(crate) fn charge(&self, reply: &Reply) -> Option<f64> {
        let route = self.routes.iter().find(|route| route.name() == reply.model);
        let cost = route.and_then(|route| route.cost(&reply.usage));
        lock(&self.spent).add(reply.usage.total_tokens(), cost.unwrap_or(0.0));
        cost
    }

    /// The model's context window in tokens, or zero if it is not known.
    pub(crate) fn window(&self) -> u64 {
        let stated = self.routes.first().and_then(Route::context_window);
        stated.or_else(|| *self.discovered_window.get()?).map_or(0, u64::from)
    }

    /// Asks the provider for the window, once, if the settings do not give it.
    pub(crate) async fn discover_window(&self) {
        let Some(route) = self.routes.first().filter(|route| route.context_window().is_none())
        else {
            return;
        };
        let discover = async || {
            let models =
                timeout(DISCOVERY, self.supervisor.gateway.models(route)).await.ok()?.ok()?;
            // A server with one model serves it under any name.
            let named =
                models.iter().find(|model| model.name == route.model() || models.len() == 1);
            named?.context_window
        };
        self.discovered_window.get_or_init(discover).await;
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
