//! A circuit breaker, which spares each request the wait for a provider that is down.

use std::time::{Duration, Instant};

const FAILURES_TO_OPEN: u32 = 3;
const REST: Duration = Duration::from_secs(30);

pub(super) enum Breaker {
    Closed { failures: u32 },
    Open { until: Instant },
}

impl Default for Breaker {
    fn default() -> Self {
        Self::Closed { failures: 0 }
    }
}

impl Breaker {
    pub(super) fn is_open(&self) -> bool {
        matches!(self, Self::Open { .. })
    }

    /// After each rest one request is let through. Its admission starts the next rest, so a probe
    /// that is cancelled leaves nothing to clean up.
    pub(super) fn admits(&mut self, now: Instant) -> bool {
        match self {
            Self::Closed { .. } => true,
            Self::Open { until } if now < *until => false,
            Self::Open { until } => {
                *until = now + REST;
                true
            }
        }
    }

    pub(super) fn succeeded(&mut self) {
        *self = Self::default();
    }

    pub(super) fn failed(&mut self, now: Instant) {
        match self {
            Self::Closed { failures } if *failures + 1 < FAILURES_TO_OPEN => *failures += 1,
            _ => *self = Self::Open { until: now + REST },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_failures_in_a_row_open_it() {
        let (mut breaker, now) = (Breaker::default(), Instant::now());
        breaker.failed(now);
        breaker.failed(now);
        breaker.succeeded();
        breaker.failed(now);
        breaker.failed(now);
        assert!(breaker.admits(now));
        breaker.failed(now);
        assert!(!breaker.admits(now));
    }

    #[test]
    fn one_probe_follows_each_rest_and_its_success_closes_it() {
        let now = Instant::now();
        let mut breaker = Breaker::Open { until: now };
        assert!(breaker.admits(now));
        assert!(!breaker.admits(now + REST / 2));
        assert!(breaker.admits(now + REST));
        breaker.succeeded();
        assert!(breaker.admits(now + REST));
    }
}
