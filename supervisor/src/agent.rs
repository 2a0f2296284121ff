//! The supervisor's side of one session's turn: it keeps a worker on the log until the turn has an
//! end, and leaves nothing open behind that end.

mod desk;
mod judge;
mod slot;
mod spill;

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use stell_permissions::Mode;
use stell_proto::v1::event::Data;
use stell_proto::v1::{AgentRole, WorkerLost};
use stell_proto::{Problem, SessionId};
use stell_sandbox::Level;
use tokio_util::sync::CancellationToken;
use tonic::Code;

use self::desk::Desk;
pub(crate) use self::judge::{Bid, Ruling};
use self::slot::Slot;
pub(crate) use self::spill::folder as results_folder;
use crate::hooks;
use crate::run::{Models, Run};
use crate::session::{News, Occupation, Session, Task};
use crate::setup::Wire;
use crate::shift::{Duty, Ended, Shift};
use crate::supervisor::Supervisor;
use crate::tasks::{self, foreman};
use crate::walls::sentry::Sentry;
use crate::walls::site::{Kind, Site};
use crate::walls::worker::is_loss;
use crate::worktrees::worktree;

/// Workers that may be lost in a row, with no step finished in between.
const MAX_LOSSES: u32 = 5;

#[derive(Debug)]
pub(crate) struct Agent {
    pub(crate) run: Arc<Run>,
    pub(crate) session: Arc<Session>,
    pub(crate) parent: Option<Arc<Agent>>,
    pub(crate) role: AgentRole,
    pub(crate) models: Arc<Models>,
    pub(crate) site: Site,
    pub(crate) sentry: Sentry,
    pub(crate) slot: Slot,
    /// Also cancels every agent under this one.
    pub(crate) cancel: CancellationToken,
    /// Its turn has ended, and its last worker has found no branch or stash to keep.
    pub(crate) lacks_side_work: AtomicBool,
    desk: Desk,
    logging: Mutex<()>,
}

impl Agent {
    pub(crate) fn top(
        run: Arc<Run>,
        session: &Arc<Session>,
        cancel: CancellationToken,
    ) -> Result<Arc<Self>, Problem> {
        let temp = temp_folder(&run.supervisor, &session.id);
        let mut site = Site::of_top(run.setup.clone(), session.created().workspace.as_ref(), temp)?;
        // The wiki is the whole project's, and all its paths start at the root.
        if session.read(|state| state.is_active() && state.turn.started.wiki.is_some()) {
            site.directory.clone_from(&site.workspace);
        }
        Self::new(run, session, None, site, cancel)
    }

    pub(crate) fn below(self: &Arc<Self>, session: &Arc<Session>) -> Result<Arc<Self>, Problem> {
        let temp = temp_folder(self.supervisor(), &session.id);
        let site = self.site.below(session.created().workspace.into(), temp)?;
        Self::new(self.run.clone(), session, Some(self.clone()), site, self.cancel.child_token())
    }

    fn new(
        run: Arc<Run>,
        session: &Arc<Session>,
        parent: Option<Arc<Self>>,
        mut site: Site,
        cancel: CancellationToken,
    ) -> Result<Arc<Self>, Problem> {
        let slot = parent.as_ref().map_or_else(Slot::unbounded, |_| Slot::among(run.slots.clone()));
        let models = run.models(&session.read(|state| state.turn.started.model.clone()));
        let supervisor = &run.supervisor;
        let sentry =
            Sentry::new(&supervisor.store.folder(&session.id), run.setup.project.quarantine());
        let origins = supervisor.sessions.origins(session).unwrap_or_default();
        let results = origins.iter().map(|(origin, _)| origin).chain([session]);
        site.results = results.map(|session| results_folder(supervisor, &session.id)).collect();
        // The kernel can grant only what exists when a worker starts.
        site.results.iter().try_for_each(std::fs::create_dir_all).map_err(Problem::failed)?;
        Ok(Arc::new(Self {
            run,
            session: session.clone(),
            parent,
            role: session.created().role.unwrap_or_default(),
            models,
            site,
            sentry,
            slot,
            cancel,
            lacks_side_work: AtomicBool::new(false),
            desk: Desk::default(),
            logging: Mutex::default(),
        }))
    }

    pub(crate) fn supervisor(&self) -> &Arc<Supervisor> {
        &self.run.supervisor
    }

    /// This agent, and then those above it.
    pub(crate) fn lineage(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |agent| agent.parent.as_deref())
    }

    /// Its task, as its parent's board has it.
    pub(crate) fn task(&self) -> Option<Task> {
        let parent = &self.parent.as_ref()?.session;
        parent.read(|state| state.board.of_child(self.session.id.as_str()).cloned())
    }

    pub(crate) fn is_coordinator(&self) -> bool {
        self.parent.is_none() && self.run.flags.coordinator
    }

    pub(crate) fn mode(&self) -> Mode {
        let of_turn = self.session.read(|state| state.is_active().then_some(state.turn.mode));
        let mode = of_turn.map_or(Some(self.run.setup.settings.mode), Mode::from_wire);
        let of_roles = self.lineage().filter_map(|agent| Mode::from_wire(agent.role.mode()));
        of_roles.fold(mode.unwrap_or(Mode::Plan), Mode::min)
    }

    /// Plan mode is held by the kernel too.
    pub(crate) fn level(&self) -> Level {
        // In a pod, a reader has a copy of the files.
        let only_reads =
            |it: &Self| it.site.kind == Kind::Shared || (it.is_remote() && it.role.read_only);
        match (self.mode(), self.lineage().any(only_reads)) {
            (Mode::Plan, _) | (_, true) => Level::ReadOnly,
            _ => self.run.setup.settings.sandbox.level,
        }
    }

    /// Sees the open turn through, in the background.
    pub(crate) fn spawn(self: Arc<Self>, occupation: Occupation) {
        let busy = self.supervisor().busy();
        crate::telemetry::follow(&self);
        tokio::spawn(async move {
            let _attendant = crate::unattended::attend(&self);
            let stopping = &self.supervisor().stopping;
            if let Err(problem) = self.work().await
                && self.session.read(|state| state.is_active())
                && let Some(Err(stall)) = stopping.run_until_cancelled(self.fail(problem)).await
            {
                tracing::error!(session = %self.session.id, %stall, "a turn has stalled");
                self.session.tell(News::Stalled(stall));
            }
            if stopping.is_cancelled() && self.session.read(Shift::has_loose_ends) {
                // Left to the next supervisor, the user's edits until then could pass for the agent's.
                let _ = Shift::errand(&self, async |shift| shift.tie_up_loose_ends().await).await;
            }
            self.slot.release();
            self.supervisor().pods.dismiss(&self.session.id);
            crate::jobs::after_turn(&self).await;
            if self.parent.is_none() {
                crate::memory::after_turn(&self);
            }
            // A supervisor that is stopping leaves before a late sync.
            if let Err(problem) = self.session.sync() {
                tracing::error!(session = %self.session.id, %problem, "a log is not synced");
            }
            drop(occupation);
            if self.session.parent.is_none() {
                self.supervisor().catalog.flush();
            }
            drop(busy);
        });
    }

    /// Returns once the turn's end is in the log, or with the reason why the turn must fail.
    async fn work(self: &Arc<Self>) -> Result<(), Problem> {
        crate::mcp::warm_up(self);
        self.unless_interrupted(self.slot.take(&self.session)).await?;
        loop {
            let shift = self.unless_interrupted(Shift::start(self, Duty::Turn)).await?;
            let ended = self.unless_interrupted(shift.work()).await;
            shift.close().await?;
            match ended {
                Ok(Ended::Turn) => return Ok(()),
                Ok(Ended::Answer(end, seen)) => {
                    if self.end_turn(Data::TurnCompleted(end), seen).await? {
                        return Ok(());
                    }
                }
                Ok(Ended::Handover) => {}
                Err(loss) if is_loss(&loss) => {
                    self.session
                        .append([Data::WorkerLost(WorkerLost { cause: loss.message.clone() })])?;
                    if self.session.read(|state| state.turn.losses) >= MAX_LOSSES {
                        return Err(Problem::failed(format!(
                            "{MAX_LOSSES} workers in a row were lost; {loss}"
                        ))
                        .hint("`stell doctor` checks the sandbox and its limits"));
                    }
                }
                Err(problem) => return Err(problem),
            }
        }
    }

    pub(crate) fn unless_interrupted<T>(
        &self,
        work: impl Future<Output = Result<T, Problem>>,
    ) -> impl Future<Output = Result<T, Problem>> {
        let work = Box::pin(work);
        async {
            tokio::select! {
                biased;
                () = self.supervisor().stopping.cancelled() => Err(crate::api::stopped(&self.session.id)),
                () = self.cancel.cancelled() => Err(Problem::new(Code::Cancelled, "the turn was cancelled")),
                result = work => result,
            }
        }
    }

    /// Stops all under this agent, saves what has been done, answers each open call, ends the turn.
    async fn fail(self: &Arc<Self>, problem: Problem) -> Result<(), Problem> {
        self.cancel.cancel();
        self.slot.release();
        if self.session.read(Shift::has_loose_ends) {
            let tidied = Shift::errand(self, async |shift| shift.tie_up_loose_ends().await).await;
            if let Err(problem) = tidied {
                self.session
                    .warn(format!("the last changes are in no checkpoint: {}", problem.message))?;
            }
        }
        foreman::wind_up(self).await?;
        worktree::remote::salvage(self).await?;
        for call in self.session.read(|state| state.turn.calls.clone()) {
            self.log_result(&call, Vec::new(), tasks::abandoned(self, &call))?;
        }
        self.end_turn(Data::TurnFailed(problem.into()), u64::MAX).await.map(drop)
    }

    /// Logs a call's result, after `before`. Questions about the call end with it.
    pub(crate) fn log_result(
        &self,
        call: &crate::session::Call,
        before: Vec<Data>,
        result: Data,
    ) -> Result<(), Problem> {
        let id = call.request.call_id.as_str();
        // One at a time, so that each counts those before it against the step's limit.
        let _logging = crate::lock(&self.logging);
        let result = self.spill(result, self.session.read(|state| state.turn.result_chars))?;
        self.session.note_with(|state| match state.turn.call(id) {
            Some(_) => {
                let news = Vec::from_iter(state.jobs.news(Some(&result)));
                [before, state.turn.withdrawals(Some(id)), vec![result], news].concat()
            }
            None => before,
        })
    }

    /// Logs the end of the turn, unless a message has come after `seen`. Says whether it did.
    pub(crate) async fn end_turn(self: &Arc<Self>, end: Data, seen: u64) -> Result<bool, Problem> {
        if self.session.read(|state| state.message_seq > seen) {
            return Ok(false);
        }
        if self.parent.is_none() {
            hooks::at_end_of_turn(self, &end).await?;
            if self.site.kind == Kind::Worktree {
                worktree::save(self, &end).await?;
            }
        }
        // A teammate's worktree goes on borrowing from the pinned commit.
        let (has_team, has_used_board) = self
            .session
            .read(|state| (state.board.teammates().next().is_some(), state.turn.has_used_board));
        if self.site.kind == Kind::Checkout && self.site.users_git().is_some() && !has_team {
            let mut repository = self.run.repository.lock().await;
            // The pin may be from before a crash, or from the turn in which a team began.
            if (repository.has_pinned() || has_used_board)
                && let Err(problem) = repository.unpin(self).await
            {
                tracing::warn!(%problem, "a pin is left behind");
            }
        }
        self.session.append_with(|state| {
            if state.message_seq > seen {
                Vec::new()
            } else {
                [state.turn.withdrawals(None), vec![end]].concat()
            }
        })
    }
}

pub(crate) fn temp_folder(supervisor: &Supervisor, session: &SessionId) -> PathBuf {
    supervisor.temp_folders().join(session.as_str())
}
