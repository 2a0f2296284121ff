//! Starting a supervisor in the background.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Stdio;
use std::{env, io};

use stell_proto::{Home, Problem};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};
use tonic::Code;

/// A supervisor outlives the shell that started it and serves other shells, so it gets no more.
const INHERITED: [&str; 3] = ["HOME", "PATH", "STELL_LOG"];

/// The program that serves, and its whole environment but for `STELL_HOME`.
#[derive(Clone, Debug)]
pub(crate) struct Launcher {
    pub(crate) program: PathBuf,
    pub(crate) environment: BTreeMap<&'static str, OsString>,
}

impl Launcher {
    /// The path is taken now, because it cannot be read back once an upgrade has replaced the file.
    pub(crate) fn of_this_process() -> Result<Self, Problem> {
        let program = env::current_exe()
            .map_err(|error| Problem::failed(format!("cannot find stell's executable: {error}")))?;
        let inherited = INHERITED.into_iter().filter_map(|name| Some((name, env::var_os(name)?)));
        Ok(Self { program, environment: inherited.collect() })
    }

    /// Returns once a supervisor listens in `home`: this one, or one that was quicker.
    pub(crate) async fn launch(&self, home: &Home) -> Result<(), Problem> {
        let failed = |error| {
            Problem::failed(format!("cannot run `{} serve`: {error}", self.program.display()))
        };
        let mut child = self.spawn(home).map_err(failed)?;
        if says_ready(&mut child).await.map_err(failed)? {
            return Ok(());
        }
        let output = child.wait_with_output().await.map_err(failed)?;
        let said = String::from_utf8_lossy(&output.stderr);
        let said = said.trim().trim_start_matches("error: ");
        if said.is_empty() {
            let message = format!("the supervisor ended as it started ({})", output.status);
            // One that was killed says nothing about the next.
            let code = output.status.code().map_or(Code::Unavailable, |_| Code::FailedPrecondition);
            return Err(Problem::new(code, message).hint("`stell serve` runs it in the foreground"));
        }
        let message = format!("cannot start the supervisor: {said}");
        // By way of a status, which is where a hint is told from its message.
        Err(Problem::from(match output.status.code() {
            Some(2) => tonic::Status::invalid_argument(message),
            _ => tonic::Status::failed_precondition(message),
        }))
    }

    /// The child stays in this process group, because a group's leader may not call `setsid`.
    fn spawn(&self, home: &Home) -> io::Result<Child> {
        // A daemon that kept a pipe or a lock of the calling script would hang that script.
        close_fds::set_fds_cloexec_threadsafe(3, &[]);
        Command::new(&self.program)
            .args(["serve", "--on-demand"])
            .env_clear()
            .envs(&self.environment)
            .env("STELL_HOME", home.path())
            .current_dir("/")
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
    }
}

async fn says_ready(child: &mut Child) -> io::Result<bool> {
    let stdout = child.stdout.take().expect("stdout is piped");
    let mut lines = BufReader::new(stdout).lines();
    while let Some(line) = lines.next_line().await? {
        if line == "ready" {
            return Ok(true);
        }
    }
    Ok(false)
}
