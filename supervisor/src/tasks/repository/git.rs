//! Running git on the user's repository, or on the spare one of a project that has none.
//!
//! It runs confined, able to write only the git directory: a repository's configuration can name
//! programs, and an agent or an archive may have written it.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use stell_proto::Problem;
use stell_sandbox::{Launch, Level, Pen, PenOptions, Policy, Program};

use crate::agent::Agent;
use crate::pen;
use crate::site::Site;
use crate::supervisor::Supervisor;
use crate::worker::text;

const QUIET: [&str; 4] =
    ["core.hooksPath=/dev/null", "core.fsmonitor=false", "gc.auto=0", "maintenance.auto=false"];
const MAX_OUTPUT_BYTES: u64 = 16 << 20;
const COMPLAINT_BYTES: usize = 2_000;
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
        loop {
            match self.try_run(arguments).await {
                Ok((Some(0), output)) => return Ok(output),
                Ok((Some(_), output)) => {
                    return Err(Problem::failed(format!(
                        "`git {}` failed: {}",
                        arguments[0],
                        crate::abridge(output.trim(), COMPLAINT_BYTES)
                    )));
                }
                _ if attempt < ATTEMPTS => attempt += 1,
                Ok((None, _)) => {
                    return Err(Problem::failed(format!("`git {}` was killed", arguments[0])));
                }
                Err(error) => return Err(Problem::failed(format!("cannot run git: {error}"))),
            }
        }
    }

    /// Returns the exit status with git's output, or after a failure with its complaint.
    async fn try_run(&self, arguments: &[&str]) -> io::Result<(Option<i32>, String)> {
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

        let mut environment = setup.variables().clone();
        environment.retain(|name, _| matches!(name.as_str(), "PATH" | "HOME" | "XDG_CONFIG_HOME"));
        environment.insert("GIT_DIR".to_owned(), text(&own));
        let settings = QUIET.into_iter().flat_map(|setting| ["-c", setting]);
        let words = ["git"].into_iter().chain(settings).chain(arguments.iter().copied());
        let folder = supervisor.home.path();
        let (output, errors) = (tempfile::tempfile_in(folder)?, tempfile::tempfile_in(folder)?);
        let launch = Launch {
            policy,
            program: Program::Command(words.map(OsString::from).collect()),
            directory: shared,
            environment,
            stdio: [
                File::open("/dev/null")?.into(),
                output.try_clone()?.into(),
                errors.try_clone()?.into(),
            ],
        };

        let options = PenOptions { proxy: false, ..pen::options(site, level) };
        let pen = Pen::open(&supervisor.executable, options).await.map_err(io::Error::other)?;
        let status = pen.spawn(launch).await.map_err(io::Error::other)?.wait().await;
        pen.close().await;
        let (mut file, mut bytes) = (if status.success() { output } else { errors }, Vec::new());
        file.rewind()?;
        file.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes)?;
        Ok((status.code(), String::from_utf8_lossy(&bytes).into_owned()))
    }
}
