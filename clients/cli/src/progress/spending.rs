//! What a turn's requests have used and cost, over all its agents.

use stell_proto::v1::Usage;
use stell_proto::v1::event::Data;

use crate::terminal::units;

#[derive(Debug)]
pub(super) struct Spending {
    usage: Usage,
    /// Unknown from the first request that has no price.
    cost: Option<f64>,
}

impl Spending {
    pub(super) fn new() -> Self {
        Self { usage: Usage::default(), cost: Some(0.0) }
    }

    pub(super) fn apply(&mut self, data: &Data) {
        let (usage, cost) = match data {
            Data::ModelCompleted(reply) => (reply.usage, reply.cost),
            Data::MemoryReviewed(review) => (review.usage, review.cost),
            Data::SessionCompacted(summary) if summary.usage.is_some() => {
                (summary.usage, summary.cost)
            }
            _ => return,
        };
        self.usage += usage.unwrap_or_default();
        self.cost = self.cost.zip(cost).map(|(sum, more)| sum + more);
    }

    pub(super) fn summary(&self) -> Option<String> {
        let [input, output] =
            [self.usage.input_tokens, self.usage.output_tokens].map(units::rounded);
        let cost = units::cost(self.cost);
        (self.usage.total_tokens() > 0)
            .then(|| format!("{input} tokens in, {output} out · cost {cost}"))
    }
}
