//! A subagent's place among those that may work at once. One that waits for its own subagents gives
//! its place up, so that nesting cannot deadlock.

use std::sync::{Arc, Mutex};

use stell_proto::Problem;
use stell_proto::v1::ModelWaiting;
use stell_proto::v1::event::Data;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::lock;
use crate::session::Session;

#[derive(Debug)]
pub(crate) struct Slot {
    places: Arc<Semaphore>,
    held: Mutex<Option<OwnedSemaphorePermit>>,
    /// Calls of one step may want it back at the same time.
    queueing: tokio::sync::Mutex<()>,
}

impl Slot {
    pub(super) fn among(places: Arc<Semaphore>) -> Self {
        Self { places, held: Mutex::default(), queueing: tokio::sync::Mutex::default() }
    }

    /// For a top agent, which never queues.
    pub(super) fn unbounded() -> Self {
        Self::among(Arc::new(Semaphore::new(1)))
    }

    /// Waits for a place, unless it has one.
    pub(crate) async fn take(&self, session: &Session) -> Result<(), Problem> {
        let _queueing = self.queueing.lock().await;
        if lock(&self.held).is_some() {
            return Ok(());
        }
        let place = match self.places.clone().try_acquire_owned() {
            Ok(place) => place,
            Err(_) => {
                let reason = "queued behind other subagents (agents.max_parallel)".to_owned();
                session.append([Data::ModelWaiting(ModelWaiting { reason, delay_ms: 0 })])?;
                self.places.clone().acquire_owned().await.map_err(Problem::failed)?
            }
        };
        *lock(&self.held) = Some(place);
        Ok(())
    }

    pub(crate) fn release(&self) {
        *lock(&self.held) = None;
    }
}
