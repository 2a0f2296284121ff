//! A pod's Job, from the wish for it to its deletion.

mod record;

use std::fmt;
use std::sync::{Arc, Weak};
use std::time::Duration;

use sha2::{Digest, Sha256};
use stell_kubernetes::{Access, Cluster, Order, Outlook, Settings, Trouble, Variables};
use stell_permissions::{Place, Places};
use stell_proto::{Address, Problem};
use tokio::sync::{Mutex, oneshot};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tonic::Code;

use self::record::Record;
pub(crate) use self::record::remove_leftovers;
use super::muster::{Invitation, Link};
use crate::agent::Agent;
use crate::supervisor::Supervisor;
use crate::walls::worker::is_loss;

/// Between two looks at a pod that has not joined. Each pause is twice the last.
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
    pub(super) async fn create(
        agent: &Agent,
        settings: &Settings,
        address: Address,
    ) -> Result<Self, Problem> {
        let (supervisor, setup) = (agent.supervisor(), &agent.run.setup);
        let access = Access::of(settings, setup.variables(), &setup.directory, &setup.user_home);
        refuse_agents_files(agent, &access)?;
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
        let job = Self { name: order.name.clone(), cluster, unwanted: CancellationToken::new() };

        // A task of its own sees it through, so that no deletion can overtake the creation.
        let (supervisor, busy) = (supervisor.clone(), supervisor.busy());
        let (cluster, unwanted) = (job.cluster.clone(), job.unwanted.clone());
        let (tell, created) = oneshot::channel();
        tokio::spawn(async move {
            let made = make(&supervisor, &cluster, &record, &order).await;
            let was_refused = made.as_ref().is_err_and(|problem| !is_loss(problem));
            let _ = tell.send(made);
            unwanted.cancelled().await;
            if record.delete_job(&supervisor, &cluster).await || was_refused {
                record.remove(&supervisor);
            }
            drop(busy);
        });
        created.await.map_err(Problem::failed)??;
        Ok(job)
    }

    pub(super) fn delete(&self) {
        self.unwanted.cancel();
    }

    /// What the cluster says has become of its pod.
    pub(super) async fn trouble(&self) -> Result<Option<Trouble>, Problem> {
        self.cluster.trouble(&self.name).await
    }

    /// Meanwhile the user is told of whatever holds the pod up.
    pub(super) async fn await_pod(
        &self,
        agent: &Agent,
        settings: &Settings,
        invitation: Invitation,
    ) -> Result<Link, Problem> {
        let (runner, seconds) = (&agent.role.runner, settings.start_timeout_s.get());
        let mut last = None;
        let end = tokio::select! {
            biased;
            link = invitation.accepted() => return link,
            end = self.watch(agent, &mut last) => Some(end?),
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
    async fn watch(&self, agent: &Agent, last: &mut Option<Trouble>) -> Result<Trouble, Problem> {
        let (runner, mut pause) = (&agent.role.runner, FIRST_PAUSE);
        loop {
            sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
            match self.trouble().await {
                // It may start all the same.
                Err(problem) => agent.session.warn(problem.message)?,
                Ok(None) => *last = None,
                Ok(Some(trouble)) => {
                    // The cluster's words change with each of its tries.
                    if last.as_ref().is_none_or(|last| last.what != trouble.what) {
                        let warning =
                            format!("a pod of the runner {runner} is not running: {trouble}");
                        agent.session.warn(warning)?;
                    }
                    match trouble.outlook {
                        Outlook::Passing => *last = Some(trouble),
                        Outlook::Lost | Outlook::Lasting => return Ok(trouble),
                    }
                }
            }
        }
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.delete();
    }
}

async fn make(
    supervisor: &Supervisor,
    cluster: &Cluster,
    record: &Record,
    order: &Order,
) -> Result<(), Problem> {
    record.save(supervisor)?;
    cluster.create(order).await
}

/// A kubeconfig can name a program, which runs unconfined, and a server, which is sent a credential.
fn refuse_agents_files(agent: &Agent, access: &Access) -> Result<(), Problem> {
    let (top, project) = (agent.lineage().last().unwrap_or(agent), &agent.run.setup.project);
    for given in &access.kubeconfigs {
        let real = given.canonicalize().unwrap_or_else(|_| given.clone());
        let is_in_reach = [given, &real].into_iter().any(|file| match top.site.place(file) {
            Place::Hidden => false,
            Place::Outside => file.starts_with(&project.location.root),
            _ => true,
        });
        if is_in_reach {
            let file = given.display();
            return Err(Problem::invalid(format!("agents can change the kubeconfig {file}"))
                .hint("move it to ~/.kube, which they can neither read nor write"));
        }
    }
    Ok(())
}
