//! A file for each Job that may exist, written before the Job is made. By these alone the next
//! supervisor knows whether it has anything to remove from a cluster, and from which.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use stell_kubernetes::{Access, Cluster};
use stell_proto::Problem;
use stell_proto::versioned::Format;
use tokio::task::block_in_place;
use tokio::time::sleep;

use crate::agent::Agent;
use crate::supervisor::Supervisor;
use crate::turns::stored_setup;
use crate::walls::worker::is_loss;

const FORMAT: Format = Format::new(1);
/// Between tries to delete a Job from a cluster that does not answer.
const PAUSES: [u64; 3] = [1, 4, 16];
/// A cluster that has been out of reach for so long is taken to be gone.
const GIVE_UP_AFTER: Duration = Duration::from_secs(7 * 24 * 60 * 60);

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Record {
    job: String,
    /// The top session, whose stored environment serves the kubeconfig's login program.
    session: String,
    access: Access,
}

impl Record {
    pub(super) fn new(agent: &Agent, job: &str, access: &Access) -> Self {
        let session = agent.session.top().id.to_string();
        Self { job: job.to_owned(), session, access: access.clone() }
    }

    fn file(&self, supervisor: &Supervisor) -> PathBuf {
        folder(supervisor).join(format!("{}.json", self.job))
    }

    pub(super) fn save(&self, supervisor: &Supervisor) -> Result<(), Problem> {
        let json = serde_json::to_vec(&FORMAT.stamp(self)).map_err(Problem::failed)?;
        Ok(block_in_place(|| stell_store::replace_file(&self.file(supervisor), &json))?)
    }

    pub(super) fn remove(&self, supervisor: &Supervisor) {
        let _ = fs::remove_file(self.file(supervisor));
    }

    pub(super) async fn delete_job(
        &self,
        supervisor: &Supervisor,
        cluster: &Cluster,
    ) -> Result<(), Problem> {
        let mut pauses = PAUSES.into_iter();
        loop {
            let Err(problem) = cluster.delete(&self.job).await else { return Ok(()) };
            match pauses.next().filter(|_| is_loss(&problem) && !supervisor.stopping.is_cancelled())
            {
                Some(seconds) => {
                    let pause = sleep(Duration::from_secs(seconds));
                    supervisor.stopping.run_until_cancelled(pause).await;
                }
                None => {
                    tracing::warn!(job = %self.job, %problem, "a Job is left to the next supervisor");
                    return Err(problem);
                }
            }
        }
    }

    /// Its pod has no credential that this supervisor knows, so there is nothing to adopt.
    async fn clear_away(self, supervisor: Arc<Supervisor>) {
        let _busy = supervisor.busy();
        let top = supervisor.sessions.find(&self.session);
        let variables = top
            .and_then(|top| stored_setup(&supervisor, &top, None))
            .map(|(setup, _)| setup.variables().clone())
            .unwrap_or_default();
        let is_gone = match supervisor.pods.clusters.get(self.access.clone(), &variables).await {
            Ok(cluster) => self.delete_job(&supervisor, &cluster).await.is_ok(),
            Err(problem) => {
                tracing::warn!(job = %self.job, %problem, "cannot remove a Job that was left");
                false
            }
        };
        let written = self.file(&supervisor).metadata().and_then(|file| file.modified());
        let age = written.ok().and_then(|time| time.elapsed().ok()).unwrap_or_default();
        if is_gone || age > GIVE_UP_AFTER {
            self.remove(&supervisor);
        }
    }
}

fn folder(supervisor: &Supervisor) -> PathBuf {
    supervisor.home.path().join("pods")
}

/// Must come before any turn starts, whose Jobs it would take for leftovers. It waits for nothing.
pub(crate) fn remove_leftovers(supervisor: &Arc<Supervisor>) {
    let files = fs::read_dir(folder(supervisor)).into_iter().flatten().flatten();
    for file in files.map(|it| it.path()).filter(|it| it.extension() == Some("json".as_ref())) {
        match FORMAT.read::<Record>(&file) {
            Ok(Some(record)) => drop(tokio::spawn(record.clear_away(supervisor.clone()))),
            Ok(None) => {}
            Err(problem) => tracing::warn!(%problem, "a Job's record is passed over"),
        }
    }
}
