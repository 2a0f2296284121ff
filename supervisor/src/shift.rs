//! One worker's time on a session: its pen, its process, and the calls that it makes meanwhile.
//!
//! When a shift ends, whatever it was doing is dropped where it stands, exactly as by a crash. The
//! next one starts by reading off the log what was left unfinished.

mod dispatch;
mod files;
mod generate;
mod guard;
mod kernel;
mod one_shot;

use std::future;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Weak};

use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{self, Change, ToolFailure, WorkerStarted};
use stell_proto::worker::v1::ContinueRequest;
use stell_proto::worker::v1::turn_end::Outcome;
use stell_sandbox::{Level, Pen, Policy};
use tokio::sync::{Mutex, OnceCell};
use tokio_util::sync::CancellationToken;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};

use self::files::View;
pub(crate) use self::files::{added, names};
use crate::agent::Agent;
use crate::session::State;
use crate::site::Kind;
use crate::tasks::worktree;
use crate::worker::{self, Worker};
use crate::{gate, lock, pen, tools};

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

#[derive(Debug)]
pub(crate) enum Ended {
    /// The turn's end is in the log.
    Turn,
    /// The agent may now do more than this worker's sandbox allows, and that cannot be loosened.
    Outgrown,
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

    pub(crate) async fn work(&self) -> Result<Ended, Problem> {
        let session = &self.agent.session;
        let (pid, tier) = (self.worker.pid(), self.pen.tier().to_string());
        let v1::Session { parent, title, workspace, .. } = session.summary();
        let row = v1::Worker {
            session: session.id.to_string(),
            parent,
            pid,
            workspace,
            tier: tier.clone(),
            title,
        };
        lock(&self.agent.supervisor().workers).insert(session.id.clone(), row);
        session.append([Data::WorkerStarted(WorkerStarted { pid, tier })])?;
        self.worker.attend(self.converse()).await
    }

    async fn converse(&self) -> Result<Ended, Problem> {
        let (agent, session) = (&self.agent, &self.agent.session);
        if agent.site.kind == Kind::Worktree {
            worktree::fill(self).await?;
        }
        self.tie_up_loose_ends().await?;
        loop {
            let request = ContinueRequest {
                session: session.id.to_string(),
                seq: session.seq(),
                tools: tools::offered(agent),
            };
            let mut client = self.worker.client();
            let end = tokio::select! {
                end = client.r#continue(request) => end?.into_inner(),
                () = self.outgrown() => return Ok(Ended::Outgrown),
            };
            let completed = match end.outcome {
                Some(Outcome::Failed(failed)) => return Err(failed.into()),
                Some(Outcome::Completed(end))
                    if session.read(|state| state.turn.calls.is_empty()) =>
                {
                    end
                }
                _ => return Err(Problem::failed("the worker left its turn unfinished")),
            };
            if agent.site.kind == Kind::Worktree {
                self.files().await.sync(Vec::new()).await?;
            }
            if agent.end_turn(Data::TurnCompleted(completed), end.seq).await? {
                return Ok(Ended::Turn);
            }
        }
    }

    fn is_outgrown(&self) -> bool {
        self.agent.level() != self.policy.level
    }

    /// Returns between two calls, once the sandbox is no longer the one that the agent should have.
    async fn outgrown(&self) {
        let mut log = self.agent.session.length();
        let is_between_calls =
            |state: &State| state.turn.calls.iter().all(|call| call.started.is_none());
        while !(self.is_outgrown() && self.agent.session.read(is_between_calls)) {
            if log.changed().await.is_err() {
                future::pending::<()>().await;
            }
        }
    }

    /// Whether files may have been changed that no checkpoint holds.
    pub(crate) fn has_loose_ends(state: &State) -> bool {
        let changes_files = |call: &crate::session::Call| {
            call.started.is_some() && tools::changes_files(&call.request.tool)
        };
        state.writing.is_some() || state.turn.calls.iter().any(changes_files)
    }

    /// Finishes a merge or an undo that was under way, and answers each call that was running. Such
    /// a call is never run again, but for `task`, which only waits and is rejoined.
    pub(crate) async fn tie_up_loose_ends(&self) -> Result<(), Problem> {
        let (agent, session) = (&self.agent, &self.agent.session);
        self.relieve_sentry()?;
        let mut files = self.files().await;
        if let Some(Err(problem)) = files.finish_writing().await? {
            session.warn(format!(
                "a merge or an undo was cut off and could not be finished: {problem}"
            ))?;
        }
        let mut running = session.read(|state| state.turn.calls.clone());
        running.retain(|call| call.started.is_some() && call.request.tool != tools::task::NAME);
        for call in running {
            let points = match tools::changes_files(&call.request.tool) {
                true => files.checkpoint(Change::Call, &call.request.call_id).await?,
                false => Vec::new(),
            };
            agent.log_result(
                &call,
                points,
                call.failed(ToolFailure::Interrupted, tools::INTERRUPTED),
            )?;
        }
        Ok(())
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
