//! The life of the process: becoming the only supervisor, listening, and leaving.

mod diagnostics;

use std::fs::{self, File, Permissions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{future, mem, thread};

use nix::sys::resource::{Resource, getrlimit, setrlimit};
use stell_proto::{Home, Problem};
use tokio::net::UnixListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{sleep, timeout};
use tonic::Code;

use crate::access::{self, Listening};
use crate::supervisor::Supervisor;
use crate::upkeep::garbage;
use crate::{api, jobs, memory, turns};

/// How long a supervisor that is starting or leaving may hold the lock without listening.
const HANDOVER: Duration = Duration::from_secs(20);
const WIND_DOWN: Duration = Duration::from_secs(5);
/// By this time the turn that a supervisor was started for has sent its first request.
const HEAD_START: Duration = Duration::from_millis(500);
/// A hundred agents hold about ten each.
const OPEN_FILES: u64 = 16_384;

/// Serves until told to stop, or until it has been idle for `idle_exit`.
///
/// One that a client started `on_demand` prints `ready` once a supervisor listens, be that itself
/// or another, and then lets go of its terminal and its pipes.
pub fn serve(
    home: Home,
    on_demand: bool,
    idle_exit: Option<Duration>,
    listening: Listening,
) -> Result<(), Problem> {
    home.create()?;
    let Some(lock) = become_only(&home)? else {
        return if on_demand {
            report_ready().map_err(Problem::failed)
        } else {
            Err(Problem::new(
                Code::AlreadyExists,
                format!("a supervisor already serves {}", home.path().display()),
            )
            .hint("`stell stop` ends it"))
        };
    };
    fs::set_permissions(home.path(), Permissions::from_mode(0o700))
        .map_err(cannot_use(home.path()))?;
    diagnostics::start(&home.diagnostics_file());
    if let Ok((soft, hard)) = getrlimit(Resource::RLIMIT_NOFILE) {
        let _ = setrlimit(Resource::RLIMIT_NOFILE, OPEN_FILES.clamp(soft, hard), hard);
    }
    let supervisor = Supervisor::new(&home)?;
    let token = token(&home)?;
    let runtime = tokio::runtime::Runtime::new().map_err(Problem::failed)?;
    runtime.spawn_blocking(crate::tools::warm_up);
    let served = runtime.block_on(async {
        let listener = listen(&home.socket())?;
        if on_demand {
            let _ = nix::unistd::setsid();
            report_ready().map_err(Problem::failed)?;
        } else {
            eprintln!("listening on {}", home.socket().display());
        }
        crate::pods::remove_leftovers(&supervisor);
        jobs::inherit_all(&supervisor).await;
        crate::unattended::take_up(&supervisor);
        tokio::spawn(api::serve(supervisor.clone(), listener, token));
        access::start(&supervisor, listening).await?;
        tokio::spawn(recover(supervisor.clone()));
        tokio::spawn(memory::tend(supervisor.clone()));
        tokio::spawn(garbage::empty_trash(supervisor.clone()));
        until_stopped(&supervisor, idle_exit).await.map_err(Problem::failed)?;
        access::finish(&supervisor);
        let _ = fs::remove_file(home.socket());
        wind_down(&supervisor).await;
        supervisor.telemetry.flush().await;
        Ok(())
    });
    // Clients take the end of their connection for the end of the process, so the exit closes both.
    mem::forget((runtime, lock));
    served
}

/// `None` if another supervisor is listening.
fn become_only(home: &Home) -> Result<Option<File>, Problem> {
    let path = home.lock_file();
    let lock = File::create(&path).map_err(cannot_use(&path))?;
    let deadline = Instant::now() + HANDOVER;
    loop {
        match lock.try_lock() {
            Ok(()) => return Ok(Some(lock)),
            Err(TryLockError::Error(error)) => return Err(cannot_use(&path)(error)),
            Err(_) if net::UnixStream::connect(home.socket()).is_ok() => return Ok(None),
            Err(_) if Instant::now() < deadline => thread::sleep(Duration::from_millis(3)),
            Err(_) => {
                return Err(Problem::failed("a supervisor is running, but it does not listen")
                    .hint(format!("end the process that has {} open", path.display())));
            }
        }
    }
}

/// It outlives the supervisor, so that a program which has read it can reconnect.
fn token(home: &Home) -> Result<String, Problem> {
    let stored = fs::read_to_string(home.token_file()).unwrap_or_default();
    if !stored.trim().is_empty() {
        return Ok(stored.trim().to_owned());
    }
    let token = hex::encode(rand::random::<[u8; 32]>());
    stell_store::replace_file(&home.token_file(), token.as_bytes())?;
    Ok(token)
}

fn listen(socket: &Path) -> Result<UnixListener, Problem> {
    let _ = fs::remove_file(socket);
    UnixListener::bind(socket).map_err(|error| match error.kind() {
        io::ErrorKind::InvalidInput => cannot_use(socket)(error)
            .hint("a socket's path has room for about 100 bytes: set a shorter STELL_HOME"),
        _ => cannot_use(socket)(error),
    })
}

fn report_ready() -> io::Result<()> {
    // The client may be gone already.
    let _ = io::stdout().write_all(b"ready\n");
    let nowhere = File::options().write(true).open("/dev/null")?;
    nix::unistd::dup2_stdout(&nowhere)?;
    Ok(nix::unistd::dup2_stderr(&nowhere)?)
}

async fn until_stopped(supervisor: &Supervisor, idle_exit: Option<Duration>) -> io::Result<()> {
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let idle = async {
        match idle_exit {
            Some(period) => supervisor.idle_for(period).await,
            None => future::pending().await,
        }
    };
    let why = tokio::select! {
        () = supervisor.stopping.cancelled() => "asked to",
        () = idle => "idle",
        _ = interrupt.recv() => "interrupted",
        _ = terminate.recv() => "terminated",
    };
    tracing::info!(why, "stopping");
    Ok(())
}

/// Ends the workers and the jobs. Turns stay open in the logs, for the next supervisor.
async fn wind_down(supervisor: &Arc<Supervisor>) {
    supervisor.stopping.cancel();
    if timeout(WIND_DOWN, supervisor.idle_for(Duration::from_millis(5))).await.is_err() {
        tracing::warn!("leaving with work that did not stop in time");
    }
    match supervisor.catalog.query(|index| index.unfinished()) {
        Ok(open) if open.is_empty() => drop(File::create(clean_mark(supervisor))),
        Ok(_) => {}
        Err(error) => tracing::warn!(%error, "the index is behind"),
    }
}

/// Looking for open turns checks the index and every log, which can wait if none was left.
async fn recover(supervisor: Arc<Supervisor>) {
    if fs::remove_file(clean_mark(&supervisor)).is_ok() {
        sleep(HEAD_START).await;
    }
    if !supervisor.stopping.is_cancelled() {
        turns::recover_all(supervisor).await;
    }
}

fn clean_mark(supervisor: &Supervisor) -> PathBuf {
    supervisor.home.path().join("supervisor.clean")
}

fn cannot_use(path: &Path) -> impl FnOnce(io::Error) -> Problem {
    move |error| Problem::failed(format!("cannot use {}: {error}", path.display()))
}
