//! Keeping spans and metrics until a collector has them. Whoever records never waits for one.

use std::sync::Mutex;
use std::time::Duration;
use std::{fmt, mem};

use backon::{BackoffBuilder, ExponentialBuilder};
use tokio::sync::Notify;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::collector::{Collector, Fault, Remedy};
use crate::metrics::Metrics;
use crate::queue::Queue;
use crate::wire::{self, Envelope, Rejection, Signal};
use crate::{Destination, Environment, Span, lock};

/// The least time from one export to the next.
const TRACES_PACE: Duration = Duration::from_secs(5);
const METRICS_PACE: Duration = Duration::from_secs(30);
const BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_secs(1))
    .with_max_delay(Duration::from_secs(30))
    .with_max_times(12)
    .with_jitter();
/// The longest delay that a collector may ask for.
const PATIENCE: Duration = Duration::from_secs(300);
const MAX_QUOTED_CHARS: usize = 200;

/// All that goes to one destination. With nothing to send, it sleeps until something is recorded.
pub struct Exporter {
    collector: Collector,
    envelope: Envelope,
    outbox: Mutex<Outbox>,
    new_spans: Notify,
    new_metrics: Notify,
    closing: CancellationToken,
}

#[derive(Default)]
struct Outbox {
    queue: Queue,
    /// The queue has dropped spans since a batch was last taken.
    is_overflowing: bool,
    metrics: Metrics,
    have_metrics_changed: bool,
    report: Report,
}

/// How an exporter has fared.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// Counts of spans.
    pub sent: u64,
    pub lost: u64,
    /// What last went wrong, even if all has been well since.
    pub trouble: Option<String>,
}

/// One request.
struct Parcel {
    message: Vec<u8>,
    spans: u64,
}

impl Exporter {
    /// It sends nothing unless it is [`run`](Self::run).
    pub fn new(destination: Destination) -> Self {
        Self {
            envelope: Envelope::new(&destination.settings.resource),
            collector: Collector::new(destination),
            outbox: Mutex::default(),
            new_spans: Notify::new(),
            new_metrics: Notify::new(),
            closing: CancellationToken::new(),
        }
    }

    pub fn destination(&self) -> &Destination {
        &self.collector.destination
    }

    pub fn endpoint(&self) -> &str {
        &self.destination().endpoint
    }

    /// Gives it the variables with which `headers_command` runs from now on.
    pub fn lend(&self, environment: &Environment) {
        lock(&self.collector.environment).clone_from(environment);
    }

    pub fn record(&self, span: Span) {
        let (settings, mut outbox) = (&self.destination().settings, lock(&self.outbox));
        if settings.metrics {
            outbox.metrics.record(&span);
            outbox.have_metrics_changed = true;
            self.new_metrics.notify_one();
        }
        if settings.traces {
            let dropped = outbox.queue.push(wire::span(span, settings.content));
            outbox.report.lost += dropped;
            if dropped > 0 && !mem::replace(&mut outbox.is_overflowing, true) {
                tracing::warn!(
                    endpoint = self.endpoint(),
                    "too many spans wait; the oldest are lost"
                );
            }
            self.new_spans.notify_one();
        }
    }

    pub fn report(&self) -> Report {
        lock(&self.outbox).report.clone()
    }

    /// Sends requests with nothing in them, to see whether the collector would take real ones.
    pub async fn probe(&self) -> Result<(), String> {
        let settings = &self.destination().settings;
        let requests = [
            settings.traces.then(|| (Signal::Traces, self.envelope.traces(Vec::new()))),
            settings.metrics.then(|| (Signal::Metrics, self.envelope.metrics(&Metrics::default()))),
        ];
        for (signal, message) in requests.into_iter().flatten() {
            let posted = self.collector.post(signal, &message).await;
            posted.map_err(|fault| self.explain(signal, &fault))?;
        }
        Ok(())
    }

    /// Sends what is recorded. After [`close`](Self::close), it tries the rest once and returns.
    pub async fn run(&self) {
        tokio::join!(
            self.keep_sending(Signal::Traces, &self.new_spans, TRACES_PACE),
            self.keep_sending(Signal::Metrics, &self.new_metrics, METRICS_PACE),
        );
    }

    pub fn close(&self) {
        self.closing.cancel();
    }

    async fn keep_sending(&self, signal: Signal, news: &Notify, pace: Duration) {
        let mut last_trouble = None;
        loop {
            let is_last = self.closing.run_until_cancelled(news.notified()).await.is_none();
            while let Some(parcel) = self.take(signal) {
                let lost = self.deliver(signal, &parcel, &mut last_trouble).await;
                self.count(parcel.spans, lost);
                // One export holds them all, and what has changed meanwhile must keep the pace.
                if signal == Signal::Metrics {
                    break;
                }
            }
            if is_last {
                return;
            }
            self.closing.run_until_cancelled(sleep(pace)).await;
        }
    }

    fn take(&self, signal: Signal) -> Option<Parcel> {
        let mut outbox = lock(&self.outbox);
        match signal {
            Signal::Traces => {
                outbox.is_overflowing = false;
                let batch = outbox.queue.batch();
                let spans = batch.len() as u64;
                (spans > 0).then(|| Parcel { message: self.envelope.traces(batch), spans })
            }
            Signal::Metrics => mem::take(&mut outbox.have_metrics_changed)
                .then(|| Parcel { message: self.envelope.metrics(&outbox.metrics), spans: 0 }),
        }
    }

    /// Returns how many of its spans are lost.
    async fn deliver(&self, signal: Signal, parcel: &Parcel, last: &mut Option<String>) -> u64 {
        let mut delays = BACKOFF.build();
        loop {
            let is_last = self.closing.is_cancelled();
            let fault = match self.collector.post(signal, &parcel.message).await {
                Ok(rejection) => {
                    self.note(last, self.complaint(&rejection));
                    return rejection.count.min(parcel.spans);
                }
                Err(fault) => fault,
            };
            self.note(last, Some(self.explain(signal, &fault)));
            let delay = match (fault.remedy, delays.next()) {
                (Remedy::Retry(asked), Some(own)) if !is_last => own.max(asked.min(PATIENCE)),
                _ => return parcel.spans,
            };
            self.closing.run_until_cancelled(sleep(delay)).await;
        }
    }

    fn count(&self, spans: u64, lost: u64) {
        let mut outbox = lock(&self.outbox);
        outbox.report.sent += spans - lost;
        outbox.report.lost += lost;
    }

    /// Trouble that goes on is logged once.
    fn note(&self, last: &mut Option<String>, trouble: Option<String>) {
        if let Some(new) = trouble.as_ref().filter(|_| trouble != *last) {
            tracing::warn!("{new}");
            lock(&self.outbox).report.trouble = Some(new.clone());
        }
        *last = trouble;
    }

    fn explain(&self, signal: Signal, fault: &Fault) -> String {
        let what = match signal {
            Signal::Traces => "traces",
            Signal::Metrics => "metrics",
        };
        format!("cannot send {what} to {}: {}", self.endpoint(), fault.cause)
    }

    fn complaint(&self, rejection: &Rejection) -> Option<String> {
        let words: String = rejection.message.chars().take(MAX_QUOTED_CHARS).collect();
        (*rejection != Rejection::default()).then(|| {
            format!("{} rejected {} of an export: {words:?}", self.endpoint(), rejection.count)
        })
    }
}

impl fmt::Debug for Exporter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Exporter").field("destination", self.destination()).finish_non_exhaustive()
    }
}
