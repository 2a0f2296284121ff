//! Subagents that work in pods of a Kubernetes cluster.
//!
//! A subagent's `choice` of a runner is a part of its role. For each of its turns a `job` makes a
//! pod, which dials the `muster` and is sent its `luggage`. The turn's shifts then each have a `pen`
//! there. A pod has the paths that the agent would have on this machine, so one site serves both.
//!
//! A pod holds nothing that the log and the last checkpoint do not, but for what git ignores. When
//! its one connection ends it is given up, and the next shift summons another.

pub(crate) mod choice;
mod job;
pub(crate) mod kubeconfig;
mod luggage;
pub(crate) mod muster;
mod pen;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use stell_proto::v1::ModelWaiting;
use stell_proto::v1::event::Data;
use stell_proto::worker::v1::outpost_client::OutpostClient;
use stell_proto::{Problem, SessionId, tunnel};
use tokio::sync::Semaphore;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tonic::transport::Channel;
use tonic::{Code, Response, Status};

pub(crate) use self::job::remove_leftovers;
use self::job::{Clusters, Job};
use self::muster::{Invitation, Invitations, Link};
pub(crate) use self::pen::RemotePen;
use crate::agent::Agent;
use crate::lock;
use crate::walls::worker::is_loss;

/// Batches of files on their way to all pods together, each of which is held in memory.
const MAX_DELIVERIES: usize = 32;

#[derive(Debug)]
pub(crate) struct Pods {
    /// Only those whose files are their agent's. Any other must never be scanned for a checkpoint.
    furnished: Mutex<BTreeMap<SessionId, Arc<Pod>>>,
    invitations: Invitations,
    clusters: Clusters,
    deliveries: Semaphore,
}

impl Default for Pods {
    fn default() -> Self {
        Self {
            furnished: Mutex::default(),
            invitations: Invitations::default(),
            clusters: Clusters::default(),
            deliveries: Semaphore::new(MAX_DELIVERIES),
        }
    }
}

impl Pods {
    /// The session's pod, unless that has been lost.
    pub(crate) fn of(&self, session: &SessionId) -> Option<Arc<Pod>> {
        let pod = lock(&self.furnished).get(session).cloned()?;
        if pod.gone.is_cancelled() {
            self.dismiss(session);
            return None;
        }
        Some(pod)
    }

    pub(crate) fn post(&self, session: &SessionId, pod: Arc<Pod>) {
        lock(&self.furnished).insert(session.clone(), pod);
    }

    /// Cuts the session's pod off, if it has one, and has its Job deleted.
    pub(crate) fn dismiss(&self, session: &SessionId) {
        if let Some(pod) = lock(&self.furnished).remove(session) {
            pod.cut_off();
            pod.job.delete();
        }
    }
}

/// Dropping it dismisses it.
#[derive(Debug)]
pub(crate) struct Pod {
    job: Job,
    client: OutpostClient<Channel>,
    /// Its connection has ended, or is to. It has no means to make another.
    gone: CancellationToken,
    /// The files of long results that it has been sent.
    results: tokio::sync::Mutex<BTreeSet<PathBuf>>,
}

impl Pod {
    /// Returns once a new pod has joined, and has the files from which the agent began.
    pub(crate) async fn summon(agent: &Agent) -> Result<Arc<Self>, Problem> {
        let runner = &agent.role.runner;
        let settings = choice::settings_of(&agent.run.setup, runner)?;
        let invitation = Invitation::new(agent.supervisor(), settings)?;
        let reason = format!("waiting for a pod of the runner {runner}");
        agent.session.append([Data::ModelWaiting(ModelWaiting { reason, delay_ms: 0 })])?;
        let (job, Link { socket, gone }) = Job::start(agent, settings, invitation).await?;
        let client = OutpostClient::new(tunnel::client(socket));
        let pod = Arc::new(Self { job, client, gone, results: tokio::sync::Mutex::default() });
        pod.send_first_files(agent).await?;
        Ok(pod)
    }

    pub(crate) fn job_name(&self) -> &str {
        &self.job.name
    }

    fn client(&self) -> OutpostClient<Channel> {
        self.client.clone()
    }

    /// Fences it out: nothing that it does from here on reaches the supervisor.
    fn cut_off(&self) {
        self.gone.cancel();
    }

    /// Waits for the answer to a call. If there is none, the pod is lost for good.
    async fn ask<T>(
        &self,
        call: impl Future<Output = Result<Response<T>, Status>>,
    ) -> Result<T, Problem> {
        match self.gone.run_until_cancelled(call).await.map(|it| it.map_err(Problem::from)) {
            Some(Ok(response)) => Ok(response.into_inner()),
            Some(Err(problem)) if !is_loss(&problem) => Err(problem),
            _ => Err(self.give_up("was lost")),
        }
    }

    /// As `ask`, for a call over which no heartbeat watches.
    async fn ask_within<T>(
        &self,
        limit: Duration,
        call: impl Future<Output = Result<Response<T>, Status>>,
    ) -> Result<T, Problem> {
        let is_late = |_| self.give_up(&format!("has not answered in {} s", limit.as_secs()));
        timeout(limit, self.ask(call)).await.map_err(is_late)?
    }

    fn give_up(&self, fate: &str) -> Problem {
        self.cut_off();
        Problem::new(Code::Unavailable, format!("the pod of the Job {} {fate}", self.job.name))
    }
}

impl Drop for Pod {
    fn drop(&mut self) {
        self.cut_off();
    }
}

impl Agent {
    /// Whether its workers run in pods. Its workspace is then not on this machine.
    pub(crate) fn is_remote(&self) -> bool {
        self.parent.is_some() && !self.role.runner.is_empty()
    }
}
