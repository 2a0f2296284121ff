//! One turn of a top session and of all under it: what its agents share.

mod models;

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use stell_gateway::Reply;
use stell_permissions::Rule;
use stell_proto::Problem;
use stell_proto::v1::Overrides;
use tokio::sync::Semaphore;

pub(crate) use self::models::{Models, Windows};
use crate::lock;
use crate::session::{Session, Spent};
use crate::setup::Setup;
use crate::supervisor::Supervisor;
use crate::worktrees::Repository;

#[derive(Debug)]
pub(crate) struct Run {
    pub(crate) supervisor: Arc<Supervisor>,
    pub(crate) setup: Arc<Setup>,
    /// The flags of the top session's turn.
    pub(crate) flags: Overrides,
    /// One for each subagent that may work at once.
    pub(crate) slots: Arc<Semaphore>,
    pub(crate) repository: tokio::sync::Mutex<Repository>,
    models: Mutex<HashMap<String, Arc<Models>>>,
    spent: Mutex<Spent>,
    subagents: AtomicUsize,
    grants: Mutex<Vec<Rule>>,
}

/// Counts as a step while its request is out, so that agents cannot pass the limit side by side.
#[derive(Debug)]
pub(crate) struct Request<'a>(&'a Run);

impl Run {
    /// Starts from what the logs say has been spent and granted, so that a crash resets no limit.
    pub(crate) fn new(supervisor: &Arc<Supervisor>, top: &Arc<Session>, setup: Setup) -> Arc<Self> {
        let family = supervisor.sessions.family(top);
        let run = Self {
            supervisor: supervisor.clone(),
            slots: Arc::new(Semaphore::new(setup.settings.agents.max_parallel.get().into())),
            setup: Arc::new(setup),
            flags: top.read(|state| state.turn.started.overrides.clone().unwrap_or_default()),
            repository: tokio::sync::Mutex::default(),
            models: Mutex::default(),
            spent: Mutex::default(),
            subagents: AtomicUsize::new(0),
            grants: Mutex::default(),
        };
        let hosts = run.setup.settings.sandbox.allow_hosts.iter();
        run.grant(&hosts.map(|host| format!("host({host})")).collect::<Vec<_>>());
        for session in &family {
            session.read(|state| {
                let Spent { steps, tokens, cost } = state.turn.spent;
                lock(&run.spent).add(steps, tokens, cost);
                run.grant(&state.grants);
                run.subagents.fetch_add(state.turn.admitted, Relaxed);
            });
        }
        Arc::new(run)
    }

    pub(crate) fn models(&self, name: &str) -> Arc<Models> {
        let resolve = || Arc::new(Models::new(self, name));
        lock(&self.models).entry(name.to_owned()).or_insert_with(resolve).clone()
    }

    /// Lets a request to a model go out, unless the run has reached a limit.
    pub(crate) fn request(&self) -> Result<Request<'_>, Problem> {
        let Overrides { max_steps, max_tokens, max_cost, .. } = self.flags;
        let mut spent = lock(&self.spent);
        let reached = if max_steps > 0 && spent.steps >= max_steps {
            format!("the limit of --max-steps {max_steps} was reached")
        } else if max_tokens > 0 && spent.tokens >= max_tokens {
            format!("the limit of {max_tokens} tokens was reached, with {}", spent.tokens)
        } else if max_cost > 0.0 && spent.cost >= max_cost {
            format!("the limit of --max-cost {max_cost} was reached, with {:.4}", spent.cost)
        } else {
            spent.steps += 1;
            return Ok(Request(self));
        };
        Err(Problem::limit(reached))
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

impl Request<'_> {
    /// Counts the reply against the run's limits.
    pub(crate) fn charge(self, reply: &Reply, cost: Option<f64>, is_step: bool) {
        lock(&self.0.spent).add(is_step.into(), reply.usage.total_tokens(), cost.unwrap_or(0.0));
    }
}

impl Drop for Request<'_> {
    fn drop(&mut self) {
        lock(&self.0.spent).steps -= 1;
    }
}
