//! Running git for the supervisor. It runs confined, since a repository's configuration can name
//! programs, and for a limited time, since those need not end.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, ErrorKind, PipeReader};
use std::path::Path;
use std::process::Output;
use std::time::Duration;

use stell_sandbox::{Launch, Pen, PenOptions, Policy, Program};
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;
use tokio::time::timeout;

use super::pen;
use super::site::Site;
use crate::paths::text;
use crate::supervisor::Supervisor;
use crate::words::abridge;

pub(crate) const MAX_OUTPUT_BYTES: usize = 4 << 20;
const COMPLAINT_BYTES: usize = 2_000;
const QUIET: [&str; 4] =
    ["core.hooksPath=/dev/null", "core.fsmonitor=false", "gc.auto=0", "maintenance.auto=false"];
const PATIENCE: Duration = Duration::from_secs(30);
/// A bundle may hold gigabytes.
const FETCH_PATIENCE: Duration = Duration::from_secs(60 * 60);

/// Runs it in the policy's workspace. One that takes too long fails with [`ErrorKind::TimedOut`].
pub(crate) async fn run(
    supervisor: &Supervisor,
    site: &Site,
    policy: Policy,
    git_dir: Option<&Path>,
    arguments: &[&str],
) -> io::Result<Output> {
    let mut environment = site.setup.variables().clone();
    environment.retain(|name, _| matches!(name.as_str(), "PATH" | "HOME" | "XDG_CONFIG_HOME"));
    environment.extend(git_dir.map(|folder| ("GIT_DIR".to_owned(), text(folder))));
    let options = PenOptions { proxy: false, ..pen::options(site, policy.level) };
    let ((output, stdout), (errors, stderr)) = (io::pipe()?, io::pipe()?);
    let launch = Launch {
        directory: policy.workspace.clone(),
        policy,
        program: command(arguments),
        environment,
        stdio: [File::open("/dev/null")?.into(), stdout.into(), stderr.into()],
    };
    let patience = if arguments.starts_with(&["fetch"]) { FETCH_PATIENCE } else { PATIENCE };

    let pen = Pen::open(&supervisor.executable, options).await.map_err(io::Error::other)?;
    let running = async {
        let git = pen.spawn(launch).await.map_err(io::Error::other)?;
        let (stdout, stderr) = tokio::try_join!(read(output), read(errors))?;
        io::Result::Ok(Output { status: git.wait().await, stdout, stderr })
    };
    let outcome = timeout(patience, running).await;
    pen.close().await;
    outcome.map_err(|_| {
        io::Error::new(ErrorKind::TimedOut, format!("it took over {} seconds", patience.as_secs()))
    })?
}

/// What a git that has failed says about it.
pub(crate) fn complaint(output: &Output) -> String {
    abridge(String::from_utf8_lossy(&output.stderr).trim(), COMPLAINT_BYTES)
}

fn command(arguments: &[&str]) -> Program {
    let settings = QUIET.into_iter().flat_map(|setting| ["-c", setting]);
    let words = ["git"].into_iter().chain(settings).map(OsString::from);
    Program::Command(words.chain(arguments.iter().map(OsString::from)).collect())
}

/// At the limit the pipe is closed, which ends git.
async fn read(source: PipeReader) -> io::Result<Vec<u8>> {
    let (source, mut bytes) = (pipe::Receiver::from_owned_fd(source.into())?, Vec::new());
    source.take(MAX_OUTPUT_BYTES as u64).read_to_end(&mut bytes).await?;
    Ok(bytes)
}
