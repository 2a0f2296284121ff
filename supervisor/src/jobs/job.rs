//! One job, from its start to the `job.ended` in its session's log.

use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use futures::future::OptionFuture;
use serde::{Deserialize, Serialize};
use stell_proto::v1::event::Data;
use stell_proto::v1::{JobEnded, JobStarted};
use stell_proto::{Problem, SessionId};
use stell_sandbox::{Input, JobLaunch, Pen, Policy, Spool};
use tokio::sync::oneshot;
use tokio::task::block_in_place;
use tokio_util::sync::CancellationToken;

use super::Yard;
use crate::agent::Agent;
use crate::session::Session;
use crate::supervisor::Supervisor;
use crate::walls::pen;

const MAX_IN_SESSION: usize = 8;
const MAX_IN_ALL: usize = 64;
/// How many of a session's ended jobs keep their output.
const MAX_KEPT: usize = 16;
pub(super) const LOST: &str = "lost, because its keeper was killed or the machine restarted";

const VARIABLES: [(&str, &str); 2] = [
    // Python holds back what it prints to a pipe, such as the line that says it is ready.
    ("PYTHONUNBUFFERED", "1"),
    // With history expansion, bash would run other words than those that were judged.
    ("histchars", ""),
];

/// A job that an agent wants.
#[derive(Debug)]
pub(crate) struct Order {
    pub(crate) call_id: String,
    pub(crate) command: String,
    pub(crate) input: Input,
    pub(crate) port: Option<u16>,
}

#[derive(Debug)]
pub(crate) struct Job {
    pub(crate) session: SessionId,
    pub(crate) command: String,
    pub(crate) process: stell_sandbox::Job,
    pub(super) terms: Terms,
    pen: Arc<Pen>,
    /// Why it was killed.
    doom: OnceLock<&'static str>,
    over: CancellationToken,
}

/// What a job or a browser was given at its start, which cannot be taken back while it runs.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Terms {
    pub(crate) policy: Policy,
    variables: Vec<String>,
    hosts: Vec<String>,
}

impl Terms {
    pub(crate) fn of(agent: &Agent, policy: &Policy) -> Self {
        let sandbox = &agent.run.setup.settings.sandbox;
        let (variables, hosts) = (sandbox.allow_env.clone(), sandbox.allow_hosts.clone());
        Self { policy: policy.clone(), variables, hosts }
    }

    pub(crate) fn is_within(&self, other: &Self) -> bool {
        self.policy.is_within(&other.policy)
            && self.variables.iter().all(|name| other.variables.contains(name))
            && self.hosts.iter().all(|host| other.hosts.contains(host))
    }

    pub(super) fn file(agent: &Agent, job: &str) -> PathBuf {
        agent.supervisor().job_files(&agent.session.id).join(format!("{job}.terms.v1.json"))
    }
}

impl Job {
    /// Starts a job under `policy`. Gives it with the fate of the order's port.
    pub(crate) async fn start(
        yard: Arc<Yard>,
        policy: &Policy,
        order: Order,
    ) -> Result<(Arc<Self>, Option<Result<u16, Problem>>), Problem> {
        let (agent, Order { call_id, command, input, port }) = (yard.agent(), order);
        port.map(|port| check_port(&yard.pen, policy, port)).transpose()?;
        let name = make_room(&yard)?;
        yard.bequeath().await?;
        let terms = Terms::of(&agent, policy);
        let json = serde_json::to_vec(&terms).map_err(Problem::failed)?;
        block_in_place(|| stell_store::replace_file(&Terms::file(&agent, &name), &json))?;

        let mut environment = pen::variables(&yard.pen, policy, &agent.site);
        let fixed = stell_toolbox::UNATTENDED.iter().chain(&VARIABLES);
        environment.extend(fixed.map(|&(name, value)| (name.into(), value.into())));
        let launch = |shell| JobLaunch {
            name: name.clone(),
            policy: policy.clone(),
            words: [shell, "-c", "--", &command].map(Into::into).into(),
            directory: agent.site.directory.clone(),
            environment: environment.clone(),
            spool: agent.supervisor().spool(&agent.session.id, &name),
            input,
        };
        let process = match stell_sandbox::Job::start(&yard.pen, launch("bash")).await {
            Err(_) => stell_sandbox::Job::start(&yard.pen, launch("/bin/sh")).await,
            started => started,
        };
        let process = process.map_err(Problem::failed)?;

        // Only a job that is in the log may outlive this supervisor. From there on it is seen
        // through in a task of its own, since this call is dropped if its worker dies.
        let event = JobStarted { job: name, call_id, command: command.clone() };
        agent.session.append([Data::JobStarted(event)])?;
        let job = Self::admit(&yard, process, command, terms);
        let (report, forwarded) = oneshot::channel();
        let started = job.clone();
        tokio::spawn(async move {
            if job.process.entrust().await.is_err() {
                job.kill(LOST);
            }
            let _ = report.send(OptionFuture::from(port.map(|port| job.forward(port))).await);
            job.attend(yard).await;
        });
        Ok((started, forwarded.await.map_err(Problem::failed)?))
    }

    /// Counts a process among the yard's jobs, until [`Job::attend`] has seen it end.
    pub(super) fn admit(
        yard: &Yard,
        process: stell_sandbox::Job,
        command: String,
        terms: Terms,
    ) -> Arc<Self> {
        let (session, pen) = (yard.agent().session.id.clone(), yard.pen.clone());
        let (doom, over) = (OnceLock::new(), CancellationToken::new());
        let job = Arc::new(Self { session, command, process, terms, pen, doom, over });
        yard.admit(job.clone());
        job
    }

    pub(super) async fn attend(self: Arc<Self>, yard: Arc<Yard>) {
        let supervisor = yard.agent().supervisor().clone();
        let stop = async {
            supervisor.stopping.cancelled().await;
            self.kill("killed, because the supervisor was stopped");
            std::future::pending().await
        };
        tokio::select! { () = self.process.wait() => {}, () = stop => {} }
        let agent = yard.agent();
        let end = ending(&supervisor, &self.session, self.name(), self.doom.get().copied());
        if let Err(problem) = agent.session.append([end]) {
            tracing::error!(session = %self.session, %problem, "cannot log the end of a job");
        }
        let _ = fs::remove_file(Terms::file(&agent, self.name()));
        yard.dismiss(&self);
        self.over.cancel();
    }

    pub(crate) fn name(&self) -> &str {
        self.process.name()
    }

    /// Says at which port of the machine's 127.0.0.1 the job's `port` is.
    pub(crate) async fn forward(&self, port: u16) -> Result<u16, Problem> {
        check_port(&self.pen, &self.terms.policy, port)?;
        self.process.forward(port).await.map_err(Problem::failed)
    }

    pub(super) fn kill(&self, why: &'static str) {
        self.doom.get_or_init(|| why);
        self.process.kill();
    }

    /// Kills it, and returns when its end is in the log.
    pub(crate) async fn end(&self, why: &'static str) {
        self.kill(why);
        self.over.cancelled().await;
    }
}

fn check_port(pen: &Pen, policy: &Policy, port: u16) -> Result<(), Problem> {
    if pen.has_private_network() || policy.level.has_network() || policy.ports.contains(&port) {
        return Ok(());
    }
    let refusal = format!("in the {} tier a job cannot listen on port {port}", pen.tier());
    Err(Problem::invalid(refusal)
        .hint(format!("the user can grant it to the next turn: sandbox.allow_ports = [{port}]")))
}

/// Checks the bounds on jobs, deletes old output, and gives the next job's name.
fn make_room(yard: &Yard) -> Result<String, Problem> {
    let agent = yard.agent();
    let (supervisor, session) = (agent.supervisor(), &agent.session);
    let full = |count, whose| {
        Problem::limit(format!("{whose} {count} jobs running, which is the most"))
            .hint("end one with bg_kill, or `stell jobs kill`")
    };
    if yard.jobs().len() >= MAX_IN_SESSION {
        return Err(full(MAX_IN_SESSION, "this session has"));
    } else if supervisor.jobs.running().len() >= MAX_IN_ALL {
        return Err(full(MAX_IN_ALL, "all sessions together have"));
    }
    let entries = session.read(|state| state.jobs.entries().to_vec());
    for old in entries.iter().rev().filter(|entry| entry.end.is_some()).skip(MAX_KEPT) {
        let _ = fs::remove_file(supervisor.spool(&session.id, &old.name));
    }
    Ok(format!("j{}", entries.len() + 1))
}

/// Logs the end of each job that the log has as running, but for the `survivors`.
pub(super) fn log_lost(
    supervisor: &Supervisor,
    session: &Session,
    survivors: &[Arc<Job>],
) -> Result<(), Problem> {
    let is_lost = |name: &String| survivors.iter().all(|job| job.name() != name);
    let lost: Vec<_> = session.read(|state| state.jobs.running().filter(is_lost).collect());
    let why = Some("killed while no supervisor was there for it");
    lost.iter().try_for_each(|name| session.append([ending(supervisor, &session.id, name, why)]))
}

fn ending(supervisor: &Supervisor, session: &SessionId, job: &str, doom: Option<&str>) -> Data {
    let spool = Spool::open(&supervisor.spool(session, job));
    let status = spool.and_then(|spool| spool.status()).ok().flatten();
    let exit_status = status.and_then(|status| status.code());
    let detail = match (exit_status, status, doom) {
        (Some(code), ..) => format!("exit status {code}"),
        (None, None, _) => LOST.to_owned(),
        (None, Some(_), Some(why)) => why.to_owned(),
        (None, Some(status), None) => status.to_string(),
    };
    Data::JobEnded(JobEnded { job: job.to_owned(), exit_status, detail })
}
