//! Git, run inside the sandbox: an agent's repository may name programs of the agent's choosing.

mod checkout;
mod folders;
mod include;
mod index;
mod reflink;

use std::process::{Command, Output, Stdio};

use futures::{Stream, stream};
use stell_proto::Problem;
use stell_proto::worker::v1::{BundleRequest, Chunk};
use tokio::io::AsyncReadExt;
use tokio::process::Child;
use tonic::Status;

pub(crate) use self::checkout::checkout;
pub(crate) use self::index::Index;
use crate::bench::Bench;

const CHUNK_BYTES: usize = 256 << 10;

/// A program at the workspace's root, for which no variable of the user's names another repository.
fn command(bench: &Bench, program: &str) -> Command {
    let mut command = bench.tools.command(program);
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"] {
        command.env_remove(name);
    }
    command.current_dir(&bench.workspace).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn git(bench: &Bench, arguments: &[&str]) -> Command {
    let mut git = command(bench, "git");
    git.args(arguments);
    git
}

fn script(bench: &Bench, text: &str, arguments: &[&str]) -> Command {
    let mut shell = command(bench, "sh");
    shell.args(["-euc", text, "sh"]).args(arguments);
    shell
}

fn spawn(command: Command) -> Result<Child, Problem> {
    let program = command.get_program().to_owned();
    let child = tokio::process::Command::from(command).kill_on_drop(true).spawn();
    child.map_err(|error| Problem::failed(format!("cannot run {}: {error}", program.display())))
}

async fn run(command: Command) -> Result<Vec<u8>, Problem> {
    check(spawn(command)?.wait_with_output().await)
}

/// Gives what a program that has succeeded printed.
fn check(output: std::io::Result<Output>) -> Result<Vec<u8>, Problem> {
    let Output { status, stdout, stderr } = output.map_err(Problem::failed)?;
    match String::from_utf8_lossy(&stderr).trim() {
        _ if status.success() => Ok(stdout),
        "" => Err(Problem::failed(format!("git has ended ({status})"))),
        complaint => Err(Problem::failed(complaint)),
    }
}

pub(crate) fn bundle(
    bench: &Bench,
    request: BundleRequest,
) -> Result<impl Stream<Item = Result<Chunk, Status>> + use<>, Problem> {
    let BundleRequest { message, base, advance } = request;
    let arguments = [message.as_str(), &base, if advance { "advance" } else { "" }];
    let mut shell = spawn(script(bench, include_str!("git/bundle.sh"), &arguments))?;
    let output = shell.stdout.take().expect("it is piped");
    // Waited for meanwhile, so that a full pipe of warnings cannot stall it.
    let ending = tokio::spawn(shell.wait_with_output());
    Ok(stream::try_unfold((output, ending), async |(mut output, ending)| {
        let mut data = Vec::with_capacity(CHUNK_BYTES);
        if output.read_buf(&mut data).await? > 0 {
            return Ok(Some((Chunk { data }, (output, ending))));
        }
        check(ending.await.map_err(Problem::failed)?)?;
        Ok(None)
    }))
}
