//! Runs one job of the `documents` crate in a process of its own, confined as a command is.

use std::fs::File;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};

use crate::{Workbench, text};

const TIME: Duration = Duration::from_secs(60);
const OUTPUT_BYTES: u64 = 64 << 20;
const COMPLAINT_BYTES: u64 = 2_000;

#[derive(Debug)]
pub(crate) enum Input {
    /// Read from where it stands, without passing through the worker's memory.
    File(File),
    Bytes(Vec<u8>),
}

/// Each reads on from "cannot read report.pdf: " or the like.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Problem {
    /// In the job's own words.
    #[error("{0}")]
    Refused(String),
    #[error("it took more than {0:?}; split it into smaller files")]
    TooSlow(Duration),
    #[error("it needs more memory than the converter may have; split it into smaller files")]
    OutOfMemory,
    #[error("the result is larger than {} MiB; split it into smaller files", OUTPUT_BYTES >> 20)]
    TooLarge,
    #[error("it may be damaged, since the converter failed on it ({status}){said}")]
    Crashed { status: ExitStatus, said: String },
    #[error("stell-worker could not be run to convert it: {0}")]
    Io(#[from] io::Error),
}

/// What `job` makes of `input`. Dropping the future kills the process.
pub(crate) async fn convert(
    bench: &Workbench,
    job: &str,
    input: Input,
) -> Result<Vec<u8>, Problem> {
    let mut command = Command::new(own_executable()?);
    command.arg0("stell-worker").args(["--convert", job]).env_clear();
    bench.walls.confine(&mut command);
    run(command, input, TIME).await
}

/// Linux's link leads to the running file even where its folder is hidden, or an upgrade has
/// replaced it.
fn own_executable() -> io::Result<PathBuf> {
    if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { std::env::current_exe() }
}

async fn run(mut command: Command, input: Input, time: Duration) -> Result<Vec<u8>, Problem> {
    let (stdin, bytes) = match input {
        Input::File(file) => (file.into(), Vec::new()),
        Input::Bytes(bytes) => (Stdio::piped(), bytes),
    };
    command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = tokio::process::Command::from(command).kill_on_drop(true).spawn()?;
    let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let feed = async move {
        if let Some(mut stdin) = stdin {
            // If it stops reading, its status says why.
            _ = stdin.write_all(&bytes).await;
        }
    };
    let (output, said) = (gather(stdout, OUTPUT_BYTES + 1), gather(stderr, COMPLAINT_BYTES));
    let all = async { tokio::join!(child.wait(), output, said, feed) };
    let (status, output, said, ()) =
        tokio::time::timeout(time, all).await.map_err(|_| Problem::TooSlow(time))?;
    let (status, output, said) = (status?, output?, said?);
    let said = String::from_utf8_lossy(&said);
    match status.code() {
        _ if output.len() as u64 > OUTPUT_BYTES => Err(Problem::TooLarge),
        Some(0) => Ok(output),
        Some(1) => Err(Problem::Refused(said.trim().to_owned())),
        // The last words of a Rust program whose allocator has refused.
        _ if said.contains("memory allocation of") => Err(Problem::OutOfMemory),
        _ if said.is_empty() => Err(Problem::Crashed { status, said: String::new() }),
        _ => Err(Problem::Crashed { status, said: format!(": {}", text::headline(&said)) }),
    }
}

/// Closes the pipe after `most` bytes, which fails its writer.
async fn gather(pipe: Option<impl AsyncRead + Unpin>, most: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if let Some(pipe) = pipe {
        pipe.take(most).read_to_end(&mut bytes).await?;
    }
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn stand_in(script: &str, time: Duration) -> Result<Vec<u8>, Problem> {
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        run(command, Input::Bytes(vec![b'x'; 1 << 20]), time).await
    }

    #[tokio::test]
    async fn more_than_a_pipe_holds_goes_in_and_comes_out() {
        assert_eq!(stand_in("cat", TIME).await.unwrap().len(), 1 << 20);
    }

    #[tokio::test]
    async fn each_way_to_fail_is_told_apart() {
        for (script, told) in [
            ("echo it is encrypted >&2; exit 1", "it is encrypted"),
            ("echo memory allocation of 9 bytes failed >&2; kill -9 $$", "it needs more memory"),
            ("echo panicked >&2; exit 101", "it may be damaged"),
            ("exec cat /dev/zero", "the result is larger than 64 MiB"),
        ] {
            let problem = stand_in(script, TIME).await.unwrap_err().to_string();
            assert!(problem.starts_with(told), "{script}: {problem}");
        }
        let hung = stand_in("exec sleep 600", Duration::from_millis(20)).await;
        assert!(matches!(hung, Err(Problem::TooSlow(_))), "{hung:?}");
    }
}
