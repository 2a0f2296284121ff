//! The number of requests that a provider takes at once, learnt from its refusals.

#[derive(Default)]
pub(super) struct Throttle {
    /// None until the first refusal.
    limit: Option<u32>,
    successes: u32,
}

impl Throttle {
    pub(super) fn limit(&self) -> Option<u32> {
        self.limit
    }

    /// One of `running` requests was refused. Each refusal of a burst finds one fewer running, so
    /// the limit ends at the number that the provider took.
    pub(super) fn refused(&mut self, running: u32) {
        let taken = running.saturating_sub(1).max(1);
        *self = Self { limit: Some(taken.min(self.limit.unwrap_or(taken))), successes: 0 };
    }

    /// A whole round of successes earns one more place.
    pub(super) fn succeeded(&mut self) {
        let Some(limit) = self.limit else { return };
        self.successes += 1;
        if self.successes >= limit {
            *self = Self { limit: Some(limit.saturating_add(1)), successes: 0 };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_falls_to_what_was_taken_and_grows_back_by_rounds() {
        let mut throttle = Throttle::default();
        throttle.succeeded();
        assert_eq!(throttle.limit(), None);
        (3..=8).rev().for_each(|running| throttle.refused(running));
        throttle.succeeded();
        assert_eq!(throttle.limit(), Some(2));
        throttle.succeeded();
        assert_eq!(throttle.limit(), Some(3));
        throttle.refused(1);
        assert_eq!(throttle.limit(), Some(1));
    }
}
