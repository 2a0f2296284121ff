//! Git, run inside the sandbox: an agent's repository may name programs of the agent's choosing.

mod include;
mod index;
mod reflink;

use std::path::Path;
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

fn script(bench: &Bench, text: &str, arguments: &[&str]) -> Result<tokio::process::Child, Problem> {
    let mut shell = tokio::process::Command::from(command(bench, "sh"));
    shell.args(["-euc", text, "sh"]).args(arguments).kill_on_drop(true);
    shell.spawn().map_err(|error| Problem::failed(format!("cannot run sh: {error}")))
}

/// Gives what a program that has succeeded printed.
fn check(output: std::io::Result<Output>) -> Result<Vec<u8>, Problem> {
    match output.map_err(Problem::failed)? {
        output if output.status.success() => Ok(output.stdout),
        output => Err(Problem::failed(String::from_utf8_lossy(&output.stderr).trim())),
    }
}

/// A checkout that is there already only takes the commits that its branch has gained in the source.
pub(crate) async fn checkout(bench: &Bench, request: CheckoutRequest) -> Result<(), Problem> {
    let CheckoutRequest { source, git_dir, user_config, branch, include_from, commit } = request;
    let run = async |text, arguments: &[&str]| {
        check(script(bench, text, arguments)?.wait_with_output().await).map(drop)
    };
    if Path::new(&git_dir).exists() {
        return run(include_str!("git/catch_up.sh"), &[&branch]).await;
    }
    run(include_str!("git/checkout.sh"), &[&source, &git_dir, &user_config, &branch, &commit])
        .await?;
    if !source.is_empty() {
        reflink::share(bench, source.as_ref()).await?;
        run(include_str!("git/fill.sh"), &[&source, &git_dir, &branch]).await?;
    }
    include::copy(bench, include_from.as_ref(), git_dir.as_ref()).await?;
    // The parent may have started in a folder that git does not track.
    std::fs::create_dir_all(&bench.directory).map_err(Problem::failed)
}

pub(crate) fn bundle(
    bench: &Bench,
    request: BundleRequest,
) -> Result<impl Stream<Item = Result<Chunk, Status>> + use<>, Problem> {
    let BundleRequest { message, base, advance } = request;
    let arguments = [message.as_str(), &base, if advance { "advance" } else { "" }];
    let mut shell = script(bench, include_str!("git/bundle.sh"), &arguments)?;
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
