//! A worker's part in a turn: taking it up where the log stands, and bringing it to its end.

use std::convert::Infallible;
use std::fs::File;
use std::future;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, SystemTime};

use stell_permissions::Reach;
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{self, TurnCompleted, WorkerStarted};
use stell_proto::worker::v1::ContinueRequest;
use stell_proto::worker::v1::turn_end::Outcome;

use super::{Shift, briefing};

use crate::session::{Call, State};
use crate::tasks::{self, foreman, rebase, review};
use crate::tools::{self, Nature};
use crate::walls::site::Kind;
use crate::worktrees::worktree;
use crate::{hooks, lock, wiki};

const PULSE: Duration = Duration::from_secs(1);

#[derive(Debug)]
pub(crate) enum Ended {
    /// The turn's end is in the log.
    Turn,
    /// The worker has its answer, as of this event. It is logged once the processes that commands
    /// have left behind are gone, and what they did to protected files is put back.
    Answer(TurnCompleted, u64),
    /// Another worker must go on. The agent's sandbox has changed, which a worker's cannot, or its
    /// work is to be checked, and processes that its commands have left behind must go first.
    Handover,
}

impl Shift {
    pub(crate) async fn work(&self) -> Result<Ended, Problem> {
        let session = &self.agent.session;
        let (pid, tier) = (self.worker.pid(), self.pen.tier().to_string());
        let kubernetes_job =
            self.pen.pod().map(|pod| pod.job_name().to_owned()).unwrap_or_default();
        let v1::Session { parent, title, workspace, .. } = session.summary();
        let row = v1::Worker {
            session: session.id.to_string(),
            parent,
            pid,
            workspace,
            tier: tier.clone(),
            title,
            kubernetes_job: kubernetes_job.clone(),
        };
        lock(&self.agent.supervisor().workers).insert(session.id.clone(), row);
        session.append([Data::WorkerStarted(WorkerStarted { pid, tier, kubernetes_job })])?;
        tokio::select! {
            ended = self.worker.attend(self.converse()) => ended,
            never = self.keep_pulse() => match never {},
        }
    }

    fn pulse_file(&self) -> PathBuf {
        self.agent.supervisor().store.folder(&self.agent.session.id).join("pulse")
    }

    /// Leaves a trace of how long this worker has lived, should the supervisor be killed.
    async fn keep_pulse(&self) -> Infallible {
        loop {
            tokio::time::sleep(PULSE).await;
            if self.agent.session.read(Self::has_loose_ends) {
                let _ = File::create(self.pulse_file())
                    .and_then(|file| file.set_modified(SystemTime::now()));
            }
        }
    }

    /// A time by which the worker that began this call was gone, in milliseconds since 1970.
    fn certainly_over(&self, call: &Call) -> u64 {
        let pulse = self.pulse_file().metadata().and_then(|file| file.modified());
        let pulse = pulse.map_or(0, |time| stell_proto::millis(time.into()));
        pulse.max(call.started.unwrap_or(0)) + 2 * PULSE.as_millis() as u64
    }

    async fn converse(&self) -> Result<Ended, Problem> {
        let agent = &self.agent;
        if agent.site.kind == Kind::Worktree {
            worktree::fill(self).await?;
        }
        self.tie_up_loose_ends().await?;
        if agent.site.kind == Kind::Worktree {
            let checked = agent.session.read(|state| state.work.checking.clone());
            if let Some(tree) = checked.and_then(|tree| tree.parse().ok()) {
                let mut files = self.files().await;
                files.return_to(tree).await?;
                // The last checkpoint may be of what the check was run on, which lacks the work.
                files.sync(Vec::new()).await?;
            }
            rebase::catch_up(self).await?;
        }
        // Such a turn makes no request of its own, before which the hooks would judge its prompt.
        if agent.session.read(|state| !state.turn.started.has_leader()) {
            self.screen_prompts().await?;
        }
        if tasks::has_pending(agent) {
            tasks::prepare(self).await?;
        }
        agent.seat(self.this.clone());
        tokio::select! {
            ended = self.seek_answer() => ended,
            problem = foreman::oversee(agent) => Err(problem),
            () = self.outgrown() => Ok(Ended::Handover),
        }
    }

    /// Whatever finds fault with an answer logs a message, and a message keeps the turn open.
    async fn seek_answer(&self) -> Result<Ended, Problem> {
        let (agent, session) = (&self.agent, &self.agent.session);
        // A turn with no words of its own may be there to see a teammate through.
        tasks::wait_for_rest(agent, session.summary().turn_seq).await;
        loop {
            let work = session.read(|it| (it.turn.started.wiki.clone(), it.turn.started.tasks));
            let (completed, seen) = match work {
                // Boxed, so that no other agent's future is the larger for it.
                (Some(work), _) => (Box::pin(wiki::turn::run(self, work)).await?, u64::MAX),
                (None, 0) => self.let_worker_answer().await?,
                (None, count) => (tasks::agenda::run(self, count).await?, u64::MAX),
            };
            if !tasks::wait_for_rest(agent, seen).await {
                continue;
            } else if self.has_strays.load(Relaxed) && !review::checks(agent).is_empty() {
                return Ok(Ended::Handover);
            } else if seen < u64::MAX && hooks::keep_going(self, &completed.answer).await? {
                continue;
            }
            review::review(self, &completed.answer).await?;
            if agent.is_remote() {
                worktree::remote::fetch_side_work(self).await?;
            }
            if self.has_strays.load(Relaxed) {
                return Ok(Ended::Answer(completed, seen));
            }
            let lacks_side_work = worktree::lacks_side_work(self).await;
            if agent.end_turn(Data::TurnCompleted(completed), seen).await? {
                agent.lacks_side_work.store(lacks_side_work, Relaxed);
                return Ok(Ended::Turn);
            }
        }
    }

    /// Returns the answer, and the last event that it reflects.
    async fn let_worker_answer(&self) -> Result<(TurnCompleted, u64), Problem> {
        let (agent, session) = (&self.agent, &self.agent.session);
        let request = ContinueRequest {
            session: session.id.to_string(),
            tools: tools::offered(agent)?,
            readers: tools::names()
                .filter(|name| tools::nature(name) == Nature::Reads)
                .map(Into::into)
                .collect(),
            window: agent.models.window(),
            system: briefing::system_text(agent)?,
            seq: session.seq(),
        };
        let end = self.worker.client().r#continue(request).await?.into_inner();
        match end.outcome {
            Some(Outcome::Failed(failed)) => Err(failed.into()),
            Some(Outcome::Completed(completed))
                if session.read(|state| state.turn.calls.is_empty()) =>
            {
                Ok((completed, end.seq))
            }
            _ => Err(Problem::failed("the worker left its turn unfinished")),
        }
    }

    pub(super) fn is_outgrown(&self) -> bool {
        self.agent.level() != self.policy.level
    }

    /// Returns between two calls, once the sandbox is no longer the one that the agent should have.
    async fn outgrown(&self) {
        let mut log = self.agent.session.length();
        let is_between_calls = |state: &State| {
            let only_waits = |call: &Call| tools::nature(&call.request.tool) == Nature::Waits;
            state.turn.calls.iter().all(|call| call.started.is_none() || only_waits(call))
        };
        while !(self.is_outgrown() && self.agent.session.read(is_between_calls)) {
            if log.changed().await.is_err() {
                future::pending::<()>().await;
            }
        }
    }

    /// Whether files may have been changed that no checkpoint holds.
    pub(crate) fn has_loose_ends(state: &State) -> bool {
        let changes_files =
            |call: &Call| call.started.is_some() && tools::changes_files(&call.request.tool);
        state.writing.is_some() || state.turn.calls.iter().any(changes_files)
    }

    /// Finishes a merge or an undo that was under way, and answers each call that was running. Such
    /// a call is never run again, but for one that only waits, which is rejoined.
    pub(crate) async fn tie_up_loose_ends(&self) -> Result<(), Problem> {
        let (agent, session) = (&self.agent, &self.agent.session);
        self.relieve_sentry()?;
        let mut files = self.files().await;
        if let Some(Err(problem)) = files.finish_writing().await? {
            session.warn(format!(
                "a merge or an undo was cut off and could not be finished: {problem}"
            ))?;
        }
        let (mut running, is_void) =
            session.read(|state| (state.turn.calls.clone(), state.turn.is_streaming));
        running.retain(|call| {
            is_void
                || (call.started.is_some() && tools::nature(&call.request.tool) != Nature::Waits)
        });
        for call in running {
            let points = match tools::changes_files(&call.request.tool) {
                true => {
                    files.blame_others_since(self.certainly_over(&call));
                    files.checkpoint(&call.request.call_id, false).await?.0
                }
                false => Vec::new(),
            };
            agent.log_result(&call, points, call.interrupted())?;
        }
        self.post_sentry_for_strays(&Reach::Sandbox)
    }
}
