//! Changing an agent's files while it is at work, as a subagent's merge does.

use std::sync::{Arc, Weak};

use stell_proto::Problem;
use tokio::sync::{Mutex, OwnedMutexGuard, RwLock, watch};
use tonic::Code;

use super::Agent;
use crate::shift::Shift;
use crate::walls::worker::is_loss;

#[derive(Debug, Default)]
pub(super) struct Desk {
    /// Fair, and so the merge queue.
    queue: Arc<Mutex<()>>,
    shift: watch::Sender<Weak<Shift>>,
    errands: Arc<RwLock<()>>,
}

impl Agent {
    /// Waits until nothing else is changing the files, and keeps anything from beginning to.
    pub(crate) async fn take_desk(&self) -> OwnedMutexGuard<()> {
        let desk = self.desk.queue.clone().lock_owned().await;
        self.session.wait_for(|state| (!Shift::has_loose_ends(state)).then_some(())).await;
        desk
    }

    /// For a call that runs beside none which changes files.
    pub(crate) fn try_desk(&self) -> Option<OwnedMutexGuard<()>> {
        self.desk.queue.clone().try_lock_owned().ok()
    }

    /// Waits for what has been begun through `with_shift`.
    pub(crate) async fn let_errands_end(&self) {
        drop(self.desk.errands.write().await);
    }

    /// Makes this the shift that serves others.
    pub(crate) fn seat(&self, shift: Weak<Shift>) {
        self.desk.shift.send_replace(shift);
    }

    /// Has the agent's worker do something, or its successor if it is lost. The work goes on if the
    /// caller is dropped, since a scan that is cut short would spoil the worker's count.
    pub(crate) async fn with_shift<T, F>(
        &self,
        work: impl Fn(Arc<Shift>) -> F,
    ) -> Result<T, Problem>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, Problem>> + Send + 'static,
    {
        let mut shifts = self.desk.shift.subscribe();
        loop {
            let shift = shifts.borrow_and_update().upgrade();
            if let Some(shift) = shift {
                let (work, errand) =
                    (work(shift.clone()), self.desk.errands.clone().read_owned().await);
                let handled = tokio::spawn(async move { (shift.handle(work).await, errand).0 });
                match handled.await.map_err(Problem::failed)?.map_err(Problem::from) {
                    Err(problem) if is_loss(&problem) || problem.code == Code::Aborted => {}
                    done => return done,
                }
            }
            let _ = shifts.changed().await;
        }
    }
}
