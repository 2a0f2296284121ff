//! Making a Job and deleting it, in a task of its own, so that no deletion can overtake the making.

use std::sync::Arc;

use stell_kubernetes::{Cluster, Order, Trouble};
use stell_proto::Problem;
use tokio::sync::mpsc;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::pauses;
use super::record::Record;
use crate::supervisor::Supervisor;
use crate::walls::worker::is_loss;

/// What has held up each try to make the Job, or has put an end to them. It ends once the Job is
/// made. Dropping it stops the tries.
pub(super) type Setbacks = mpsc::UnboundedReceiver<Result<Trouble, Problem>>;

pub(super) struct Life {
    pub(super) supervisor: Arc<Supervisor>,
    pub(super) cluster: Arc<Cluster>,
    pub(super) order: Order,
    /// Saved already.
    pub(super) record: Record,
    pub(super) unwanted: CancellationToken,
}

impl Life {
    pub(super) fn begin(self) -> Setbacks {
        let ((tell, setbacks), busy) = (mpsc::unbounded_channel(), self.supervisor.busy());
        tokio::spawn(async move {
            let was_refused = self.make(tell).await;
            self.unwanted.cancelled().await;
            let deleted = self.record.delete_job(&self.supervisor, &self.cluster).await;
            // A cluster that refuses both would refuse the next supervisor too.
            if deleted.err().is_none_or(|problem| was_refused && !is_loss(&problem)) {
                self.record.remove(&self.supervisor);
            }
            drop(busy);
        });
        setbacks
    }

    /// Says whether the cluster has refused.
    async fn make(&self, tell: mpsc::UnboundedSender<Result<Trouble, Problem>>) -> bool {
        for pause in pauses() {
            let Some(setback) = self.cluster.create(&self.order).await.transpose() else { break };
            let is_refusal = setback.is_err();
            let _ = tell.send(setback);
            if is_refusal {
                return true;
            }
            tokio::select! {
                () = sleep(pause) => {}
                () = tell.closed() => break,
            }
        }
        false
    }
}
