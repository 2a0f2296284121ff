//! `stell sandbox`: one command, confined as an agent's would be, with no supervisor and no log.

use std::ffi::OsString;
use std::io;
use std::os::fd::AsFd;
use std::process::ExitStatus;
use std::sync::{Arc, Weak};

use stell_proto::v1::{Caller, Overrides};
use stell_proto::{Home, Problem};
use stell_sandbox::{Launch, Level, Program};
use tokio::signal::unix::{SignalKind, signal};

use crate::sentry::Sentry;
use crate::setup::Setup;
use crate::site::Site;
use crate::supervisor::Supervisor;
use crate::worker::Worker;
use crate::{gate, pen};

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

    let level = setup.settings.sandbox.level;
    let pen = pen::open(&supervisor.executable, &site, level).await?;
    let _proxy = gate::open(&pen, &setup, Weak::new())?;
    let policy = site.policy(level);
    let environment = pen::variables(&pen, &policy, &site);
    let mut warnings = [setup.warnings.clone(), pen::gaps(&pen, &policy, &site)?].concat();
    if matches!(level, Level::Workspace | Level::FullAccess) {
        let (worker, _kernel) =
            Worker::spawn(&pen, &site, policy.clone(), environment.clone()).await?;
        warnings.extend(worker.attend(worker.stock(&site)).await?);
    }
    let sentry = Sentry::new(scratch.path(), setup.project.quarantine());
    warnings.extend(sentry.arm(&Sentry::paths(&site, pen.tier(), &policy))?);
    warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));

    // Ctrl-C is the command's to handle. This process has the tripwire to check afterwards.
    let _interrupts = signal(SignalKind::interrupt()).map_err(Problem::failed)?;
    let [stdin, stdout, stderr] = [io::stdin().as_fd(), io::stdout().as_fd(), io::stderr().as_fd()]
        .map(|fd| fd.try_clone_to_owned().map_err(Problem::failed));
    let (program, directory) = (Program::Command(command), site.directory.clone());
    let launch =
        Launch { policy, program, directory, environment, stdio: [stdin?, stdout?, stderr?] };
    let status = pen.spawn(launch).await.map_err(Problem::failed)?.wait().await;
    pen.close().await;
    sentry.check()?.iter().for_each(|warning| eprintln!("warning: {warning}"));
    Ok(status)
}
