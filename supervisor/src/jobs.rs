//! Background jobs: commands that outlive their call, their worker and even their supervisor.
//!
//! A session's first job turns its worker's pen into a [`Yard`], which later workers of the session
//! move into and which lasts until its last job has ended. The log says which jobs there are. Each
//! has its output and its terms in the session's folder, and each yard a folder in `pens`, through
//! which the next supervisor takes it over. A session's [browser](crate::browser) lives there too.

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
pub(crate) use self::job::{Job, Order, Terms};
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

    /// Returns once nothing is left of the session's jobs and browser, unless a shift has their yard.
    pub(crate) async fn end_all(&self, session: &SessionId, why: &'static str) {
        if let Some(yard) = self.lease(session).await {
            yard.end_all(why).await;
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

/// Ends the jobs that may do more than a new worker of `agent`, and a browser that does not suit it.
/// The worker is to share the yard with the rest, if there are any.
pub(crate) async fn move_in(
    agent: &Arc<Agent>,
    yard: Lease,
    options: PenOptions,
    policy: &Policy,
) -> Option<Lease> {
    // Clearing also finds out whether the keeper is still there.
    if yard.pen.clear().await.is_err() {
        yard.end_all(job::LOST).await;
    }
    let (is_other_pen, terms) = (yard.pen.options() != options, Terms::of(agent, policy));
    yard.end_jobs(NARROWED, |job| is_other_pen || !job.terms.is_within(&terms)).await;
    let browser = agent.supervisor().browsers.of(&agent.session.id);
    let keeps_browser = !is_other_pen && browser.is_some_and(|browser| browser.suits(&terms));
    if !keeps_browser {
        yard.end_browser().await;
    }
    if yard.jobs().is_empty() && !keeps_browser {
        yard.release().await;
        return None;
    }
    yard.answer_to(agent);
    Some(yard)
}

/// A subagent's jobs must neither help its check pass nor change its files under the merge. A
/// browser that nobody will come back to is gone before the answer is out.
pub(crate) async fn before_review(agent: &Agent) {
    if agent.parent.is_some() {
        let why = "killed, because its subagent has given its answer";
        agent.supervisor().jobs.end_all(&agent.session.id, why).await;
    } else if agent.session.read(|state| state.turn.started.unattended) {
        agent.supervisor().browsers.end(&agent.session.id).await;
    }
}

/// Ends the jobs that do not outlive the turn, once its last shift has closed.
pub(crate) async fn after_turn(agent: &Agent) {
    let (jobs, session) = (&agent.supervisor().jobs, &agent.session);
    if let Some(yard) = jobs.lease(&session.id).await {
        yard.end_tenants_of_a_closed_turn().await;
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
