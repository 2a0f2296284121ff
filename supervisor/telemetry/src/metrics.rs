//! The metrics, as a fold over spans. All are cumulative, so an export that is lost loses nothing.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::span::Operation::{self, Agent, Chat, Check, Tool, Workflow};
use crate::{Span, key};

/// Of one instrument. What would make more is added up in one.
const MAX_SERIES: usize = 500;

#[derive(Debug)]
pub(crate) struct Instrument {
    pub(crate) name: &'static str,
    pub(crate) unit: &'static str,
    pub(crate) kind: Kind,
    operation: Operation,
    /// The attribute that it measures. With none, it is the span's duration.
    source: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    /// With this many bounds, each `factor` times the last.
    Histogram {
        first: f64,
        factor: f64,
        count: usize,
    },
    Tokens,
    Amount,
}

const SECONDS: Kind = Kind::Histogram { first: 0.01, factor: 2.0, count: 14 };
/// The bounds of the conventions, continued so that a night's work is within them.
const HOURS: Kind = Kind::Histogram { first: 0.1, factor: 2.0, count: 20 };
const SIZES: Kind = Kind::Histogram { first: 1.0, factor: 4.0, count: 14 };
const CALLS: Kind = Kind::Histogram { first: 1.0, factor: 2.0, count: 8 };

/// One histogram for both directions, which an attribute tells apart.
const TOKEN_USAGE: &str = "gen_ai.client.token.usage";

#[rustfmt::skip]
const INSTRUMENTS: &[Instrument] = &[
    Instrument::new("gen_ai.client.inference.duration", "s", SECONDS, Chat, None),
    Instrument::new("gen_ai.client.operation.duration", "s", SECONDS, Chat, None),
    Instrument::new(TOKEN_USAGE, "{token}", SIZES, Chat, Some(key::INPUT_TOKENS)),
    Instrument::new(TOKEN_USAGE, "{token}", SIZES, Chat, Some(key::OUTPUT_TOKENS)),
    Instrument::new("gen_ai.client.inference.usage.input_tokens", "{token}", Kind::Tokens, Chat, Some(key::INPUT_TOKENS)),
    Instrument::new("gen_ai.client.inference.usage.output_tokens", "{token}", Kind::Tokens, Chat, Some(key::OUTPUT_TOKENS)),
    Instrument::new("gen_ai.client.inference.usage.cache_read.input_tokens", "{token}", Kind::Tokens, Chat, Some(key::CACHE_READ_TOKENS)),
    Instrument::new("gen_ai.client.inference.usage.cache_write.input_tokens", "{token}", Kind::Tokens, Chat, Some(key::CACHE_WRITE_TOKENS)),
    Instrument::new("gen_ai.client.inference.usage.reasoning.output_tokens", "{token}", Kind::Tokens, Chat, Some(key::REASONING_TOKENS)),
    Instrument::new("gen_ai.invoke_agent.duration", "s", HOURS, Agent, None),
    Instrument::new("gen_ai.invoke_agent.inference_calls", "{inference_call}", CALLS, Agent, Some(key::INFERENCE_CALLS)),
    Instrument::new("gen_ai.invoke_agent.tool_calls", "{tool_call}", CALLS, Agent, Some(key::TOOL_CALLS)),
    Instrument::new("gen_ai.invoke_workflow.duration", "s", HOURS, Workflow, None),
    Instrument::new("gen_ai.execute_tool.duration", "s", SECONDS, Tool, None),
    Instrument::new("stell.check.duration", "s", HOURS, Check, None),
    Instrument::new("stell.cost", "{cost}", Kind::Amount, Chat, Some(key::COST)),
];

/// The attributes that tell one series of an instrument from another.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Series {
    Of(Vec<(&'static str, String)>),
    Overflow,
}

#[derive(Debug, Default)]
pub(crate) struct Point {
    pub(crate) count: u64,
    pub(crate) sum: f64,
    /// One more than the instrument has bounds.
    pub(crate) buckets: Vec<u64>,
}

pub(crate) type Points = BTreeMap<Series, Point>;

/// By the instrument's name.
#[derive(Debug, Default)]
pub(crate) struct Metrics(BTreeMap<&'static str, Points>);

impl Metrics {
    pub(crate) fn record(&mut self, span: &Span) {
        for instrument in INSTRUMENTS {
            let Some(value) = instrument.measure(span) else { continue };
            let points = self.0.entry(instrument.name).or_default();
            let series = Some(instrument.series(span))
                .filter(|series| points.len() < MAX_SERIES || points.contains_key(series));
            let point = points.entry(series.unwrap_or(Series::Overflow)).or_default();
            let bounds = instrument.bounds();
            point.count += 1;
            point.sum += value;
            point.buckets.resize(bounds.len() + 1, 0);
            point.buckets[bounds.partition_point(|bound| *bound < value)] += 1;
        }
    }

    /// The instruments that have measured anything.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&'static Instrument, &Points)> {
        let namesakes = INSTRUMENTS.chunk_by(|a, b| a.name == b.name);
        namesakes.filter_map(|it| Some((&it[0], self.0.get(it[0].name)?)))
    }
}

impl Instrument {
    const fn new(
        name: &'static str,
        unit: &'static str,
        kind: Kind,
        operation: Operation,
        source: Option<&'static str>,
    ) -> Self {
        Self { name, unit, kind, operation, source }
    }

    pub(crate) fn bounds(&self) -> Vec<f64> {
        let Kind::Histogram { first, factor, count } = self.kind else { return Vec::new() };
        std::iter::successors(Some(first), |bound| Some(bound * factor)).take(count).collect()
    }

    /// No calls and no time are measurements. No tokens means that nobody has counted them.
    fn measure(&self, span: &Span) -> Option<f64> {
        let value = match self.source {
            Some(key) => span.attributes.get(key).and_then(Value::as_f64).unwrap_or(0.0),
            None => span.end.saturating_sub(span.start) as f64 / 1000.0,
        };
        let takes_zero = matches!(self.kind, Kind::Histogram { .. }) && self.name != TOKEN_USAGE;
        let counts = value > 0.0 || takes_zero;
        (counts && self.operation == span.operation).then_some(value)
    }

    fn series(&self, span: &Span) -> Series {
        let keys: &[&'static str] = match span.operation {
            Agent => &[key::OPERATION, key::AGENT, key::REQUEST_MODEL, key::ERROR],
            Workflow => &[key::WORKFLOW, key::ERROR],
            Chat => &[
                key::OPERATION,
                key::PROVIDER,
                key::REQUEST_MODEL,
                key::RESPONSE_MODEL,
                key::ERROR,
            ],
            Tool => &[key::TOOL, key::TOOL_TYPE, key::AGENT, key::ERROR],
            Check => &[key::VERDICT],
        };
        let pair =
            |key: &&'static str| Some((*key, span.attributes.get(key)?.as_str()?.to_owned()));
        // Providers' counts do not tell text from images.
        let modality =
            (self.kind == Kind::Tokens).then(|| ("gen_ai.token.modality", "unknown".to_owned()));
        let direction = if self.source == Some(key::INPUT_TOKENS) { "input" } else { "output" };
        let direction =
            (self.name == TOKEN_USAGE).then(|| ("gen_ai.token.type", direction.to_owned()));
        Series::Of(keys.iter().filter_map(pair).chain(modality).chain(direction).collect())
    }
}

#[cfg(test)]
mod tests {
    use stell_proto::v1::Event;

    use super::*;

    fn span(operation: Operation, duration_ms: u64) -> Span {
        Span::open(operation, &Event::default(), None).ended(duration_ms)
    }

    #[test]
    fn a_bucket_includes_its_upper_bound_and_uncounted_tokens_are_not_zero() {
        let mut metrics = Metrics::default();
        for duration_ms in [10, 11, 81_920, 81_921] {
            metrics.record(&span(Chat, duration_ms));
        }
        let (instrument, points) = metrics.iter().next().unwrap();
        assert_eq!(instrument.bounds()[13], 81.92);
        let point = points.values().next().unwrap();
        assert_eq!(point.buckets, [1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1]);
        assert!(metrics.iter().all(|(it, _)| it.unit == "s"));
    }

    #[test]
    fn tokens_in_and_out_are_two_series_of_one_metric() {
        let (mut metrics, mut span) = (Metrics::default(), span(Chat, 1));
        span.set(key::INPUT_TOKENS, 700);
        span.set(key::OUTPUT_TOKENS, 20);
        metrics.record(&span);
        let points = metrics.iter().filter(|(it, _)| it.name == TOKEN_USAGE).flat_map(|it| it.1);
        let sums: Vec<_> = points.map(|(series, point)| (series, point.sum)).collect();
        let series = |direction: &str| {
            Series::Of(vec![
                (key::OPERATION, "chat".into()),
                ("gen_ai.token.type", direction.into()),
            ])
        };
        assert_eq!(sums, [(&series("input"), 700.0), (&series("output"), 20.0)]);
    }

    #[test]
    fn series_past_the_limit_are_added_up_in_one() {
        let mut metrics = Metrics::default();
        for tool in (0..MAX_SERIES + 3).chain([0]) {
            let mut span = span(Tool, 1);
            span.set(key::TOOL, tool.to_string());
            metrics.record(&span);
        }
        let points = &metrics.0["gen_ai.execute_tool.duration"];
        assert_eq!((points.len(), points[&Series::Overflow].count), (MAX_SERIES + 1, 3));
    }
}
