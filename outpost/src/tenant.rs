//! The pod's pen, and the one worker in it.

use std::fs::File;
use std::io;
use std::os::unix::net;
use std::os::unix::process::ExitStatusExt;

use stell_proto::worker::v1::{Ending, LaunchRequest, OpenRequest};
use stell_proto::{Problem, channel};
use stell_sandbox::{Launch, PathSet, Pen, Policy, Process, Program};
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;
use tokio::net::{TcpListener, UnixStream};
use tokio::sync::{Mutex, OnceCell};
use tokio::task::spawn_blocking;

const MAX_LAST_WORDS: u64 = 2 << 10;

#[derive(Debug)]
pub(crate) struct Tenant {
    pub(crate) pen: Pen,
    hidden: PathSet,
    /// With its stderr.
    worker: OnceCell<(Process, Mutex<pipe::Receiver>)>,
}

impl Tenant {
    /// Where no tier can be had, this fails as it would on the supervisor's machine.
    pub(crate) async fn open(executable: &File, request: OpenRequest) -> Result<Self, Problem> {
        let options = serde_json::from_str(&request.options).map_err(Problem::invalid)?;
        let hidden = PathSet::from_patterns(request.hidden).map_err(Problem::invalid)?;
        let pen = Pen::open(executable, options).await.map_err(|error| {
            Problem::failed(format!("the pod cannot confine its commands: {error}"))
                .hint("choose nodes that have Landlock, with the runner's `node_selector`")
        })?;
        Ok(Self { pen, hidden, worker: OnceCell::new() })
    }

    pub(crate) fn proxy_listener(&self) -> Result<TcpListener, Problem> {
        let listener = self.pen.proxy_listener().ok_or_else(|| Problem::failed("it has no proxy"));
        let listener = listener?.try_clone().map_err(Problem::failed)?;
        let listener =
            listener.set_nonblocking(true).and_then(|()| TcpListener::from_std(listener));
        listener.map_err(Problem::failed)
    }

    /// Starts the worker, and gives the far ends of its standard input and output.
    pub(crate) async fn launch(&self, request: LaunchRequest) -> Result<[UnixStream; 2], Problem> {
        let LaunchRequest { policy, directory, environment } = request;
        let mut policy: Policy = serde_json::from_str(&policy).map_err(Problem::invalid)?;
        let hidden = self.hidden.clone();
        let found = spawn_blocking(move || hidden.expand()).await.map_err(Problem::failed)?;
        // As in any worktree, a match in the workspace is the agent's own.
        policy.hidden.extend(found.into_iter().filter(|it| !it.starts_with(&policy.workspace)));

        let pipes =
            || io::Result::Ok((net::UnixStream::pair()?, net::UnixStream::pair()?, io::pipe()?));
        let ((input, stdin), (output, stdout), (errors, stderr)) =
            pipes().map_err(Problem::failed)?;
        let launch = Launch {
            policy,
            program: Program::Worker,
            directory: directory.into(),
            environment,
            stdio: [stdin.into(), stdout.into(), stderr.into()],
        };
        let process = self.pen.spawn(launch).await.map_err(Problem::failed)?;
        let errors = pipe::Receiver::from_owned_fd(errors.into()).map_err(Problem::failed)?;
        let seated = self.worker.set((process, Mutex::new(errors)));
        seated.map_err(|_| Problem::failed("the pen has a worker already"))?;
        let [input, output] = [input, output].map(|it| channel::adopt(it).map_err(Problem::failed));
        Ok([input?, output?])
    }

    /// Returns when the worker and all that it started are gone.
    pub(crate) async fn wait(&self) -> Result<Ending, Problem> {
        let worker = self.worker.get().ok_or_else(|| Problem::failed("the pen has no worker"));
        let (process, errors) = worker?;
        let (status, mut last_words) = (process.wait().await.into_raw(), Vec::new());
        let mut errors = errors.lock().await;
        let _ = (&mut *errors).take(MAX_LAST_WORDS).read_to_end(&mut last_words).await;
        Ok(Ending { status, last_words })
    }
}
