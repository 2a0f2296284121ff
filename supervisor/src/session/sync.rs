//! Syncing a log whose last events were written without waiting for the disk.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use stell_store::Log;
use tokio::task::spawn_blocking;
use tokio::time::sleep;

const DELAY: Duration = Duration::from_millis(50);

#[derive(Debug, Default)]
pub(super) struct LateSync {
    is_due: Arc<AtomicBool>,
}

impl LateSync {
    /// All that is written meanwhile shares the one sync.
    pub(super) fn arrange(&self, log: &Log) {
        if self.is_due.swap(true, SeqCst) {
            return;
        }
        let (is_due, log) = (self.is_due.clone(), log.reader());
        tokio::spawn(async move {
            sleep(DELAY).await;
            is_due.store(false, SeqCst);
            // The session may have been deleted. A failing disk stops the turn at its next append.
            spawn_blocking(move || {
                log.sync().inspect_err(|error| tracing::debug!(%error, "no late sync"))
            });
        });
    }
}
