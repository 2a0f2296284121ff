//! One worker's time on a session: its pen, its process, and the calls that it makes meanwhile.
//!
//! When a shift ends, whatever it was doing is dropped where it stands, exactly as by a crash. The
//! next one starts by reading off the log what was left unfinished. Only jobs and a browser stay,
//! and their pen with them.

mod briefing;
mod converse;
mod dispatch;
mod execute;
mod files;
mod generate;
mod ground;
mod guard;
mod intake;
mod kernel;
mod one_shot;
pub(crate) mod skills;

use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Weak};

use stell_proto::Problem;
use stell_proto::v1::ToolSpec;
use stell_sandbox::{Level, Policy};
use tokio::sync::{Mutex, OnceCell};
use tokio_util::sync::CancellationToken;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};

pub(crate) use self::converse::Ended;
pub(crate) use self::execute::Traces;
use self::files::View;
pub(crate) use self::files::{Files, added, names};
use self::ground::Ground;
use crate::agent::Agent;
use crate::jobs::{self, Job, Lease, Order, Yard};
use crate::lock;
use crate::walls::site::{Kind, Site};
use crate::walls::worker::{self, Worker};
use crate::worktrees::worktree;

/// A keeper or a worker may be killed while it starts, too.
const START_ATTEMPTS: u32 = 3;

#[derive(Debug)]
pub(crate) struct Shift {
    pub(crate) agent: Arc<Agent>,
    pub(crate) worker: Worker,
    this: Weak<Self>,
    duty: Duty,
    pen: Ground,
    /// On the session's yard, if it has one. For a turn, `pen` is then the yard's.
    lease: std::sync::Mutex<Option<Lease>>,
    policy: Policy,
    view: Mutex<View>,
    stocked: OnceCell<()>,
    /// The tools of the last request, and the name of their blob.
    kept_tools: std::sync::Mutex<Option<(Vec<ToolSpec>, String)>>,
    has_strays: AtomicBool,
    /// The last prompt that has been through `intake`.
    taken_in: AtomicU64,
    /// Ends, and then counts, what is being done on the worker's behalf.
    closing: CancellationToken,
    handlers: TaskTracker,
    _kernel: AbortOnDropHandle<()>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Duty {
    Turn,
    /// Reading and writing files for stell itself. No model has a say.
    Errand,
    /// Running a hook or the user's command when there is no worker, under the walls of a turn.
    Aside,
}

impl Duty {
    fn level(self, agent: &Agent) -> Level {
        match self {
            Self::Turn | Self::Aside => agent.level(),
            Self::Errand => agent.run.setup.settings.sandbox.level.max(Level::Workspace),
        }
    }

    fn policy(self, site: &Site, level: Level) -> Policy {
        if self != Self::Errand {
            site.search_again();
        }
        let mut policy = site.policy(level);
        if self == Self::Errand {
            // An undo may take back a change to a protected file that the user had approved.
            let guarded = site.guarded();
            policy.read_only.retain(|path| !guarded.contains(path));
        }
        policy
    }
}

impl Shift {
    pub(crate) async fn start(agent: &Arc<Agent>, duty: Duty) -> Result<Arc<Self>, Problem> {
        agent.run.setup.require_settings()?;
        match agent.site.kind {
            Kind::Worktree if agent.is_remote() => {}
            Kind::Worktree => worktree::make_room(agent)?,
            Kind::Checkout | Kind::Shared => agent.run.setup.require_workspace()?,
        }
        // A pod that cannot start has been waited for long enough.
        let may_pass = |problem: &Problem| !agent.is_remote() || worker::is_loss(problem);
        let mut attempt = 1;
        loop {
            match Self::try_start(agent, duty).await {
                Err(problem) if attempt < START_ATTEMPTS && may_pass(&problem) => attempt += 1,
                started => {
                    return started.map_err(|problem| Problem {
                        code: tonic::Code::FailedPrecondition,
                        ..problem
                    });
                }
            }
        }
    }

    async fn launch(
        agent: &Arc<Agent>,
        duty: Duty,
        pen: Ground,
        policy: Policy,
        lease: Option<Lease>,
    ) -> Result<Arc<Self>, Problem> {
        let (site, environment) = (&agent.site, pen.environment(&policy, &agent.site));
        let (worker, socket) =
            Worker::spawn(pen.runner(), site, policy.clone(), environment).await?;
        Ok(Arc::new_cyclic(|this| Self {
            this: this.clone(),
            agent: agent.clone(),
            worker,
            duty,
            pen,
            lease: lease.into(),
            policy,
            view: Mutex::default(),
            stocked: OnceCell::new(),
            kept_tools: std::sync::Mutex::default(),
            has_strays: AtomicBool::new(false),
            taken_in: AtomicU64::new(0),
            closing: CancellationToken::new(),
            handlers: TaskTracker::new(),
            _kernel: kernel::serve(this.clone(), socket),
        }))
    }

    /// Starts a worker for one piece of work, and ends it.
    pub(crate) async fn errand<T, F>(
        agent: &Arc<Agent>,
        work: impl FnOnce(Arc<Self>) -> F,
    ) -> Result<T, Problem>
    where
        F: Future<Output = Result<T, Problem>>,
    {
        Self::briefly(agent, Duty::Errand, work).await
    }

    pub(crate) async fn briefly<T, F>(
        agent: &Arc<Agent>,
        duty: Duty,
        work: impl FnOnce(Arc<Self>) -> F,
    ) -> Result<T, Problem>
    where
        F: Future<Output = Result<T, Problem>>,
    {
        let shift = Self::start(agent, duty).await?;
        let result = shift.worker.attend(work(shift.clone())).await;
        shift.close().await?;
        // The caller's own worker is not the one that was lost.
        result.map_err(
            |problem| if worker::is_loss(&problem) { Problem::failed(problem) } else { problem },
        )
    }

    /// Starts a job beside the worker. Gives it with the fate of the order's port.
    pub(crate) async fn start_job(
        &self,
        order: Order,
    ) -> Result<(Arc<Job>, Option<Result<u16, Problem>>), Problem> {
        let yard = self.yard().ok_or_else(|| {
            Problem::failed("a subagent in a pod cannot start background jobs")
                .hint("with run_shell, end the command with `&` and send its output to a file")
        })?;
        Job::start(yard.yard(), &self.policy, order).await
    }

    /// Its pen, for what is to outlast it there. `None` in a pod.
    pub(crate) fn yard(&self) -> Option<Lease> {
        let Ground::Here(pen, proxy) = &self.pen else { return None };
        let found = || Yard::around(pen.clone(), proxy.clone(), &self.agent);
        Some(lock(&self.lease).get_or_insert_with(found).clone())
    }

    /// Returns when no handler and no process of this shift is left, but for its jobs and its browser.
    pub(crate) async fn close(&self) -> Result<(), Problem> {
        let id = &self.agent.session.id;
        lock(&self.agent.supervisor().workers)
            .retain(|session, row| session != id || row.pid != self.worker.pid());
        self.closing.cancel();
        self.handlers.close();
        tokio::join!(self.worker.kill(), self.handlers.wait());
        let lease = lock(&self.lease).take();
        match (&self.pen, &lease) {
            (Ground::Here(pen, _), Some(yard)) if self.duty == Duty::Turn => {
                // A keeper that cannot be told has ended, and all under it.
                let _ = pen.clear().await;
                if self.agent.cancel.is_cancelled() {
                    yard.end_all(jobs::CANCELLED).await;
                }
            }
            (Ground::Here(pen, _), _) => pen.close().await,
            // It has ended with its worker.
            (Ground::Away(_), _) => {}
        }
        self.relieve_sentry()?;
        if let Some(yard) = lease {
            yard.post_sentry()?;
            yard.release().await;
        }
        Ok(())
    }
}
