//! Waiting for a time on the wall clock.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

/// The longest sleep. A timer stands still while a laptop sleeps, and knows nothing of a clock that
/// is set, so a long wait is many short ones with a look at the wall clock after each.
pub const NAP: Duration = Duration::from_secs(60);

/// How long to sleep before looking again. `None` once it is time.
pub fn nap(now: Timestamp, due: Timestamp) -> Option<Duration> {
    (now < due).then(|| due.duration_since(now).unsigned_abs().min(NAP))
}

pub(crate) fn later(time: Timestamp, seconds: i64) -> Timestamp {
    time.checked_add(SignedDuration::from_secs(seconds)).unwrap_or(Timestamp::MAX)
}

/// As the API has it.
pub fn on_the_wire(time: Timestamp) -> prost_types::Timestamp {
    prost_types::Timestamp { seconds: time.as_second(), nanos: time.subsec_nanosecond() }
}

#[cfg(test)]
pub(crate) fn at(text: &str) -> Timestamp {
    text.parse().expect("a test gives a valid time")
}
