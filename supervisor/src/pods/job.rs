//! A pod's Job, from the wish for it to its deletion.

mod life;
mod record;

use std::sync::{Arc, Weak};
use std::time::Duration;
use std::{fmt, iter, mem};

use sha2::{Digest, Sha256};
use stell_kubernetes::{Access, Cluster, Order, Outlook, Settings, Trouble, Variables};
use stell_proto::{Address, Problem};
use tokio::sync::Mutex;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tonic::Code;

use self::life::{Life, Setbacks};
use self::record::Record;
pub(crate) use self::record::remove_leftovers;
use super::kubeconfig;
use super::muster::{Invitation, Link};
use crate::agent::Agent;

/// Between two tries to make a Job, or looks at a pod that has not joined. Each pause is twice the last.
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

/// Those in use, so that many pods share one login and a few connections.
#[derive(Default)]
pub(super) struct Clusters(Mutex<Vec<(Access, Variables, Weak<Cluster>)>>);

impl Clusters {
    async fn get(&self, access: Access, variables: &Variables) -> Result<Arc<Cluster>, Problem> {
        let mut known = self.0.lock().await;
        known.retain(|(.., cluster)| cluster.strong_count() > 0);
        let same = known.iter().find(|known| known.0 == access && known.1 == *variables);
        if let Some(cluster) = same.and_then(|(.., cluster)| cluster.upgrade()) {
            return Ok(cluster);
        }
        let cluster = Arc::new(Cluster::connect(&access, variables).await?);
        known.push((access, variables.clone(), Arc::downgrade(&cluster)));
        Ok(cluster)
    }
}

/// The variables hold keys.
impl fmt::Debug for Clusters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Clusters")
    }
}

/// Dropping it has it deleted.
#[derive(Debug)]
pub(super) struct Job {
    pub(super) name: String,
    cluster: Arc<Cluster>,
    unwanted: CancellationToken,
}

impl Job {
    /// Returns once its pod has joined. Meanwhile the user is told of whatever holds that up.
    pub(super) async fn start(
        agent: &Agent,
        settings: &Settings,
        invitation: Invitation,
    ) -> Result<(Self, Link), Problem> {
        let (job, setbacks) = Self::order(agent, settings, invitation.address.clone()).await?;
        let link = job.await_pod(agent, settings, invitation, setbacks).await?;
        Ok((job, link))
    }

    async fn order(
        agent: &Agent,
        settings: &Settings,
        address: Address,
    ) -> Result<(Self, Setbacks), Problem> {
        let (supervisor, setup) = (agent.supervisor(), &agent.run.setup);
        let access = kubeconfig::trusted_access(agent, settings)?;
        let cluster = supervisor.pods.clusters.get(access, setup.variables()).await?;
        let (session, home) = (agent.session.id.clone(), supervisor.home.path().to_owned());
        let identity = Sha256::digest(format!("{address} {}", home.display()));
        let order = Order {
            name: format!("stell-{session}-{:08x}", rand::random::<u32>()),
            settings: settings.clone(),
            supervisor: hex::encode(&identity[..6]),
            session,
            address,
            home,
            folders: vec![
                setup.user_home.clone(),
                setup.project.location.root.clone(),
                "/tmp".into(),
            ],
        };
        let record = Record::new(agent, &order.name, cluster.access());
        record.save(supervisor)?;
        let job = Self {
            name: order.name.clone(),
            cluster: cluster.clone(),
            unwanted: CancellationToken::new(),
        };

        let (supervisor, unwanted) = (supervisor.clone(), job.unwanted.clone());
        Ok((job, Life { supervisor, cluster, order, record, unwanted }.begin()))
    }

    pub(super) fn delete(&self) {
        self.unwanted.cancel();
    }

    /// What the cluster says has become of its pod.
    pub(super) async fn trouble(&self) -> Result<Option<Trouble>, Problem> {
        self.cluster.trouble(&self.name).await
    }

    async fn await_pod(
        &self,
        agent: &Agent,
        settings: &Settings,
        invitation: Invitation,
        setbacks: Setbacks,
    ) -> Result<Link, Problem> {
        let (runner, seconds) = (&agent.role.runner, settings.start_timeout_s.get());
        let mut last = None;
        let end = tokio::select! {
            biased;
            link = invitation.accepted() => return link,
            end = self.watch(agent, setbacks, &mut last) => Some(end?),
            () = sleep(Duration::from_secs(seconds.into())) => None,
        };
        let what = format!("a pod of the runner {runner}");
        Err(match end {
            Some(end) if end.outlook == Outlook::Lost => {
                Problem::new(Code::Unavailable, format!("{what} was lost as it started: {end}"))
            }
            Some(end) => Problem::failed(format!("{what} cannot start: {end}"))
                .hint(format!("check [runners.{runner}] in the settings")),
            None => {
                let why = last.map(|trouble| format!(": {trouble}")).unwrap_or_default();
                Problem::failed(format!("{what} has not started in {seconds} s{why}"))
                    .hint(format!("runners.{runner}.start_timeout_s sets how long it may take"))
            }
        })
    }

    /// Returns once the pod will never start. Until then its trouble is in `last`.
    async fn watch(
        &self,
        agent: &Agent,
        mut setbacks: Setbacks,
        last: &mut Option<Trouble>,
    ) -> Result<Trouble, Problem> {
        while let Some(setback) = setbacks.recv().await {
            note(agent, Some(setback?), last)?;
        }
        let mut pauses = pauses();
        loop {
            sleep(pauses.next().unwrap_or(LONGEST_PAUSE)).await;
            match self.trouble().await {
                // It may start all the same.
                Err(problem) => agent.session.warn(problem.message)?,
                Ok(trouble) => note(agent, trouble, last)?,
            }
            if let Some(end) = last.take_if(|it| it.outlook != Outlook::Passing) {
                return Ok(end);
            }
        }
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.delete();
    }
}

fn pauses() -> impl Iterator<Item = Duration> {
    iter::successors(Some(FIRST_PAUSE), |pause| Some(LONGEST_PAUSE.min(*pause * 2)))
}

/// Tells the user of a trouble of a new kind. The cluster's words change with each of its tries.
fn note(agent: &Agent, now: Option<Trouble>, last: &mut Option<Trouble>) -> Result<(), Problem> {
    let before = mem::replace(last, now).map(|it| it.what);
    match last.as_ref().filter(|it| Some(it.what) != before) {
        Some(trouble) => {
            let runner = &agent.role.runner;
            agent.session.warn(format!("a pod of the runner {runner} is not running: {trouble}"))
        }
        None => Ok(()),
    }
}
