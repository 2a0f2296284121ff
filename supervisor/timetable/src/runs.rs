//! The last few runs of a schedule, or rounds of a goal.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use stell_proto::v1::{SessionState, TriggeredRun};

use crate::clock::on_the_wire;

const MAX_RUNS: usize = 20;

/// Newest first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Runs(Vec<Run>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    pub number: u32,
    /// Empty until its turn has started.
    pub session: String,
    pub started: Timestamp,
    pub ending: Option<Ending>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ending {
    pub time: Timestamp,
    pub state: SessionState,
    /// The answer, or why there is none.
    pub report: String,
    pub branches: Vec<String>,
}

impl Ending {
    /// Of a run that has no turn to show for itself.
    pub fn cancelled(why: &str, time: Timestamp) -> Self {
        Self { time, state: SessionState::Cancelled, report: why.to_owned(), branches: Vec::new() }
    }
}

impl Runs {
    pub fn last(&self) -> Option<&Run> {
        self.0.first()
    }

    /// How many there have ever been.
    pub fn count(&self) -> u32 {
        self.last().map_or(0, |run| run.number)
    }

    pub(crate) fn begin(&mut self, session: String, now: Timestamp) {
        let run = Run { number: self.count() + 1, session, started: now, ending: None };
        self.0.insert(0, run);
        self.0.truncate(MAX_RUNS);
    }

    pub(crate) fn last_mut(&mut self) -> Option<&mut Run> {
        self.0.first_mut()
    }

    pub(crate) fn end(&mut self, ending: Ending) {
        if let Some(run) = self.last_mut() {
            run.ending = Some(ending);
        }
    }

    pub(crate) fn describe(&self) -> Vec<TriggeredRun> {
        self.0.iter().map(Run::describe).collect()
    }
}

impl Run {
    fn describe(&self) -> TriggeredRun {
        let running = TriggeredRun {
            number: self.number,
            session: self.session.clone(),
            started: Some(on_the_wire(self.started)),
            state: SessionState::Running.into(),
            ..TriggeredRun::default()
        };
        let Some(Ending { time, state, report, branches }) = self.ending.clone() else {
            return running;
        };
        let ended = Some(on_the_wire(time));
        TriggeredRun { ended, state: state.into(), report, branches, ..running }
    }
}
