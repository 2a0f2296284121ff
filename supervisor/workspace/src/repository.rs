//! The few things that stell does to the user's repository, all through the git CLI, which knows
//! every format. None of them looks at a work tree, moves HEAD or runs a hook.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use stell_proto::SessionId;
use tokio::process::Command;

use crate::Error;

const QUIET: [&str; 4] =
    ["core.hooksPath=/dev/null", "core.fsmonitor=false", "gc.auto=0", "maintenance.auto=false"];

#[derive(Clone, Debug)]
pub struct Repository {
    git: PathBuf,
    environment: BTreeMap<String, String>,
}

impl Repository {
    /// `environment` is the client's. Only what finds git and its configuration is used.
    pub fn new(git: PathBuf, environment: &BTreeMap<String, String>) -> Self {
        let mut environment = environment.clone();
        environment.retain(|name, _| matches!(name.as_str(), "PATH" | "HOME" | "XDG_CONFIG_HOME"));
        Self { git, environment }
    }

    /// Makes it a bare repository if it is none yet.
    pub async fn init(&self) -> Result<(), Error> {
        self.run(&["init", "--bare", "--quiet"]).await.map(drop)
    }

    /// Keeps git from pruning HEAD, from which the session's worktrees borrow their objects.
    pub async fn pin(&self, session: &SessionId) -> Result<(), Error> {
        self.run(&["update-ref", &pin(session), "HEAD"]).await.map(drop)
    }

    pub async fn unpin(&self, session: &SessionId) -> Result<(), Error> {
        self.run(&["update-ref", "-d", &pin(session)]).await.map(drop)
    }

    /// The pinned commit, if there is one.
    pub async fn pinned(&self, session: &SessionId) -> Option<String> {
        let commit = self.run(&["rev-parse", "--verify", &pin(session)]).await.ok()?;
        Some(commit.trim().to_owned())
    }

    /// Turns a subagent's bundle into the branch `stell/ID`, and `stell/ID-NAME` for side work.
    pub async fn keep(&self, session: &SessionId, bundle: &Path) -> Result<Vec<String>, Error> {
        let branch = format!("refs/heads/stell/{session}");
        let (bundle, refspec) = (bundle.to_string_lossy(), format!("+refs/keep/work*:{branch}*"));
        let flags = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
        self.run(&[&["fetch"], &flags[..], &[&bundle, &refspec]].concat()).await?;
        let names = ["for-each-ref", "--format=%(refname:lstrip=2)", &format!("{branch}*")];
        Ok(self.run(&names).await?.lines().map(str::to_owned).collect())
    }

    async fn run(&self, arguments: &[&str]) -> Result<String, Error> {
        let failed = |cause: String| Error::Git { command: arguments[0].to_owned(), cause };
        let mut git = Command::new("git");
        git.env_clear().envs(&self.environment).env("GIT_DIR", &self.git).current_dir("/");
        git.args(QUIET.into_iter().flat_map(|setting| ["-c", setting])).args(arguments);
        let output = git.stdin(Stdio::null()).output().await;
        match output.map_err(|error| failed(error.to_string()))? {
            output if output.status.success() => Ok(String::from_utf8_lossy(&output.stdout).into()),
            output => Err(failed(String::from_utf8_lossy(&output.stderr).trim().to_owned())),
        }
    }
}

fn pin(session: &SessionId) -> String {
    format!("refs/stell/base/{session}")
}
