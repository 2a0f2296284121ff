//! A schedule's life: waiting, starting a run, and following that to its end.
//!
//! The id of a run's session is chosen and stored before the session is made. After a kill, whether
//! that session has a turn says whether the run has started, so it is neither lost nor doubled.

#[cfg(test)]
mod tests;

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use stell_proto::Problem;
use stell_proto::v1::{self, ScheduleState, SessionState, WorkflowCall};

use crate::clock::{nap, on_the_wire};
use crate::{Charter, Ending, Id, Kind, Record, Runs, Timing};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schedule {
    /// Empty if it runs a workflow.
    pub prompt: String,
    pub workflow: Option<WorkflowCall>,
    timing: Timing,
    pub is_paused: bool,
    /// Its last run has failed, and the user has yet to say that they know.
    pub has_failed: bool,
    next: Option<Timestamp>,
    /// When `next` was worked out. A clock that shows an earlier time has been set back.
    reckoned: Timestamp,
    /// The last time for which it ran.
    served: Option<Timestamp>,
    stage: Stage,
    pub runs: Runs,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Stage {
    Idle,
    Starting { session: String, due: Option<Timestamp> },
    Running { session: String },
}

/// What is to be done for a schedule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Duty {
    /// Nothing, until the user changes it.
    Rest,
    Sleep(Duration),
    /// See that this session has a turn. A run that the user has asked for has no `due`.
    Start {
        session: String,
        due: Option<Timestamp>,
    },
    /// Wait for the end of this session's turn.
    Follow {
        session: String,
    },
}

impl Kind for Schedule {
    const NOUN: &'static str = "schedule";

    fn subject(&self) -> &str {
        self.workflow.as_ref().map_or(&self.prompt, |workflow| &workflow.name)
    }
}

impl Schedule {
    pub fn new(
        prompt: String,
        workflow: Option<WorkflowCall>,
        timing: Timing,
        now: Timestamp,
    ) -> Self {
        Self {
            prompt,
            workflow,
            next: timing.after(now, now),
            timing,
            is_paused: false,
            has_failed: false,
            reckoned: now,
            served: None,
            stage: Stage::Idle,
            runs: Runs::default(),
        }
    }

    /// Begins a run if one is due, in a session that `new_session` names.
    pub fn duty(&mut self, now: Timestamp, new_session: impl FnOnce() -> String) -> Duty {
        match self.stage.clone() {
            Stage::Starting { session, due } => return Duty::Start { session, due },
            Stage::Running { session } => return Duty::Follow { session },
            Stage::Idle if self.is_paused => return Duty::Rest,
            Stage::Idle if now < self.reckoned => self.reckon(now, now),
            Stage::Idle => {}
        }
        let Some(due) = self.next else { return Duty::Rest };
        nap(now, due).map(Duty::Sleep).unwrap_or_else(|| {
            let session = new_session();
            self.begin(session.clone(), Some(due), now);
            Duty::Start { session, due: Some(due) }
        })
    }

    /// Begins a run that the user asks for. If one is about to start, that is it.
    pub fn run_now(&mut self, now: Timestamp, session: String) -> Result<(), Problem> {
        match &self.stage {
            Stage::Idle => self.begin(session, None, now),
            Stage::Starting { .. } => {}
            Stage::Running { session } => {
                return Err(Problem::failed("the schedule's last run has not ended")
                    .hint(format!("`stell attach {session}` follows it")));
            }
        }
        Ok(())
    }

    /// That of a run which is starting or running.
    pub fn session(&self) -> Option<&str> {
        match &self.stage {
            Stage::Idle => None,
            Stage::Starting { session, .. } | Stage::Running { session } => Some(session.as_str()),
        }
    }

    fn begin(&mut self, session: String, due: Option<Timestamp>, now: Timestamp) {
        self.runs.begin(String::new(), now);
        self.stage = Stage::Starting { session, due };
    }

    /// The run has its turn. It stands for every time that has come so far.
    pub fn started(&mut self, now: Timestamp) {
        let Stage::Starting { session, due } = self.stage.clone() else { return };
        if let Some(run) = self.runs.last_mut() {
            (run.session, run.started) = (session.clone(), now);
        }
        self.stage = Stage::Running { session };
        if let Some(due) = due.or(self.next.filter(|next| *next <= now)) {
            self.served = Some(due);
            self.reckon(due.min(now), now);
        }
    }

    pub fn ended(&mut self, ending: Ending) {
        self.has_failed = ending.state == SessionState::Failed;
        self.runs.end(ending);
        self.stage = Stage::Idle;
    }

    /// The times within a pause are not made up for, unless there was only that one.
    pub fn resume(&mut self, now: Timestamp) {
        let repeats = !matches!(self.timing, Timing::Once { .. });
        if let Some(missed) = self.next.filter(|next| self.is_paused && repeats && *next <= now) {
            self.reckon(missed, now);
        }
        (self.is_paused, self.has_failed) = (false, false);
    }

    /// A clock that was set back comes to a time again for which the schedule has run.
    fn reckon(&mut self, anchor: Timestamp, now: Timestamp) {
        self.next = match self.timing.after(anchor, now) {
            Some(next) if Some(next) == self.served => self.timing.after(next, next),
            next => next,
        };
        self.reckoned = now;
    }
}

impl Record<Schedule> {
    pub fn describe(&self, id: &Id) -> v1::Schedule {
        let (schedule, Charter { directory, overrides, .. }) = (&self.state, &self.charter);
        let state = match schedule.stage {
            _ if self.hold.is_some() => ScheduleState::Held,
            _ if schedule.is_paused => ScheduleState::Paused,
            Stage::Starting { .. } | Stage::Running { .. } => ScheduleState::Running,
            Stage::Idle if schedule.next.is_some() => ScheduleState::Waiting,
            Stage::Idle => ScheduleState::Finished,
        };
        let (cron, every_s, at, time_zone) = match schedule.timing.clone() {
            Timing::Cron { expression, zone } => (expression, 0, None, zone),
            Timing::Every { seconds } => (String::new(), seconds, None, String::new()),
            Timing::Once { at, zone } => (String::new(), 0, Some(on_the_wire(at)), zone),
        };
        v1::Schedule {
            id: id.to_string(),
            state: state.into(),
            reason: self.hold.clone().unwrap_or_default(),
            prompt: schedule.prompt.clone(),
            workflow: schedule.workflow.clone(),
            cron,
            every_s,
            at,
            time_zone,
            next: schedule.next.filter(|_| !schedule.is_paused).map(on_the_wire),
            directory: directory.clone(),
            overrides: Some(overrides.clone()),
            in_place: self.charter.in_place,
            question_timeout_s: self.charter.question_timeout_s,
            created: Some(on_the_wire(self.created)),
            runs: schedule.runs.describe(),
        }
    }
}
