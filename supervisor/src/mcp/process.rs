//! A server's process, in a pen of its own. It may do what an agent's commands may, and what its
//! own grants add. Its package cache is its own too, since agents can poison theirs. A server that
//! is a package has only its own grants, and can read its code.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use stell_mcp::{Confinement, Error, Log, ServerSettings};
use stell_proto::Problem;
use stell_proto::v1::{Caller, Overrides};
use stell_sandbox::{Launch, Level, Loopback, Pen, Policy, Process, Program, absolute};
use tokio::net::unix::pipe;
use tokio::time::timeout;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};

use super::packages::{self, Depot};
use super::server::Standing;
use super::{Server, hatch, hosts};
use crate::paths::text;
use crate::setup::{Setup, Variables};
use crate::supervisor::Supervisor;
use crate::walls::pen;
use crate::walls::sentry::Sentry;
use crate::walls::site::Site;
use crate::walls::worker::Worker;

/// For it to end by itself once its input has.
const GRACE: Duration = Duration::from_secs(1);
const LAST_LINES: usize = 8;
const LAST_BYTES: usize = 1_000;

#[derive(Debug)]
pub(super) struct Confined {
    pen: Pen,
    process: Process,
    policy: Policy,
    standing: Standing,
    /// The protected paths that the kernel does not hold for it.
    pub(super) unguarded: Vec<PathBuf>,
    proxy: Option<hosts::Proxy>,
    /// The server's, and how much it held before this process started.
    log: (Log, u64),
    /// Reads its stderr.
    reader: (TaskTracker, AbortOnDropHandle<()>),
}

impl Confined {
    /// Returns it with its output and its input.
    pub(super) async fn spawn(
        server: &Server,
        settings: &ServerSettings,
        supervisor: &Supervisor,
        setup: &Setup,
    ) -> Result<(Self, pipe::Receiver, pipe::Sender), Error> {
        let spawned = Self::try_spawn(server, settings, supervisor, setup).await;
        spawned.map_err(|problem| Error::Failed(problem.message))
    }

    async fn try_spawn(
        server: &Server,
        settings: &ServerSettings,
        supervisor: &Supervisor,
        setup: &Setup,
    ) -> Result<(Self, pipe::Receiver, pipe::Sender), Problem> {
        let mut site = site(server, settings, setup)?;
        let (root, home) = (site.workspace.clone(), &setup.user_home);
        // Even one that only reads needs its packages.
        let level = level(settings, setup);
        let pen = pen::open(&supervisor.executable, &site, level.max(Level::Workspace)).await?;
        let mut policy = site.policy(level.max(Level::Workspace));
        let mut environment = pen::variables(&pen, &policy, &site);
        environment.extend(own_variables(&site, &policy));
        if settings.package.is_some() {
            // `uv run` would make it beside the code, which is read-only.
            let folder = site.setup.project.caches().join("uv-project");
            environment.insert("UV_PROJECT_ENVIRONMENT".to_owned(), text(&folder));
        }
        environment.extend(settings.env.clone());
        if settings.serves_http() {
            pen.loopback().ok_or_else(shared_loopback)?;
            environment.extend(hatch::variables());
        }
        policy.read_only.extend(code(settings, setup));
        if level == Level::ReadOnly {
            let own = settings.allow_write.iter().map(|path| absolute(path, &root, home));
            policy.writable = own.chain([site.setup.project.caches()]).collect();
            policy.level = level;
        }
        pen::gaps(&pen, &policy, &site)?;
        let unguarded = Sentry::paths(&site, pen.tier(), &policy);
        let proxy = hosts::Proxy::open(&pen, &site.setup, server)?;

        if level != Level::Unrestricted {
            // It borrows the user's npm settings and browsers, but none of the project's packages.
            site.workspace = site.setup.project.caches();
            let (worker, _kernel) =
                Worker::spawn(&pen, &site, policy.clone(), environment.clone()).await?;
            worker.attend(worker.stock(&site)).await?;
            worker.kill().await;
        }

        let directory = absolute(settings.cwd.as_deref().unwrap_or("."), &root, home);
        environment.insert("PWD".to_owned(), text(&directory));
        let words = settings.command.iter().chain(&settings.args).map(OsString::from).collect();
        let pipes = || io::Result::Ok((pipe::pipe()?, pipe::pipe()?, pipe::pipe()?));
        let ((input, stdin), (stdout, output), (stderr, errors)) =
            pipes().map_err(Problem::failed)?;
        let stdio = || {
            Ok([stdin.into_blocking_fd()?, stdout.into_blocking_fd()?, stderr.into_blocking_fd()?])
        };
        let stdio = stdio().map_err(|error: io::Error| Problem::failed(error))?;
        let log = (server.log.clone(), server.log.position());
        let launch = Launch {
            policy: policy.clone(),
            program: Program::Command(words),
            directory,
            environment,
            stdio,
        };
        let process = pen.spawn(launch).await.map_err(Problem::failed)?;

        let tracker = TaskTracker::new();
        let reader = AbortOnDropHandle::new(tracker.spawn(server.log.clone().fill_from(errors)));
        tracker.close();
        let (reader, standing) = ((tracker, reader), server.standing);
        Ok((Self { pen, process, policy, standing, unguarded, proxy, log, reader }, output, input))
    }

    pub(super) fn loopback(&self) -> Result<Loopback, Error> {
        self.pen.loopback().ok_or_else(|| Error::Failed(shared_loopback().message))
    }

    /// Waits until it has ended, and says why.
    pub(super) async fn death(&self) -> Error {
        let status = self.process.wait().await;
        let _ = timeout(GRACE, self.reader.0.wait()).await;
        Error::Broken(self.with_last_words(format!("it has ended ({status})")))
    }

    /// The error of a request, with what the process can add to it.
    pub(super) async fn diagnose(&self, error: Error) -> Error {
        match error {
            Error::Broken(_) => timeout(GRACE * 2, self.death()).await.unwrap_or(error),
            Error::Failed(why) => Error::Broken(self.with_last_words(why)),
            other => Error::Failed(self.with_last_words(other.to_string())),
        }
    }

    fn with_last_words(&self, mut text: String) -> String {
        let printed = self.log.0.text_since(self.log.1);
        let mut lines: Vec<_> =
            printed.lines().rev().filter(|line| !line.trim().is_empty()).take(LAST_LINES).collect();
        lines.reverse();
        let last = lines.join("\n");
        if !last.is_empty() {
            let last = &last[last.ceil_char_boundary(last.len().saturating_sub(LAST_BYTES))..];
            text += &format!("\nIt last printed:\n{last}");
        }
        text.extend(self.denial(&printed).map(|denial| format!("\n{denial}")));
        text
    }

    /// What the sandbox has stopped, going by the proxy and by `output`, and what would help.
    pub(super) fn denial(&self, output: &str) -> Option<String> {
        let of_proxy = self.proxy.as_ref().and_then(hosts::Proxy::take_denial);
        let denial = of_proxy.or_else(|| self.policy.denial(self.pen.tier(), output))?;
        Some(self.standing.explain(&denial))
    }

    /// So that a call is not blamed for what came before it.
    pub(super) fn forget_denial(&self) {
        self.proxy.as_ref().and_then(hosts::Proxy::take_denial);
    }

    pub(super) async fn close(&self) {
        let _ = timeout(GRACE, self.process.wait()).await;
        self.pen.close().await;
    }
}

pub(super) fn level(settings: &ServerSettings, setup: &Setup) -> Level {
    settings.sandbox.map_or(setup.settings.sandbox.level, |own| match own {
        Confinement::ReadOnly => Level::ReadOnly,
        Confinement::Workspace => Level::Workspace,
        Confinement::FullAccess => Level::FullAccess,
        Confinement::Unrestricted => Level::Unrestricted,
    })
}

/// The user's checkout, as if the settings held the server's grants. PATH leads to no program
/// that an agent could have planted.
fn site(server: &Server, settings: &ServerSettings, agents: &Setup) -> Result<Site, Problem> {
    let (project, environment) = (&agents.project, agents.variables().clone());
    let caller =
        Caller { directory: text(&project.location.root), environment, ..Caller::default() };
    let mut setup = Setup::of_caller(&project.home, caller, &Overrides::default())?;
    (setup.project.location, setup.project.folder) =
        (project.location.clone(), server.folder.path.clone());
    let mut sandbox = agents.settings.sandbox.clone();
    let mut granted = settings;
    if let Some(code) = code(settings, agents) {
        packages::require_outside_home(settings, agents)?;
        if !code.is_dir() {
            let code = code.display();
            return Err(Problem::failed(format!(
                "its code is not in {code}; remove it, and import it"
            )));
        }
        (sandbox.allow_read, sandbox.allow_write) = (vec![code], Vec::new());
        (sandbox.allow_ports, sandbox.allow_env) = (Vec::new(), Vec::new());
        sandbox.allow_hosts.clear();
        // As in its review, no variable's value can name a runner.
        granted = &server.settings;
    }
    sandbox.allow_read.extend_from_slice(&settings.allow_read);
    sandbox.allow_write.extend_from_slice(&settings.allow_write);
    sandbox.allow_ports.extend_from_slice(&settings.allow_ports);
    sandbox.allow_env.extend_from_slice(&settings.allow_env);
    sandbox.allow_hosts.extend(hosts::granted(granted, agents)?);
    setup.settings.sandbox = sandbox;
    Site::of_checkout(Arc::new(setup), server.folder.path.join("tmp"))
}

/// The folder with a package's files.
pub(super) fn code(settings: &ServerSettings, setup: &Setup) -> Option<PathBuf> {
    settings.package.as_deref().map(|package| Depot::of(&setup.project.home).files(package))
}

fn shared_loopback() -> Problem {
    Problem::failed(
        "it serves HTTP, which other users of this machine could reach: only the sandbox's full tier, below full-access, gives it a loopback of its own",
    )
}

fn own_variables(site: &Site, policy: &Policy) -> Variables {
    let variables = [
        // Without it Node's `fetch` ignores the proxy.
        ("NODE_USE_ENV_PROXY", "1".to_owned()),
        ("UV_TOOL_DIR", text(&site.setup.project.caches().join("uv-tools"))),
    ];
    let confined = variables.into_iter().filter(|_| policy.level != Level::Unrestricted);
    confined.map(|(name, value)| (name.to_owned(), value)).collect()
}
