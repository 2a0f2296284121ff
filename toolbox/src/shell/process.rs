//! The life of a shell: started in a group of its own, read as it runs, killed if it overstays.

use std::io::{self, ErrorKind, PipeWriter};
use std::os::unix::process::CommandExt;
use std::pin::pin;
use std::process::ExitStatus;
use std::time::Duration;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe::Receiver;
use tokio::process::{Child, Command};
use tokio::time::{Instant, sleep};

use super::capture::Capture;
use crate::Workbench;

const NEWS_INTERVAL: Duration = Duration::from_millis(100);
const READ_BYTES: usize = 64 << 10;
/// The most that an unprivileged process can make a pipe hold.
const PIPE_BYTES: usize = 1 << 20;

type Adjust<'a> = dyn Fn(&mut std::process::Command) -> io::Result<()> + Sync + 'a;

#[derive(Debug)]
pub(crate) enum Ending {
    Exited(ExitStatus),
    TimedOut,
}

/// Runs `line`, and returns how it ended with what it printed on stdout and stderr, in order.
/// `adjust` has the last word on the command, and may lead stderr elsewhere.
pub(crate) async fn run(
    bench: &Workbench,
    line: &str,
    timeout: Duration,
    live: &(dyn Fn(&str) + Send + Sync),
    adjust: &Adjust<'_>,
) -> io::Result<(Ending, String)> {
    let shell = |program| {
        let mut command = bench.command(program);
        command.args(["-c", "--", line]);
        run_adjusted(command, timeout, live, adjust)
    };
    match shell("bash").await {
        Err(error) if error.kind() == ErrorKind::NotFound => shell("/bin/sh").await,
        ran => ran,
    }
}

/// Like [`run`], with no shell in between.
pub(crate) async fn run_program(
    command: std::process::Command,
    timeout: Duration,
    live: &(dyn Fn(&str) + Send + Sync),
) -> io::Result<(Ending, String)> {
    run_adjusted(command, timeout, live, &|_| Ok(())).await
}

async fn run_adjusted(
    command: std::process::Command,
    timeout: Duration,
    live: &(dyn Fn(&str) + Send + Sync),
    adjust: &Adjust<'_>,
) -> io::Result<(Ending, String)> {
    let (reader, writer) = io::pipe()?;
    let mut pipe = Receiver::from_owned_fd(reader.into())?;
    let mut shell = Shell::start(command, writer, adjust)?;

    let mut capture = Capture::default();
    let mut buffer = vec![0; READ_BYTES];
    let report = |capture: &mut Capture| match capture.news().as_str() {
        "" => {}
        news => live(news),
    };
    let mut deadline = pin!(sleep(timeout));
    let mut quiet_period = pin!(sleep(Duration::ZERO));
    let (mut pipe_is_open, mut has_news) = (true, false);
    // The shell's exit ends the call, not the pipe's: a background process may hold that open.
    let ending = loop {
        tokio::select! {
            // The pipe comes last, or a flood would starve the rest.
            biased;
            status = shell.0.wait() => break Ending::Exited(status?),
            () = &mut deadline => break Ending::TimedOut,
            () = &mut quiet_period, if has_news => {
                report(&mut capture);
                has_news = false;
                quiet_period.as_mut().reset(Instant::now() + NEWS_INTERVAL);
            }
            read = pipe.read(&mut buffer), if pipe_is_open => match read? {
                0 => pipe_is_open = false,
                count => {
                    capture.push(&buffer[..count]);
                    has_news = true;
                }
            },
        }
    };
    drop(shell);

    read_what_is_left(&pipe, &mut buffer, &mut capture);
    report(&mut capture);
    // Without a reader, a server left in the background would die of SIGPIPE when it next logs.
    tokio::spawn(async move { tokio::io::copy(&mut pipe, &mut tokio::io::sink()).await });
    Ok((ending, capture.into_text()))
}

/// Asks the kernel, since the runtime may not have heard yet that the pipe is readable. Stops
/// after one pipeful, since a background process may write for ever.
fn read_what_is_left(pipe: &Receiver, buffer: &mut [u8], capture: &mut Capture) {
    let mut taken = 0;
    while taken < PIPE_BYTES
        && let Ok(count @ 1..) = nix::unistd::read(pipe, buffer)
    {
        capture.push(&buffer[..count]);
        taken += count;
    }
}

/// Kills its whole process group if it is dropped before the shell has exited.
struct Shell(Child);

impl Shell {
    fn start(
        mut command: std::process::Command,
        output: PipeWriter,
        adjust: &Adjust<'_>,
    ) -> io::Result<Self> {
        command.process_group(0).stdout(output.try_clone()?).stderr(output);
        adjust(&mut command)?;
        Command::from(command).spawn().map(Self)
    }
}

impl Drop for Shell {
    fn drop(&mut self) {
        // There is an id only until the shell is reaped, so it cannot be another group's by now.
        if let Some(id) = self.0.id() {
            _ = killpg(Pid::from_raw(id.cast_signed()), Signal::SIGKILL);
        }
    }
}
