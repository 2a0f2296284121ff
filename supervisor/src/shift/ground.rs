//! Finding a new shift its pen: the one that its jobs are in, a new one, or one in a pod.

use std::sync::Arc;

use futures::FutureExt;
use stell_proto::Problem;
use stell_sandbox::{Pen, Policy, Tier};

use super::{Duty, Shift};
use crate::agent::Agent;
use crate::jobs;
use crate::pods::{Pod, RemotePen};
use crate::setup::Variables;
use crate::walls::gate::{self, Proxy};
use crate::walls::pen;
use crate::walls::runner::Runner;
use crate::walls::site::Site;
use crate::worktrees::worktree::remote;

#[derive(Debug)]
pub(super) enum Ground {
    Here(Arc<Pen>, Option<Arc<Proxy>>),
    Away(RemotePen),
}

impl Ground {
    pub(super) fn runner(&self) -> &dyn Runner {
        match self {
            Self::Here(pen, _) => &**pen,
            Self::Away(pen) => pen,
        }
    }

    pub(super) fn tier(&self) -> Tier {
        self.runner().tier()
    }

    pub(super) fn pod(&self) -> Option<&Pod> {
        match self {
            Self::Here(..) => None,
            Self::Away(pen) => Some(&pen.pod),
        }
    }

    /// The environment of commands under `policy`.
    pub(super) fn environment(&self, policy: &Policy, site: &Site) -> Variables {
        match self {
            Self::Here(pen, _) => pen::variables(pen, policy, site),
            Self::Away(pen) => pen.environment(policy, site),
        }
    }
}

impl Shift {
    /// Its pen, and its worker's policy. `None` in a pod.
    pub(crate) fn walls(&self) -> Option<(&Pen, &Policy)> {
        match &self.pen {
            Ground::Here(pen, _) => Some((pen.as_ref(), &self.policy)),
            Ground::Away(_) => None,
        }
    }

    pub(crate) fn proxy(&self) -> Option<&Proxy> {
        match &self.pen {
            Ground::Here(_, proxy) => proxy.as_deref(),
            Ground::Away(_) => None,
        }
    }

    pub(super) async fn try_start(agent: &Arc<Agent>, duty: Duty) -> Result<Arc<Self>, Problem> {
        match agent.is_remote() {
            // Boxed, so that no other agent's future has to have room for it.
            true => Self::start_remote(agent, duty).boxed().await,
            false => Self::start_here(agent, duty).await,
        }
    }

    async fn start_here(agent: &Arc<Agent>, duty: Duty) -> Result<Arc<Self>, Problem> {
        let (site, level) = (&agent.site, duty.level(agent));
        let lease = match (duty, agent.supervisor().jobs.lease(&agent.session.id).await) {
            (Duty::Turn, Some(yard)) => {
                let (options, policy) = (pen::options(site, level), duty.policy(site, level));
                if let Some(yard) = jobs::move_in(agent, yard, options, &policy).await {
                    tell_of_gaps(agent, duty, &yard.pen, &policy)?;
                    let ground = Ground::Here(yard.pen.clone(), yard.proxy.clone());
                    return Self::launch(agent, duty, ground, policy, Some(yard)).await;
                }
                None
            }
            (Duty::Turn, None) => jobs::log_all_lost(agent).map(|()| None)?,
            (_, Some(yard)) => agent.relieve_sentry().map(|_| Some(yard))?,
            (_, None) => None,
        };
        // The policy is worked out while the keeper starts.
        let opening = pen::open(&agent.supervisor().executable, site, level);
        let (pen, policy) = tokio::join!(opening, async { duty.policy(site, level) });
        let pen = pen?;
        let proxy = gate::open(&pen, &site.setup, Arc::downgrade(agent))?;
        tell_of_gaps(agent, duty, &pen, &policy)?;
        Self::launch(agent, duty, Ground::Here(Arc::new(pen), proxy), policy, lease).await
    }

    /// A turn is always in a pod. An errand, which runs no command, does without if there is none.
    async fn start_remote(agent: &Arc<Agent>, duty: Duty) -> Result<Arc<Self>, Problem> {
        let (pods, id) = (&agent.supervisor().pods, &agent.session.id);
        let pod = match (pods.of(id), duty) {
            (Some(pod), _) => pod,
            (None, Duty::Errand) => return Self::start_in_copy(agent).await,
            (None, Duty::Aside) => {
                return Err(Problem::failed(format!(
                    "session {id} works in pods, and has none now"
                )));
            }
            (None, Duty::Turn) => {
                remote::discard_copy(agent)?;
                let pod = Pod::summon(agent).await?;
                let shift = Self::start_in(pod.clone(), agent, Duty::Errand).await?;
                let furnished = shift.worker.attend(remote::furnish(&shift)).await;
                shift.close().await.and(furnished)?;
                pods.post(id, pod.clone());
                pod
            }
        };
        Self::start_in(pod, agent, duty).await
    }

    async fn start_in(pod: Arc<Pod>, agent: &Arc<Agent>, duty: Duty) -> Result<Arc<Self>, Problem> {
        let level = duty.level(agent);
        let ground = Ground::Away(RemotePen::open(pod, agent, level).await?);
        // The pod looks for its own secrets.
        Self::launch(agent, duty, ground, agent.site.policy_hiding(level, Vec::new()), None).await
    }

    async fn start_in_copy(agent: &Arc<Agent>) -> Result<Arc<Self>, Problem> {
        if remote::has_copy(agent) {
            return Self::start_here(agent, Duty::Errand).await;
        }
        remote::make_room_for_copy(agent)?;
        let shift = Self::start_here(agent, Duty::Errand).await?;
        let copied = shift.worker.attend(remote::make_copy(&shift)).await;
        if copied.is_err() {
            shift.close().await?;
            remote::discard_copy(agent)?;
        }
        copied.map(|()| shift)
    }
}

/// The top agent answers for the tier. Each agent's search can fall short by itself.
fn tell_of_gaps(agent: &Agent, duty: Duty, pen: &Pen, policy: &Policy) -> Result<(), Problem> {
    let gaps = match (&agent.parent, duty) {
        (None, Duty::Turn) => pen::gaps(pen, policy, &agent.site)?,
        // One of them is too wide to start at all.
        (None, _) => return pen::gaps(pen, policy, &agent.site).map(drop),
        (Some(_), Duty::Turn) => agent.site.unsearched(policy.level),
        (Some(_), _) => return Ok(()),
    };
    gaps.into_iter().try_for_each(|gap| agent.session.warn(gap))
}
