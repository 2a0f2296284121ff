//! `stell jobs`: the commands that agents have left running.

use clap::{Args, Subcommand, value_parser};
use stell_proto::v1::{Forward, ForwardPortRequest, Job, KillJobRequest, ListJobsRequest};

use super::{Client, connect};
use crate::failure::Outcome;
use crate::target;
use crate::terminal::{output, table};

/// List the commands that run in the background, end one, or reach its port
#[derive(Debug, Args)]
#[command(args_conflicts_with_subcommands = true)]
pub(crate) struct Jobs {
    /// List only this session's jobs
    id: Option<String>,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Debug, Subcommand)]
enum Action {
    /// End a job and all that it started
    Kill(Named),
    /// Make a job's port reachable on the supervisor's machine for as long as it runs, and print the address
    ///
    /// The address is `127.0.0.1:N`.
    Forward {
        #[command(flatten)]
        named: Named,
        /// The port on which the job listens
        #[arg(value_parser = value_parser!(u16).range(1..))]
        port: u16,
    },
}

#[derive(Debug, Args)]
struct Named {
    /// The session
    id: String,
    /// The job, as `stell jobs` names it
    job: String,
}

impl Client for Jobs {
    async fn run(self) -> Outcome {
        let mut service = connect().await?.jobs();
        match self.action {
            None => {
                let request = ListJobsRequest { session: self.id.unwrap_or_default() };
                let jobs = service.list_jobs(request).await?.into_inner().jobs;
                if self.json { output::json(&jobs) } else { print(jobs) }
            }
            Some(Action::Kill(Named { id, job })) => {
                service.kill_job(KillJobRequest { session: id, job }).await?;
                output::line("Ended.")
            }
            Some(Action::Forward { named: Named { id, job }, port }) => {
                let request = ForwardPortRequest { session: id, job, port: port.into() };
                let forward = service.forward_port(request).await?.into_inner().forward;
                if target::is_remote() {
                    output::warn(
                        "the port is on the supervisor's machine; `ssh -L` brings it here",
                    );
                }
                output::line(address(&forward.unwrap_or_default()))
            }
        }
    }
}

fn print(jobs: Vec<Job>) -> Outcome {
    if jobs.is_empty() {
        output::tell("No job is running.");
        return Ok(());
    }
    let rows = jobs.into_iter().map(|job| {
        let ports = job.forwards.iter().map(|it| format!("{} at {}", it.port, address(it)));
        let ports = ports.reduce(|all, next| format!("{all}, {next}"));
        [job.session, job.job, ports.unwrap_or_else(|| "-".to_owned()), job.command]
    });
    table::print(["SESSION", "JOB", "PORTS", "COMMAND"], rows)
}

fn address(forward: &Forward) -> String {
    format!("127.0.0.1:{}", forward.host_port)
}
