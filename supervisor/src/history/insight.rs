//! What agents have done, read off their logs. Each log is read once and a piece at a time. The
//! API loads the session that a request names, and none is loaded here.

mod board;
mod effort;
mod histogram;
mod stats;
mod tally;
mod trace;

use stell_proto::SessionId;
use stell_proto::v1::Event;

pub(crate) use self::board::tasks;
pub(crate) use self::stats::stats;
pub(crate) use self::trace::trace;
use crate::supervisor::Supervisor;

const MAX_WARNINGS: usize = 20;

/// Reads logs. What is wrong with one becomes a warning, and hides nothing of the others.
struct Logs<'a> {
    supervisor: &'a Supervisor,
    warnings: Vec<String>,
}

impl<'a> Logs<'a> {
    fn of(supervisor: &'a Supervisor) -> Self {
        Self { supervisor, warnings: Vec::new() }
    }

    fn visit(&mut self, id: &SessionId, visit: impl FnMut(&Event)) {
        let length = self.supervisor.sessions.length(id);
        let warning = match self.supervisor.store.reader(id).fold(length, visit) {
            Ok(damage) => damage.first().map(ToString::to_string),
            Err(error) => Some(error.to_string()),
        };
        self.warnings.extend(warning.filter(|_| self.warnings.len() < MAX_WARNINGS));
    }
}
