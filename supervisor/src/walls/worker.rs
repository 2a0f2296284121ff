//! One worker process, from the supervisor's side.

use std::io;
use std::os::unix::net;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use stell_proto::Problem;
use stell_proto::channel::{self, MAX_MESSAGE_BYTES};
use stell_proto::worker::v1::worker_client::WorkerClient;
use stell_proto::worker::v1::{Assignment, Empty, StockRequest};
use stell_sandbox::{Launch, Policy, Program};
use tokio::io::AsyncReadExt;
use tokio::net::UnixStream;
use tokio::net::unix::pipe;
use tokio::time::{sleep, timeout};
use tonic::Code;
use tonic::transport::Channel;

use super::runner::{Runner, Running};
use super::site::Site;
use crate::paths::text;
use crate::setup::Variables;

const HEARTBEAT: Duration = Duration::from_secs(2);
/// Counted one by one, so that a machine which has slept does not find its workers hung.
const MISSED_HEARTBEATS: u32 = 5;
pub(crate) const MAX_LAST_WORDS: u64 = 2 << 10;

pub(crate) type Client = WorkerClient<Channel>;

#[derive(Debug)]
pub(crate) struct Worker {
    process: Box<dyn Running>,
    client: Client,
    /// What it wrote to stderr, once it has ended.
    last_words: Shared<BoxFuture<'static, String>>,
}

impl Worker {
    /// Starts a worker, and returns it with the socket on which it calls the supervisor.
    pub(crate) async fn spawn(
        runner: &dyn Runner,
        site: &Site,
        policy: Policy,
        environment: Variables,
    ) -> Result<(Self, UnixStream), Problem> {
        let pipes =
            || io::Result::Ok((net::UnixStream::pair()?, net::UnixStream::pair()?, io::pipe()?));
        let ((requests, stdin), (kernel, stdout), (errors, stderr)) =
            pipes().map_err(Problem::failed)?;
        let browser = site.setup.settings.browser.executable(&site.setup.user_home);
        let assignment = Assignment {
            workspace: text(&site.workspace),
            directory: text(&site.directory),
            hidden: site.hidden().patterns(),
            unsearchable: site.unsearchable()?.patterns(),
            policy: serde_json::to_string(&(runner.tier(), &policy)).map_err(Problem::failed)?,
            environment: environment.clone(),
            browser: browser.map(|program| program.to_string_lossy().into_owned()),
        };
        let (directory, stdio) =
            (site.workspace.clone(), [stdin.into(), stdout.into(), stderr.into()]);
        let launch = Launch { policy, program: Program::Worker, directory, environment, stdio };
        let process = runner.launch(launch).await?;

        let channel = channel::over(channel::adopt(requests).map_err(Problem::failed)?);
        let errors = pipe::Receiver::from_owned_fd(errors.into()).map_err(Problem::failed)?;
        let worker = Self {
            process,
            client: WorkerClient::new(channel).max_decoding_message_size(MAX_MESSAGE_BYTES),
            last_words: read_last_words(errors).boxed().shared(),
        };
        worker.attend(async { Ok(worker.client().assign(assignment).await?) }).await?;
        Ok((worker, channel::adopt(kernel).map_err(Problem::failed)?))
    }

    pub(crate) fn pid(&self) -> u32 {
        self.process.pid()
    }

    pub(crate) fn client(&self) -> Client {
        self.client.clone()
    }

    pub(crate) async fn kill(&self) {
        self.process.kill().await;
    }

    /// Lends the user's packages to the agents' caches, and returns any warnings.
    pub(crate) async fn stock(&self, site: &Site) -> Result<Vec<String>, Problem> {
        self.stock_from(site, site.setup.confined_variables()).await
    }

    /// As `stock`, from the caches that `environment` names.
    pub(crate) async fn stock_from(
        &self,
        site: &Site,
        environment: Variables,
    ) -> Result<Vec<String>, Problem> {
        let request = StockRequest {
            caches: text(&site.setup.project.caches()),
            home: text(&site.setup.user_home),
            environment,
        };
        Ok(self.client().stock(request).await?.into_inner().warnings)
    }

    /// Waits for work that depends on this worker. If the worker dies or hangs first, it is killed,
    /// and the error has the code `Unavailable` and says what became of it.
    pub(crate) fn attend<T>(
        &self,
        work: impl Future<Output = Result<T, Problem>>,
    ) -> impl Future<Output = Result<T, Problem>> {
        let work = Box::pin(work);
        async {
            let hung = tokio::select! {
                result = work => match result {
                    // The socket closes a moment before the exit status is known.
                    Err(problem) if is_loss(&problem) => timeout(HEARTBEAT, self.process.wait()).await.is_err(),
                    result => return result,
                },
                _ = self.process.wait() => false,
                () = self.flatline() => true,
            };
            Err(self.give_up(hung).await)
        }
    }

    async fn give_up(&self, hung: bool) -> Problem {
        self.kill().await;
        let fate = if hung { "stopped answering".to_owned() } else { self.process.wait().await };
        let words = timeout(HEARTBEAT, self.last_words.clone()).await.unwrap_or_default();
        let cause = [format!("the worker {fate}"), words].join(": ");
        Problem::new(Code::Unavailable, cause.trim_end_matches(": "))
    }

    async fn flatline(&self) {
        let mut missed = 0;
        while missed < MISSED_HEARTBEATS {
            let mut client = self.client();
            if missed == 0 {
                sleep(HEARTBEAT).await;
            }
            let beat = timeout(HEARTBEAT, client.ping(Empty {})).await;
            missed = if beat.is_ok() { 0 } else { missed + 1 };
        }
    }
}

/// Whether an error means that a worker is gone, rather than that it could not do something.
pub(crate) fn is_loss(problem: &Problem) -> bool {
    problem.code == Code::Unavailable
}

async fn read_last_words(errors: pipe::Receiver) -> String {
    let mut bytes = Vec::new();
    let _ = errors.take(MAX_LAST_WORDS).read_to_end(&mut bytes).await;
    String::from_utf8_lossy(&bytes).trim().to_owned()
}
