//! Sending turns to the OpenTelemetry collector that their settings name, if they name one.
//!
//! A follower reads a turn's logs at its own pace, as a watcher does, and hands the spans to an
//! exporter. So nothing here is in the way of a step.

mod follower;

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use stell_proto::v1::Health;
use stell_proto::{Problem, SessionId};
use stell_telemetry::{Destination, Exporter, Report};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub(crate) use self::follower::follow;
use crate::lock;
use crate::setup::Setup;

/// How long a supervisor that is leaving waits for collectors.
const FLUSH: Duration = Duration::from_secs(2);
const PROBE: Duration = Duration::from_secs(5);
/// With more, as when each client brings a new key, those that no turn uses are closed.
const KEPT_EXPORTERS: usize = 16;

#[derive(Debug, Default)]
pub(crate) struct Telemetry {
    /// They outlive their turns, since metrics add up over all.
    exporters: Mutex<Vec<Arc<Exporter>>>,
    senders: TaskTracker,
    /// The turns that have a follower, each by its session and the `seq` of its start.
    followed: Mutex<HashSet<(SessionId, u64)>>,
    followers: TaskTracker,
    closing: CancellationToken,
}

impl Telemetry {
    /// `None` unless the settings ask for an export.
    fn exporter(&self, setup: &Setup) -> Result<Option<Arc<Exporter>>, Problem> {
        let Some(destination) = Destination::of(&setup.settings.telemetry, setup.variables())?
        else {
            return Ok(None);
        };
        let mut exporters = lock(&self.exporters);
        let known = exporters.iter().find(|it| *it.destination() == destination).cloned();
        let exporter = known.unwrap_or_else(|| {
            if exporters.len() >= KEPT_EXPORTERS {
                // The list holds one reference, and the sender another.
                let unused = exporters.extract_if(.., |it| Arc::strong_count(it) <= 2);
                unused.for_each(|exporter| exporter.close());
            }
            let exporter = Arc::new(Exporter::new(destination));
            let sender = exporter.clone();
            self.senders.spawn(async move { sender.run().await });
            exporters.push(exporter.clone());
            exporter
        });
        exporter.lend(setup.variables());
        Ok(Some(exporter))
    }

    /// Reads the logs to their ends, and sends all that waits, as far as time allows.
    pub(crate) async fn flush(&self) {
        let flush = async {
            self.closing.cancel();
            self.followers.close();
            self.followers.wait().await;
            lock(&self.exporters).iter().for_each(|exporter| exporter.close());
            self.senders.close();
            self.senders.wait().await;
        };
        if timeout(FLUSH, flush).await.is_err() {
            tracing::warn!("leaving with telemetry that no collector has taken");
        }
    }

    /// For `stell doctor`: whether the collector answers, and what has become of earlier spans.
    pub(crate) async fn examine(&self, setup: &Setup) -> Option<(Health, String)> {
        let exporter = match self.exporter(setup) {
            Ok(exporter) => exporter?,
            Err(problem) => return Some((Health::Limited, problem.to_string())),
        };
        let endpoint = exporter.endpoint();
        let silence = || format!("{endpoint} has not answered in {} s", PROBE.as_secs());
        let probed = timeout(PROBE, exporter.probe()).await.unwrap_or_else(|_| Err(silence()));
        let Report { sent, lost, trouble } = exporter.report();
        let health = if probed.is_ok() && lost == 0 { Health::Good } else { Health::Limited };
        let state = probed.err().unwrap_or_else(|| format!("{endpoint} answers"));
        let earlier = trouble.filter(|trouble| *trouble != state);
        let earlier = earlier.map(|trouble| format!("\nearlier: {trouble}")).unwrap_or_default();
        Some((health, format!("{state}; spans sent: {sent}, lost: {lost}{earlier}")))
    }
}
