//! Taking over the jobs that a killed supervisor has left behind.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use stell_proto::Problem;
use stell_sandbox::Pen;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::job::{Terms, log_lost};
use super::{Job, Yard};
use crate::agent::Agent;
use crate::run::Run;
use crate::session::Session;
use crate::supervisor::Supervisor;
use crate::turns;
use crate::walls::gate;

/// No request is served meanwhile, so a keeper that hangs is given up on.
const CLAIM_TIME: Duration = Duration::from_secs(5);

/// Must be over before a turn starts, or its worker would not share the pen of its jobs.
pub(crate) async fn inherit_all(supervisor: &Arc<Supervisor>) {
    let folders = fs::read_dir(supervisor.pens()).into_iter().flatten().flatten();
    join_all(folders.map(|folder| inherit(supervisor, folder.path()))).await;
}

async fn inherit(supervisor: &Arc<Supervisor>, folder: PathBuf) {
    let estate = timeout(CLAIM_TIME, Pen::inherit(&folder)).await.ok().and_then(Result::ok);
    let (pen, processes) = estate.unzip();
    let taken = match (agent_of(supervisor, &folder), &pen) {
        (Ok(agent), Some(pen)) => take_over(&agent, pen, processes.unwrap_or_default()).await,
        (Ok(agent), None) => {
            let _ = fs::remove_dir_all(&folder);
            log_lost(supervisor, &agent.session, &[]).and(agent.relieve_sentry().map(drop))
        }
        (Err(problem), _) => {
            join_all(pen.iter().map(|pen| pen.close())).await;
            let _ = fs::remove_dir_all(&folder);
            Err(problem)
        }
    };
    if let Err(problem) = taken {
        tracing::warn!(folder = %folder.display(), %problem, "cannot take over jobs");
    }
}

async fn take_over(
    agent: &Arc<Agent>,
    pen: &Arc<Pen>,
    processes: Vec<stell_sandbox::Job>,
) -> Result<(), Problem> {
    let proxy = gate::open(pen, &agent.run.setup, Arc::downgrade(agent));
    let yard = Yard::around(pen.clone(), proxy.as_ref().ok().cloned().flatten(), agent);
    proxy?;
    let _ = yard.bequeathed.set(());
    let mut jobs = Vec::new();
    for process in processes {
        let entry = agent.session.read(|state| state.jobs.entry(process.name()).cloned());
        match entry.filter(|entry| entry.end.is_none()).zip(terms_of(agent, process.name())) {
            Some((entry, terms)) => {
                pen.forward_grants(&terms.policy).await;
                jobs.push(Job::admit(&yard, process, entry.command, terms));
            }
            None => {
                process.kill();
                process.wait().await;
            }
        }
    }
    jobs.iter().for_each(|job| drop(tokio::spawn(job.clone().attend(yard.yard()))));
    log_lost(agent.supervisor(), &agent.session, &jobs)?;
    yard.end_tenants_of_a_closed_turn().await;
    agent.relieve_sentry()?;
    yard.post_sentry()?;
    yard.release().await;
    Ok(())
}

fn terms_of(agent: &Agent, job: &str) -> Option<Terms> {
    serde_json::from_slice(&fs::read(Terms::file(agent, job)).ok()?).ok()
}

/// An agent with the settings of the last turn, which runs nothing but can judge and guard.
fn agent_of(supervisor: &Arc<Supervisor>, folder: &Path) -> Result<Arc<Agent>, Problem> {
    fn descend(supervisor: &Arc<Supervisor>, to: &Arc<Session>) -> Result<Arc<Agent>, Problem> {
        if let Some(parent) = &to.parent {
            return descend(supervisor, parent)?.below(to);
        }
        let (setup, _) = turns::stored_setup(supervisor, to, None)?;
        Agent::top(Run::new(supervisor, to, setup), to, CancellationToken::new())
    }
    let id = folder.file_name().unwrap_or_default().to_string_lossy();
    descend(supervisor, &supervisor.sessions.find(&id)?)
}
