//! The few things that stell does to the user's repository, all through the git CLI, which knows
//! every format. None of them looks at a work tree or moves HEAD.
//!
//! Git runs confined, able to write only the git directory: a repository's configuration can name
//! programs, and an agent or an archive may have written it.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use stell_proto::{Problem, SessionId};
use stell_sandbox::{Launch, Level, Pen, PenOptions, Policy, Program};

use crate::agent::Agent;
use crate::pen;
use crate::worker::text;

const QUIET: [&str; 4] =
    ["core.hooksPath=/dev/null", "core.fsmonitor=false", "gc.auto=0", "maintenance.auto=false"];
const MAX_OUTPUT_BYTES: u64 = 64 << 10;
/// Git's keeper may be killed like any other, and each command can be run twice.
const ATTEMPTS: u32 = 3;

/// One for a run, behind a lock, so that no two agents meet at git's own.
#[derive(Debug, Default)]
pub(crate) struct Repository {
    /// The pinned commit, once it has been looked up. Empty if there is none.
    base: Option<String>,
}

impl Repository {
    /// Keeps git from pruning HEAD, from which the run's worktrees borrow their objects.
    pub(crate) async fn pin(&mut self, agent: &Agent) {
        // It fails where there is no commit yet, and then there is nothing to borrow.
        let _ = git(agent, &["update-ref", &pin(agent), "HEAD"], None).await;
        self.base = None;
    }

    pub(crate) async fn unpin(&mut self, agent: &Agent) -> Result<(), Problem> {
        git(agent, &["update-ref", "-d", &pin(agent)], None).await.map(drop)
    }

    pub(super) async fn base(&mut self, agent: &Agent) -> String {
        if self.base.is_none() && agent.run.setup.project.location.git.is_some() {
            let commit = git(agent, &["rev-parse", "--verify", &pin(agent)], None).await;
            self.base = Some(commit.unwrap_or_default().trim().to_owned());
        }
        self.base.clone().unwrap_or_default()
    }

    /// Turns a subagent's bundle into the branch `stell/ID`, and `stell/ID-NAME` for side work.
    pub(super) async fn keep(
        &mut self,
        child: &Agent,
        bundle: &Path,
    ) -> Result<Vec<String>, Problem> {
        let project = &child.run.setup.project;
        if project.location.git.is_none() {
            fs::create_dir_all(project.spare_repository()).map_err(Problem::failed)?;
            git(child, &["init", "--bare", "--quiet"], None).await?;
        }
        let branch = format!("refs/heads/stell/{}", child.session.id);
        let flags = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
        let (source, refspec) = (text(bundle), format!("+refs/keep/work*:{branch}*"));
        git(child, &[&["fetch"], &flags[..], &[&source, &refspec]].concat(), Some(bundle)).await?;
        let names = ["for-each-ref", "--format=%(refname:lstrip=2)", &format!("{branch}*")];
        Ok(git(child, &names, None).await?.lines().map(str::to_owned).collect())
    }
}

fn pin(agent: &Agent) -> String {
    let top: &SessionId = &agent.session.top().id;
    format!("refs/stell/base/{top}")
}

async fn git(agent: &Agent, arguments: &[&str], reads: Option<&Path>) -> Result<String, Problem> {
    let mut attempt = 1;
    loop {
        match try_git(agent, arguments, reads).await {
            Ok((Some(0), output)) => return Ok(output),
            Ok((Some(_), output)) => {
                return Err(Problem::failed(format!(
                    "`git {}` failed: {}",
                    arguments[0],
                    output.trim()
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
async fn try_git(
    agent: &Agent,
    arguments: &[&str],
    reads: Option<&Path>,
) -> io::Result<(Option<i32>, String)> {
    let (setup, site) = (&agent.run.setup, &agent.site);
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
    let folder = agent.supervisor().home.path();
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
    let pen = Pen::open(&agent.supervisor().executable, options).await.map_err(io::Error::other)?;
    let status = pen.spawn(launch).await.map_err(io::Error::other)?.wait().await;
    pen.close().await;
    let (mut file, mut bytes) = (if status.success() { output } else { errors }, Vec::new());
    file.rewind()?;
    file.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes)?;
    Ok((status.code(), String::from_utf8_lossy(&bytes).into_owned()))
}
