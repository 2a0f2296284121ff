//! `stell sandbox`: one command, confined as an agent's would be, with no supervisor and no log.

use std::ffi::OsString;
use std::io;
use std::os::fd::AsFd;
use std::process::ExitStatus;
use std::sync::Arc;

use stell_proto::v1::{Caller, Overrides};
use stell_proto::{Home, Problem};
use stell_sandbox::{Launch, Program};
use tokio::signal::unix::{SignalKind, signal};

use super::booth::Booth;
use crate::setup::Setup;
use crate::supervisor::Supervisor;
use crate::walls::site::Site;

#[tokio::main]
pub async fn run_confined(
    home: Home,
    caller: Caller,
    flags: Overrides,
    command: Vec<OsString>,
) -> Result<ExitStatus, Problem> {
    home.create()?;
    let supervisor = Supervisor::new(&home)?;
    let setup = Arc::new(Setup::of_caller(&supervisor.home, caller, &flags)?);
    let scratch = tempfile::tempdir_in(supervisor.home.path()).map_err(Problem::failed)?;
    let site = Site::of_checkout(setup.clone(), scratch.path().join("tmp"))?;

    let booth =
        Booth::open(&supervisor, &site, setup.settings.sandbox.level, scratch.path()).await?;
    booth.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));

    // Ctrl-C is the command's to handle. This process has the tripwire to check afterwards.
    let _interrupts = signal(SignalKind::interrupt()).map_err(Problem::failed)?;
    let [stdin, stdout, stderr] = [io::stdin().as_fd(), io::stdout().as_fd(), io::stderr().as_fd()]
        .map(|fd| fd.try_clone_to_owned().map_err(Problem::failed));
    let (program, directory) = (Program::Command(command), site.directory.clone());
    let (policy, environment) = (booth.policy.clone(), booth.environment.clone());
    let launch =
        Launch { policy, program, directory, environment, stdio: [stdin?, stdout?, stderr?] };
    let status = booth.pen.spawn(launch).await.map_err(Problem::failed)?.wait().await;
    booth.close().await?.iter().for_each(|warning| eprintln!("warning: {warning}"));
    Ok(status)
}
