//! Background jobs: commands that outlive their call, their worker and even their supervisor.
//!
//! A session's first job turns its worker's pen into a [`Yard`], which later workers of the session
//! move into and which lasts until its last job has ended. The log says which jobs there are. Each
//! has its output and its terms in the session's folder, and each yard a folder in `pens`, through
//! which the next supervisor takes it over.

mod inherit;
pub(crate) mod input;
mod job;
mod ledger;
pub(crate) mod output;
mod yard;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use stell_proto::{Problem, SessionId};
use stell_sandbox::{PenOptions, Policy};
use tonic::Code;

pub(crate) use self::inherit::inherit_all;
pub(crate) use self::job::{Job, Order};
pub(crate) use self::ledger::{Entry, Ledger};
pub(crate) use self::yard::{Lease, Yard};
use crate::agent::Agent;
use crate::lock;
use crate::session::Session;
use crate::supervisor::Supervisor;
use crate::words::{shorten, some_of};

pub(crate) const CANCELLED: &str = "killed, because the turn was cancelled";
const NARROWED: &str = "killed, because the sandbox has changed since it started";

/// The yards of all sessions.
#[derive(Debug, Default)]
pub(crate) struct Jobs(Mutex<BTreeMap<SessionId, Arc<Yard>>>);

impl Jobs {
    pub(crate) fn is_empty(&self) -> bool {
        lock(&self.0).is_empty()
    }

    pub(crate) fn has(&self, session: &SessionId) -> bool {
        lock(&self.0).contains_key(session)
    }

    pub(crate) fn running(&self) -> Vec<Arc<Job>> {
        lock(&self.0).values().flat_map(|yard| yard.jobs()).collect()
    }

    /// The job of this name, or why it is not running.
    pub(crate) fn find(&self, session: &Session, name: &str) -> Result<Arc<Job>, Problem> {
        let entry = entry(session, name)?;
        let mut running = self.running().into_iter();
        running.find(|job| job.session == session.id && job.name() == name).ok_or_else(|| {
            let end = entry.end.as_deref().unwrap_or("it was lost");
            Problem::new(Code::FailedPrecondition, format!("job {name} is not running: {end}"))
        })
    }

    /// Returns once nothing is left of the session's jobs, unless a shift still has their yard.
    pub(crate) async fn end_all(&self, session: &SessionId, why: &'static str) {
        if let Some(yard) = self.lease(session).await {
            yard.end_jobs(why, |_| true).await;
            yard.release().await;
        }
    }

    /// Keeps the session's yard open. With `None`, nothing is left of any earlier one.
    pub(crate) async fn lease(&self, session: &SessionId) -> Option<Lease> {
        let yard = lock(&self.0).get(session).cloned()?;
        yard.lease().await
    }
}

pub(crate) fn entry(session: &Session, name: &str) -> Result<Entry, Problem> {
    session.read(|state| {
        state.jobs.entry(name).cloned().ok_or_else(|| {
            let unknown = format!("there is no job {:?}", shorten(name, 40));
            Problem::new(Code::NotFound, unknown).hint(match state.jobs.entries() {
                [] => "this session has started none".to_owned(),
                all => {
                    let describe =
                        |it: &Entry| format!("{} ({})", it.name, shorten(&it.command, 40));
                    format!("the jobs are {}", some_of(all.iter().rev().map(describe), 10))
                }
            })
        })
    })
}

/// For a session that has no yard, whatever its log says.
pub(crate) fn log_all_lost(agent: &Agent) -> Result<(), Problem> {
    job::log_lost(agent.supervisor(), &agent.session, &[])
}

/// Ends the jobs that may do more than a new worker of `agent`, which is to share the yard with the
/// rest, if there are any.
pub(crate) async fn move_in(
    agent: &Arc<Agent>,
    yard: Lease,
    options: PenOptions,
    policy: &Policy,
) -> Option<Lease> {
    // Clearing also finds out whether the keeper is still there.
    if yard.pen.clear().await.is_err() {
        yard.end_jobs(job::LOST, |_| true).await;
    }
    let (is_other_pen, terms) = (yard.pen.options() != options, job::Terms::of(agent, policy));
    yard.end_jobs(NARROWED, |job| is_other_pen || !job.terms.is_within(&terms)).await;
    if yard.jobs().is_empty() {
        yard.release().await;
        return None;
    }
    yard.answer_to(agent);
    Some(yard)
}

/// A subagent's jobs must neither help its check pass nor change its files under the merge.
pub(crate) async fn before_review(agent: &Agent) {
    if agent.parent.is_some()
        && let Some(yard) = agent.supervisor().jobs.lease(&agent.session.id).await
    {
        yard.end_jobs("killed, because its subagent has given its answer", |_| true).await;
        yard.release().await;
    }
}

/// Ends the jobs that do not outlive the turn, once its last shift has closed.
pub(crate) async fn after_turn(agent: &Agent) {
    let (jobs, session) = (&agent.supervisor().jobs, &agent.session);
    if let Some(yard) = jobs.lease(&session.id).await {
        yard.end_jobs_of_a_closed_turn().await;
        yard.release().await;
    }
    if !jobs.has(&session.id) {
        let _ = std::fs::remove_dir(&agent.site.temp);
    }
}

impl Supervisor {
    fn pens(&self) -> PathBuf {
        self.home.pens_folder()
    }

    fn job_files(&self, session: &SessionId) -> PathBuf {
        self.store.folder(session).join("jobs")
    }

    fn spool(&self, session: &SessionId, job: &str) -> PathBuf {
        self.job_files(session).join(format!("{job}.spool"))
    }
}
