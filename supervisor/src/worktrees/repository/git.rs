//! Running git on the user's repository, or on the spare one of a project that has none.
//!
//! It runs confined, able to write only the git directory: a repository's configuration can name
//! programs, and an agent or an archive may have written it.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::Output;

use futures::FutureExt;
use stell_proto::Problem;
use stell_sandbox::{Level, Policy};

use crate::agent::Agent;
use crate::supervisor::Supervisor;
use crate::walls::git;
use crate::walls::site::Site;

/// Git's keeper may be killed like any other, and each command can be run twice.
const ATTEMPTS: u32 = 3;

#[derive(Clone, Copy, Debug)]
pub(super) struct Git<'a> {
    pub(super) supervisor: &'a Supervisor,
    pub(super) site: &'a Site,
    /// A file of stell's that it may read.
    pub(super) reads: Option<&'a Path>,
}

impl<'a> Git<'a> {
    pub(super) fn of(agent: &'a Agent) -> Self {
        Self { supervisor: agent.supervisor(), site: &agent.site, reads: None }
    }

    /// The names of the refs that `for-each-ref` selects, without `refs/KIND/`.
    pub(super) async fn refs(&self, selection: &[&str]) -> Result<Vec<String>, Problem> {
        let command = [&["for-each-ref", "--format=%(refname:lstrip=2)"], selection].concat();
        Ok(self.run(&command).await?.lines().map(str::to_owned).collect())
    }

    pub(super) async fn run(&self, arguments: &[&str]) -> Result<String, Problem> {
        let mut attempt = 1;
        let fate = loop {
            match self.try_run(arguments).await {
                Ok(output) if output.status.success() => {
                    return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
                }
                Ok(output) if output.status.code().is_some() => {
                    break format!("failed: {}", git::complaint(&output));
                }
                Err(error) if error.kind() == ErrorKind::TimedOut => {
                    break format!("failed: {error}");
                }
                _ if attempt < ATTEMPTS => attempt += 1,
                Ok(_) => break "was killed".to_owned(),
                Err(error) => return Err(Problem::failed(format!("cannot run git: {error}"))),
            }
        };
        let name = if let ["-c", _, name, ..] = arguments { *name } else { arguments[0] };
        Err(Problem::failed(format!("`git {name}` {fate}")))
    }

    async fn try_run(&self, arguments: &[&str]) -> io::Result<Output> {
        let Self { supervisor, site, reads } = *self;
        let setup = &site.setup;
        let spare = || [(); 2].map(|()| setup.project.spare_repository());
        let [own, shared] =
            setup.project.location.git.clone().map_or_else(spare, |git| [git.own, git.shared]);
        let level = match setup.settings.sandbox.level {
            Level::Unrestricted => Level::Unrestricted,
            _ => Level::Workspace,
        };
        let mut policy = Policy {
            workspace: shared.clone(),
            writable: Vec::new(),
            ports: Vec::new(),
            ..site.policy(level)
        };
        policy.read_only = stell_sandbox::git_control_files(&shared);
        policy.read_only.retain(|_| setup.project.location.git.is_some());
        policy.readable.extend(reads.map(PathBuf::from));
        // Boxed, since it lies at the bottom of the deepest futures.
        git::run(supervisor, site, policy, Some(own.as_path()), arguments).boxed().await
    }
}
