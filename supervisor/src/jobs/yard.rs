//! A pen with jobs or a browser in it. It stays open while a job runs, or a shift or a browser has
//! a lease on it.

use std::collections::BTreeSet;
use std::fs;
use std::ops::Deref;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::future::join_all;
use stell_proto::Problem;
use stell_sandbox::Pen;
use tokio::sync::{OnceCell, watch};
use tokio_util::sync::CancellationToken;
use tonic::Code;

use super::{CANCELLED, Job};
use crate::agent::Agent;
use crate::lock;
use crate::supervisor::Busy;
use crate::walls::gate::Proxy;
use crate::walls::sentry::Sentry;

/// How long jobs go on after their supervisor has died.
const PATIENCE: Duration = Duration::from_secs(10 * 60);

#[derive(Debug)]
pub(crate) struct Yard {
    pub(crate) pen: Arc<Pen>,
    pub(crate) proxy: Option<Arc<Proxy>>,
    /// The session's latest, which judges the jobs' connections between turns too.
    agent: Mutex<Arc<Agent>>,
    tenants: watch::Sender<Tenants>,
    /// Set once the next supervisor would find the keeper.
    pub(super) bequeathed: OnceCell<()>,
    gone: CancellationToken,
}

#[derive(Debug)]
struct Tenants {
    jobs: Vec<Arc<Job>>,
    leases: usize,
}

impl Tenants {
    /// Nobody comes after that.
    fn have_left(&self) -> bool {
        self.jobs.is_empty() && self.leases == 0
    }
}

/// Keeps a [`Yard`] open.
#[derive(Debug)]
pub(crate) struct Lease(Arc<Yard>);

impl Yard {
    /// Takes charge of `pen`, and closes it when the last tenant has left.
    pub(crate) fn around(pen: Arc<Pen>, proxy: Option<Arc<Proxy>>, agent: &Arc<Agent>) -> Lease {
        let yard = Arc::new(Self {
            pen,
            proxy,
            agent: Mutex::new(agent.clone()),
            tenants: watch::Sender::new(Tenants { jobs: Vec::new(), leases: 1 }),
            bequeathed: OnceCell::new(),
            gone: CancellationToken::new(),
        });
        lock(&agent.supervisor().jobs.0).insert(agent.session.id.clone(), yard.clone());
        tokio::spawn(yard.clone().close_when_empty(agent.supervisor().busy()));
        Lease(yard)
    }

    async fn close_when_empty(self: Arc<Self>, _busy: Busy) {
        let _ = self.tenants.subscribe().wait_for(Tenants::have_left).await;
        self.pen.close().await;
        let agent = self.agent();
        if let Err(problem) = agent.relieve_sentry() {
            tracing::error!(session = %agent.session.id, %problem, "cannot check after the jobs");
        }
        let _ = fs::remove_dir_all(self.folder());
        lock(&agent.supervisor().jobs.0).remove(&agent.session.id);
        self.gone.cancel();
    }

    /// `None`, once the yard is gone, if it was closing.
    pub(super) async fn lease(self: Arc<Self>) -> Option<Lease> {
        let is_open = self.tenants.send_if_modified(|tenants| {
            let is_open = !tenants.have_left();
            tenants.leases += usize::from(is_open);
            is_open
        });
        if !is_open {
            self.gone.cancelled().await;
        }
        is_open.then(|| Lease(self))
    }

    pub(crate) fn agent(&self) -> Arc<Agent> {
        lock(&self.agent).clone()
    }

    pub(super) fn answer_to(&self, agent: &Arc<Agent>) {
        self.proxy.iter().for_each(|proxy| proxy.answer_to(agent));
        *lock(&self.agent) = agent.clone();
    }

    fn folder(&self) -> PathBuf {
        let agent = self.agent();
        agent.supervisor().pens().join(agent.session.id.as_str())
    }

    pub(super) async fn bequeath(&self) -> Result<(), Problem> {
        let bequeath = async || self.pen.bequeath(&self.folder(), PATIENCE).await;
        self.bequeathed.get_or_try_init(bequeath).await.copied().map_err(Problem::failed)
    }

    pub(crate) fn jobs(&self) -> Vec<Arc<Job>> {
        self.tenants.borrow().jobs.clone()
    }

    pub(super) fn admit(&self, job: Arc<Job>) {
        self.tenants.send_modify(|tenants| tenants.jobs.push(job));
    }

    pub(super) fn dismiss(&self, job: &Job) {
        self.tenants.send_modify(|tenants| tenants.jobs.retain(|it| it.name() != job.name()));
    }

    pub(crate) async fn end_jobs(&self, why: &'static str, chosen: impl Fn(&Job) -> bool) {
        let mut jobs = self.jobs();
        jobs.retain(|job| chosen(job));
        join_all(jobs.iter().map(|job| job.end(why))).await;
    }

    /// Ends the jobs and the browser.
    pub(crate) async fn end_all(&self, why: &'static str) {
        tokio::join!(self.end_jobs(why, |_| true), self.end_browser());
    }

    pub(super) async fn end_browser(&self) {
        let agent = self.agent();
        agent.supervisor().browsers.end(&agent.session.id).await;
    }

    /// A top session's jobs outlive any turn that was not cancelled, and a subagent's none. Its
    /// browser stays only for a user who may come back to the page.
    pub(super) async fn end_tenants_of_a_closed_turn(&self) {
        let session = self.agent().session.clone();
        let why = match session.read(|state| state.turn.outcome.clone()) {
            Some(Err(problem)) if problem.code == Code::Cancelled => CANCELLED,
            Some(_) if session.parent.is_some() => "killed, because its subagent's task has ended",
            Some(_) if session.read(|state| state.turn.started.unattended) => {
                return self.end_browser().await;
            }
            _ => return,
        };
        self.end_all(why).await;
    }

    /// Guards the protected paths against the jobs, for a time without a worker.
    pub(crate) fn post_sentry(&self) -> Result<(), Problem> {
        let (agent, jobs) = (self.agent(), self.jobs());
        let exposed =
            |job: &Arc<Job>| Sentry::paths(&agent.site, self.pen.tier(), &job.terms.policy);
        agent.post_sentry(&Vec::from_iter(BTreeSet::from_iter(jobs.iter().flat_map(exposed))))
    }
}

impl Lease {
    pub(crate) fn yard(&self) -> Arc<Yard> {
        self.0.clone()
    }

    /// As dropping it, but if that leaves the yard empty, returns only when it is gone.
    pub(crate) async fn release(self) {
        let yard = self.yard();
        drop(self);
        if yard.tenants.borrow().have_left() {
            yard.gone.cancelled().await;
        }
    }
}

impl Clone for Lease {
    fn clone(&self) -> Self {
        self.tenants.send_modify(|tenants| tenants.leases += 1);
        Self(self.yard())
    }
}

impl Deref for Lease {
    type Target = Yard;

    fn deref(&self) -> &Yard {
        &self.0
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.tenants.send_modify(|tenants| tenants.leases -= 1);
    }
}
