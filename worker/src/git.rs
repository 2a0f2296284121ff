//! Git, run inside the sandbox: an agent's repository may name programs of the agent's choosing.

mod index;

use std::process::{Command, Output, Stdio};

use futures::{Stream, stream};
use stell_proto::Problem;
use stell_proto::worker::v1::{BundleRequest, CheckoutRequest, Chunk};
use tokio::io::AsyncReadExt;
use tonic::Status;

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

fn script(
    bench: &Bench,
    text: &str,
    arguments: &[String],
) -> Result<tokio::process::Child, Problem> {
    let mut shell = tokio::process::Command::from(command(bench, "sh"));
    shell.args(["-euc", text, "sh"]).args(arguments).kill_on_drop(true);
    shell.spawn().map_err(|error| Problem::failed(format!("cannot run sh: {error}")))
}

fn check(output: std::io::Result<Output>) -> Result<(), Problem> {
    match output.map_err(Problem::failed)? {
        output if output.status.success() => Ok(()),
        output => Err(Problem::failed(String::from_utf8_lossy(&output.stderr).trim())),
    }
}

pub(crate) async fn checkout(bench: &Bench, request: CheckoutRequest) -> Result<(), Problem> {
    let arguments = [request.source, request.git_dir, request.user_config];
    check(script(bench, include_str!("git/checkout.sh"), &arguments)?.wait_with_output().await)?;
    // The parent may have started in a folder that git does not track.
    std::fs::create_dir_all(&bench.directory).map_err(Problem::failed)
}

pub(crate) fn bundle(
    bench: &Bench,
    request: BundleRequest,
) -> Result<impl Stream<Item = Result<Chunk, Status>> + use<>, Problem> {
    let mut shell = script(bench, include_str!("git/bundle.sh"), &[request.message, request.base])?;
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
