//! One worker's time on a session: its pen, its process, and the calls that it makes meanwhile.
//!
//! When a shift ends, whatever it was doing is dropped where it stands, exactly as by a crash. The
//! next one starts by reading off the log what was left unfinished.

mod converse;
mod dispatch;
mod files;
mod generate;
mod guard;
mod kernel;
mod one_shot;

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Weak};

use stell_proto::Problem;
use stell_sandbox::{Level, Pen, Policy};
use tokio::sync::{Mutex, OnceCell};
use tokio_util::sync::CancellationToken;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};

pub(crate) use self::converse::Ended;
use self::files::View;
pub(crate) use self::files::{added, names};
use crate::agent::Agent;
use crate::site::Kind;
use crate::tasks::worktree;
use crate::worker::{self, Worker};
use crate::{gate, lock, pen};

/// A keeper or a worker may be killed while it starts, too.
const START_ATTEMPTS: u32 = 3;

#[derive(Debug)]
pub(crate) struct Shift {
    pub(crate) agent: Arc<Agent>,
    pub(crate) worker: Worker,
    this: Weak<Self>,
    pen: Pen,
    policy: Policy,
    view: Mutex<View>,
    stocked: OnceCell<()>,
    has_strays: AtomicBool,
    /// Ends, and then counts, what is being done on the worker's behalf.
    closing: CancellationToken,
    handlers: TaskTracker,
    _kernel: AbortOnDropHandle<()>,
    _proxy: Option<AbortOnDropHandle<()>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Duty {
    Turn,
    /// Reading and writing files for stell itself. No model has a say.
    Errand,
}

impl Shift {
    pub(crate) async fn start(agent: &Arc<Agent>, duty: Duty) -> Result<Arc<Self>, Problem> {
        match agent.site.kind {
            Kind::Worktree => worktree::make_room(agent)?,
            Kind::Checkout | Kind::Shared => agent.run.setup.require_workspace()?,
        }
        let mut attempt = 1;
        loop {
            match Self::try_start(agent, duty).await {
                Err(_) if attempt < START_ATTEMPTS => attempt += 1,
                started => {
                    return started.map_err(|problem| Problem {
                        code: tonic::Code::FailedPrecondition,
                        ..problem
                    });
                }
            }
        }
    }

    async fn try_start(agent: &Arc<Agent>, duty: Duty) -> Result<Arc<Self>, Problem> {
        let site = &agent.site;
        let level = match duty {
            Duty::Turn => agent.level(),
            Duty::Errand => agent.run.setup.settings.sandbox.level.max(Level::Workspace),
        };
        let mut policy = site.policy(level);
        if duty == Duty::Errand {
            // An undo may take back a change to a protected file that the user had approved.
            policy.read_only.retain(|path| !site.guarded().contains(path));
        }
        let mut pen = pen::open(&agent.supervisor().executable, site, level).await?;
        let gaps = pen::gaps(&pen, &policy, site)?;
        if duty == Duty::Turn && site.kind == Kind::Checkout {
            gaps.into_iter().try_for_each(|gap| agent.session.warn(gap))?;
        }
        let proxy = gate::open(&mut pen, &site.setup, Arc::downgrade(agent))?;
        let environment = pen::variables(&pen, &policy, site);
        let (worker, socket) = Worker::spawn(&pen, site, policy.clone(), environment).await?;
        Ok(Arc::new_cyclic(|this| Self {
            this: this.clone(),
            agent: agent.clone(),
            worker,
            pen,
            policy,
            view: Mutex::default(),
            stocked: OnceCell::new(),
            has_strays: AtomicBool::new(false),
            closing: CancellationToken::new(),
            handlers: TaskTracker::new(),
            _kernel: kernel::serve(this.clone(), socket),
            _proxy: proxy,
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
        let shift = Self::start(agent, Duty::Errand).await?;
        let result = shift.worker.attend(work(shift.clone())).await;
        shift.close().await?;
        // The caller's own worker is not the one that was lost.
        result.map_err(
            |problem| if worker::is_loss(&problem) { Problem::failed(problem) } else { problem },
        )
    }

    /// Returns when no process and no handler of this shift is left.
    pub(crate) async fn close(&self) -> Result<(), Problem> {
        let id = &self.agent.session.id;
        lock(&self.agent.supervisor().workers)
            .retain(|session, row| session != id || row.pid != self.worker.pid());
        self.closing.cancel();
        self.handlers.close();
        tokio::join!(self.pen.close(), self.handlers.wait());
        self.relieve_sentry().map(drop)
    }
}
