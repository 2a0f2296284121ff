//! Percentiles of any number of durations, in little memory.

use std::collections::BTreeMap;

use stell_proto::v1::Durations;

#[derive(Debug, Default)]
pub(super) struct Histogram {
    /// By the duration cut to two significant digits, so there are at most 90 for each power of ten.
    counts: BTreeMap<u64, u64>,
    total_ms: u64,
    max_ms: u64,
}

impl Histogram {
    pub(super) fn record(&mut self, milliseconds: u64) {
        let step = 10_u64.pow(milliseconds.checked_ilog10().unwrap_or(0).saturating_sub(1));
        *self.counts.entry(milliseconds / step * step).or_default() += 1;
        self.total_ms = self.total_ms.saturating_add(milliseconds);
        self.max_ms = self.max_ms.max(milliseconds);
    }

    pub(super) fn durations(&self) -> Durations {
        let count: u64 = self.counts.values().sum();
        let percentile = |percent: u64| {
            let (rank, mut seen) = ((count * percent).div_ceil(100), 0);
            let reaches = |(_, count): &(&u64, &u64)| {
                seen += **count;
                seen >= rank
            };
            self.counts.iter().find(reaches).map_or(0, |(duration, _)| *duration)
        };
        let Self { total_ms, max_ms, .. } = *self;
        Durations { count, total_ms, max_ms, median_ms: percentile(50), p95_ms: percentile(95) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_have_two_digits_and_the_memory_does_not_follow_the_count() {
        let mut histogram = Histogram::default();
        assert_eq!(histogram.durations(), Durations::default());
        (0..12_345).for_each(|milliseconds| histogram.record(milliseconds));
        let expected = Durations {
            count: 12_345,
            total_ms: 76_193_340,
            median_ms: 6_100,
            p95_ms: 11_000,
            max_ms: 12_344,
        };
        assert_eq!(histogram.durations(), expected);
        assert_eq!(histogram.counts.len(), 283);
    }
}
