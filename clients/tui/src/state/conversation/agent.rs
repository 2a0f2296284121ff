//! One agent: the top session, or a task on some agent's board, which may not have started.

use std::collections::HashMap;
use std::iter::Sum;
use std::time::{Duration, SystemTime};

use stell_proto::v1::event::Data;
use stell_proto::v1::{
    ContextSize, Mode, Overrides, SessionCreated, TaskEnded, TaskOutcome, TurnStarted, Usage,
    Verdict,
};

use super::{AgentId, Transcript};
use crate::units;

#[derive(Debug, Default)]
pub(crate) struct Agent {
    /// Unset until it has one.
    pub(crate) session: Option<String>,
    /// Its task's id.
    pub(crate) name: String,
    pub(crate) prompt: String,
    pub(crate) role: String,
    pub(crate) depends_on: Vec<AgentId>,
    pub(crate) phase: Phase,
    pub(crate) verdict: Verdict,
    pub(crate) spending: Spending,
    pub(crate) transcript: Transcript,
    pub(crate) created: SessionCreated,
    pub(crate) turn: TurnStarted,
    pub(crate) mode: Mode,
    /// What was chosen for its last turn.
    pub(crate) chosen: Overrides,
    /// How its last worker was confined.
    pub(crate) tier: String,
    pub(crate) context: Option<ContextSize>,
    pub(super) children: Vec<AgentId>,
    /// Its children, by the number that its events give them.
    pub(super) board: HashMap<u32, AgentId>,
    pub(super) started: Option<SystemTime>,
    pub(super) ended: Option<SystemTime>,
}

#[derive(Debug, Default)]
pub(crate) enum Phase {
    /// The top agent between turns.
    #[default]
    Idle,
    /// It waits for other tasks, or for a place among those that run.
    Queued,
    Working,
    /// Its request is held up, for this reason.
    Delayed(String),
    /// stell runs this command on its work.
    Checking(String),
    /// Its turn is over, and its work is not yet merged.
    Finishing,
    Ended(Box<TaskEnded>),
}

/// How an agent stands, at a glance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    Asking,
    Working,
    Queued,
    Done,
    Failed,
    /// Cancelled, skipped or passed over: nothing came of it, and nothing is wrong with it.
    Dropped,
}

impl Standing {
    pub(crate) fn of(outcome: TaskOutcome) -> Self {
        use TaskOutcome::*;
        match outcome {
            Merged | Unchanged | Unspecified => Self::Done,
            Conflict | Refused | Failed | Rejected => Self::Failed,
            Cancelled | Skipped | Discarded | PassedOver => Self::Dropped,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Spending {
    pub(crate) tokens: u64,
    /// Unknown from the first request that has no price.
    pub(crate) cost: Option<f64>,
}

impl Default for Spending {
    fn default() -> Self {
        Self { tokens: 0, cost: Some(0.0) }
    }
}

impl Sum for Spending {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |sum, part| Self {
            tokens: sum.tokens.saturating_add(part.tokens),
            cost: sum.cost.zip(part.cost).map(|(sum, more)| sum + more),
        })
    }
}

impl Agent {
    pub(crate) fn is_active(&self) -> bool {
        !matches!(self.phase, Phase::Idle | Phase::Ended(_))
    }

    /// Of its last turn.
    pub(crate) fn elapsed(&self, now: SystemTime) -> Option<Duration> {
        Some(units::between(self.started?, self.ended.unwrap_or(now)))
    }

    pub(super) fn standing(&self) -> Standing {
        match &self.phase {
            Phase::Idle => Standing::Done,
            Phase::Queued => Standing::Queued,
            Phase::Ended(ended) => Standing::of(ended.outcome()),
            _ => Standing::Working,
        }
    }

    pub(super) fn apply(&mut self, data: &Data, time: SystemTime, is_top: bool) {
        self.transcript.apply(data, time);
        self.chosen.note_choices(data);
        match data {
            Data::SessionCreated(created) => self.created = created.clone(),
            Data::TurnStarted(turn) => {
                (self.turn, self.mode) = (turn.clone(), turn.mode());
                (self.started, self.ended) = (Some(time), None);
                self.phase = if is_top { Phase::Working } else { Phase::Queued };
            }
            Data::TurnCompleted(_) | Data::TurnFailed(_) => {
                self.ended = Some(time);
                self.phase = if is_top { Phase::Idle } else { Phase::Finishing };
            }
            Data::ModeChanged(change) => self.mode = change.mode(),
            Data::WorkerStarted(worker) => {
                self.tier.clone_from(&worker.tier);
                self.proceed(Phase::Working);
            }
            Data::ContextBuilt(built) => self.context = built.size,
            Data::ModelRequested(_) | Data::ModelDelta(_) => self.proceed(Phase::Working),
            Data::ModelWaiting(wait)
                if wait.reason.starts_with("queued behind other subagents") =>
            {
                self.proceed(Phase::Queued);
            }
            Data::ModelWaiting(wait) => self.proceed(Phase::Delayed(match wait.delay_ms {
                0 => wait.reason.clone(),
                ms => format!("{} ({})", wait.reason, units::duration(Duration::from_millis(ms))),
            })),
            Data::ModelCompleted(reply) => {
                self.proceed(Phase::Working);
                self.charge(reply.usage, reply.cost);
            }
            Data::SessionCompacted(summary) => {
                self.context.iter_mut().for_each(|size| size.total = summary.tokens_after);
                self.charge(summary.usage, summary.cost);
            }
            Data::MemoryReviewed(review) => self.charge(review.usage, review.cost),
            Data::VerifyStarted(check) => self.proceed(Phase::Checking(check.command.clone())),
            Data::VerifyCompleted(check) => {
                self.verdict = check.verdict();
                self.proceed(Phase::Working);
            }
            Data::WorkJudged(judged) => self.verdict = judged.verdict(),
            _ => {}
        }
    }

    /// Workers also run between turns, for an undo or the user's own command.
    fn proceed(&mut self, phase: Phase) {
        if self.is_active() {
            self.phase = phase;
        }
    }

    fn charge(&mut self, usage: Option<Usage>, cost: Option<f64>) {
        if let Some(usage) = usage {
            let more = Spending { tokens: usage.total_tokens(), cost };
            self.spending = [self.spending, more].into_iter().sum();
        }
    }
}
