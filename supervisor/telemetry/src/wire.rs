//! Spans and metrics as the messages of OTLP.

use std::collections::BTreeMap;

use opentelemetry_proto::tonic::collector::metrics::v1::{
    ExportMetricsServiceRequest, ExportMetricsServiceResponse,
};
use opentelemetry_proto::tonic::collector::trace::v1::{
    ExportTraceServiceRequest, ExportTraceServiceResponse,
};
use opentelemetry_proto::tonic::common::v1::{
    AnyValue, ArrayValue, InstrumentationScope, KeyValue, KeyValueList, any_value,
};
use opentelemetry_proto::tonic::metrics::v1::{
    AggregationTemporality, Histogram, HistogramDataPoint, Metric, NumberDataPoint,
    ResourceMetrics, ScopeMetrics, Sum, metric, number_data_point,
};
use opentelemetry_proto::tonic::resource::v1::Resource;
pub(crate) use opentelemetry_proto::tonic::trace::v1::Span as WireSpan;
use opentelemetry_proto::tonic::trace::v1::span::SpanKind;
use opentelemetry_proto::tonic::trace::v1::status::StatusCode;
use opentelemetry_proto::tonic::trace::v1::{ResourceSpans, ScopeSpans, Status};
use prost::Message;
use serde_json::Value;
use stell_proto::{VERSION, millis, now};

use crate::Span;
use crate::metrics::{Instrument, Kind, Metrics, Point, Points, Series};
use crate::span::{Content, Operation};

const NAME: &str = "stell";
/// The span is sampled, and its parent is known not to be remote.
const SPAN_FLAGS: u32 = 0x101;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Signal {
    Traces,
    Metrics,
}

/// What a collector has not taken of a request that it has accepted.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Rejection {
    pub(crate) count: u64,
    /// With no count, it is a warning.
    pub(crate) message: String,
}

/// What every request of one exporter says of its sender.
#[derive(Debug)]
pub(crate) struct Envelope {
    resource: Resource,
    /// When its metrics began to count, in milliseconds since 1970.
    since: u64,
}

impl Envelope {
    pub(crate) fn new(users: &BTreeMap<String, String>) -> Self {
        // Each exporter counts from zero, so each needs series of its own.
        let instance = format!("{:032x}", rand::random::<u128>());
        let mut attributes = BTreeMap::from([
            ("service.name", NAME),
            ("service.version", VERSION),
            ("service.instance.id", instance.as_str()),
        ]);
        attributes.extend(users.iter().map(|(key, value)| (key.as_str(), value.as_str())));
        let attributes = attributes.into_iter().map(|(key, value)| pair(key, value.into()));
        let resource = Resource { attributes: attributes.collect(), ..Default::default() };
        Self { resource, since: millis(now()) }
    }

    pub(crate) fn traces(&self, spans: Vec<WireSpan>) -> Vec<u8> {
        let scope_spans = vec![ScopeSpans { scope: Some(scope()), spans, ..Default::default() }];
        let resource = Some(self.resource.clone());
        let resource_spans = vec![ResourceSpans { resource, scope_spans, ..Default::default() }];
        ExportTraceServiceRequest { resource_spans }.encode_to_vec()
    }

    pub(crate) fn metrics(&self, metrics: &Metrics) -> Vec<u8> {
        let period = (nanos(self.since), nanos(millis(now())));
        let metrics = metrics.iter().map(|(it, points)| metric(it, points, period)).collect();
        let scope_metrics =
            vec![ScopeMetrics { scope: Some(scope()), metrics, ..Default::default() }];
        let resource = Some(self.resource.clone());
        let resource_metrics =
            vec![ResourceMetrics { resource, scope_metrics, ..Default::default() }];
        ExportMetricsServiceRequest { resource_metrics }.encode_to_vec()
    }
}

/// This is the only way out for a span's content.
pub(crate) fn span(span: Span, with_content: bool) -> WireSpan {
    let (name, has_failed) = (span.name(), span.has_failed());
    let content = if with_content { span.content } else { Content::default() };
    let kind =
        if span.operation == Operation::Chat { SpanKind::Client } else { SpanKind::Internal };
    let attributes = span.attributes.into_iter().chain(content.attributes);
    let failure = Status { code: StatusCode::Error.into(), message: content.error };
    WireSpan {
        trace_id: span.place.trace.to_vec(),
        span_id: span.place.span.to_vec(),
        parent_span_id: span.parent.map_or_else(Vec::new, |parent| parent.span.to_vec()),
        flags: SPAN_FLAGS,
        name,
        kind: kind.into(),
        start_time_unix_nano: nanos(span.start),
        end_time_unix_nano: nanos(span.end),
        attributes: attributes.map(|(key, value)| pair(key, value)).collect(),
        status: has_failed.then_some(failure),
        ..Default::default()
    }
}

/// Some collectors answer in JSON, which counts as taking all.
pub(crate) fn rejection(signal: Signal, response: &[u8]) -> Rejection {
    let partial = match signal {
        Signal::Traces => ExportTraceServiceResponse::decode(response)
            .map(|it| it.partial_success.map(|it| (it.rejected_spans, it.error_message))),
        Signal::Metrics => ExportMetricsServiceResponse::decode(response)
            .map(|it| it.partial_success.map(|it| (it.rejected_data_points, it.error_message))),
    };
    let (count, message) = partial.ok().flatten().unwrap_or_default();
    Rejection { count: count.try_into().unwrap_or(0), message }
}

fn metric(instrument: &Instrument, points: &Points, period: (u64, u64)) -> Metric {
    let (start_time_unix_nano, time_unix_nano) = period;
    let aggregation_temporality: i32 = AggregationTemporality::Cumulative.into();
    let histogram = |(series, point): (&Series, &Point)| HistogramDataPoint {
        attributes: attributes(series),
        start_time_unix_nano,
        time_unix_nano,
        count: point.count,
        sum: Some(point.sum),
        bucket_counts: point.buckets.clone(),
        explicit_bounds: instrument.bounds(),
        ..Default::default()
    };
    let number = |(series, point): (&Series, &Point)| NumberDataPoint {
        attributes: attributes(series),
        start_time_unix_nano,
        time_unix_nano,
        value: Some(match instrument.kind {
            Kind::Tokens => number_data_point::Value::AsInt(point.sum as i64),
            _ => number_data_point::Value::AsDouble(point.sum),
        }),
        ..Default::default()
    };
    let data = match instrument.kind {
        Kind::Histogram { .. } => {
            let data_points = points.iter().map(histogram).collect();
            metric::Data::Histogram(Histogram { data_points, aggregation_temporality })
        }
        Kind::Tokens | Kind::Amount => {
            let data_points = points.iter().map(number).collect();
            metric::Data::Sum(Sum { data_points, aggregation_temporality, is_monotonic: true })
        }
    };
    let (name, unit) = (instrument.name.to_owned(), instrument.unit.to_owned());
    Metric { name, unit, data: Some(data), ..Default::default() }
}

fn attributes(series: &Series) -> Vec<KeyValue> {
    match series {
        Series::Of(all) => {
            all.iter().map(|(key, value)| pair(key, value.as_str().into())).collect()
        }
        Series::Overflow => vec![pair("otel.metric.overflow", true.into())],
    }
}

fn scope() -> InstrumentationScope {
    InstrumentationScope { name: NAME.into(), version: VERSION.into(), ..Default::default() }
}

fn pair(key: &str, value: Value) -> KeyValue {
    KeyValue { key: key.to_owned(), value: Some(any(value)), ..Default::default() }
}

fn any(value: Value) -> AnyValue {
    use any_value::Value as Any;
    let value = match value {
        Value::Null => None,
        Value::Bool(flag) => Some(Any::BoolValue(flag)),
        Value::Number(it) => it.as_i64().map(Any::IntValue).or(it.as_f64().map(Any::DoubleValue)),
        Value::String(text) => Some(Any::StringValue(text)),
        Value::Array(items) => {
            Some(Any::ArrayValue(ArrayValue { values: items.into_iter().map(any).collect() }))
        }
        Value::Object(fields) => {
            let values = fields.into_iter().map(|(key, value)| pair(&key, value)).collect();
            Some(Any::KvlistValue(KeyValueList { values }))
        }
    };
    AnyValue { value }
}

fn nanos(millis: u64) -> u64 {
    millis.saturating_mul(1_000_000)
}
