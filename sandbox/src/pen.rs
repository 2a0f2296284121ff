//! The supervisor's handle on one keeper.

use std::fs::File;
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::os::fd::{AsFd, OwnedFd};
use std::path::PathBuf;
use std::process::Stdio;

use tokio::process::{Child, Command};
use tokio::sync::Mutex;

use crate::forward::Forwards;
use crate::wire::{Assignment, Line, Opened, Order, Role, Setup};
use crate::{
    Enforcer, Error, Launch, Level, Limits, Policy, Process, Program, Tier, TierChoice, keeper,
    platform,
};

/// What holds for every process in a pen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PenOptions {
    pub tier: TierChoice,
    pub max_landlock_abi: Option<u8>,
    /// Decides whether the pen is confined at all, and whether it shares the machine's network.
    pub level: Level,
    pub limits: Limits,
    /// Whether to open a listener for an HTTP proxy, at levels without network.
    pub proxy: bool,
}

/// One agent's processes. Closing or dropping the pen ends them all, and so does our own death.
#[derive(Debug)]
pub struct Pen {
    control: Line,
    keeper: Mutex<Child>,
    setup: Setup,
    limits: Limits,
    landlock_abi: Option<u8>,
    fallback_reason: Option<String>,
    proxy_listener: Option<TcpListener>,
    proxy_port: Option<u16>,
    forwards: Forwards,
    cgroup: Option<platform::Cgroup>,
}

impl Pen {
    /// Starts a keeper from `executable`, whose `main` must be [`keeper::main`].
    pub async fn open(executable: &File, options: PenOptions) -> Result<Self, Error> {
        let start = |tier| Self::start(executable, options, tier);
        let mut pen = match options.tier {
            _ if options.level == Level::Unrestricted => start(Tier::None).await?,
            TierChoice::Full => start(Tier::Full).await?,
            TierChoice::Landlock => start(Tier::Landlock).await?,
            TierChoice::Auto if cfg!(target_os = "macos") => start(Tier::Seatbelt).await?,
            // A keeper cannot leave a half-made namespace, so the second try takes a new one.
            TierChoice::Auto => match start(Tier::Full).await {
                Err(Error::Tier { reason, .. }) => {
                    let mut pen = start(Tier::Landlock).await?;
                    pen.fallback_reason = Some(reason);
                    pen
                }
                outcome => outcome?,
            },
        };
        if options.proxy && !options.level.has_network() {
            let listener = pen.listen(0).await?;
            pen.proxy_port = Some(listener.local_addr()?.port());
            pen.proxy_listener = Some(listener);
        }
        Ok(pen)
    }

    async fn start(executable: &File, options: PenOptions, tier: Tier) -> Result<Self, Error> {
        let PenOptions { level, max_landlock_abi, limits, .. } = options;
        let (control, far_end) = Line::pair()?;
        let keeper = Command::new(platform::path_of(executable)?)
            .arg0(keeper::EXECUTABLE)
            .arg(keeper::ARGUMENT)
            .env_clear()
            .current_dir("/")
            .stdin(far_end)
            .stdout(Stdio::null())
            .spawn()?;
        let setup = Setup { tier, level, max_landlock_abi };
        control.send(&setup, &[]).await?;
        let cgroup = match keeper.id() {
            Some(pid) if tier != Tier::None => platform::Cgroup::enclose(pid, limits).await,
            _ => None,
        };
        let opened = control.receive::<Opened>().await?.ok_or_else(keeper_gone)?;
        Ok(Self {
            landlock_abi: opened.message.map_err(|reason| Error::Tier { tier, reason })?,
            control,
            keeper: Mutex::new(keeper),
            setup,
            limits,
            fallback_reason: None,
            proxy_listener: None,
            proxy_port: None,
            forwards: Forwards::default(),
            cgroup,
        })
    }

    pub fn tier(&self) -> Tier {
        self.setup.tier
    }

    /// Why [`TierChoice::Auto`] did not get the full tier.
    pub fn fallback_reason(&self) -> Option<&str> {
        self.fallback_reason.as_deref()
    }

    pub fn landlock_abi(&self) -> Option<u8> {
        self.landlock_abi
    }

    pub fn enforcer(&self) -> Enforcer {
        if self.cgroup.is_some() { Enforcer::Cgroup } else { Enforcer::Rlimits }
    }

    /// What `TMPDIR` must be for a process under `policy`.
    pub fn temp_dir(&self, policy: &Policy) -> PathBuf {
        if policy.covers_tmp(self.tier()) { "/tmp".into() } else { policy.temp.clone() }
    }

    /// The listener at which the pen's connections to [`Pen::proxy_port`] arrive. It blocks.
    pub fn take_proxy_listener(&mut self) -> Option<TcpListener> {
        self.proxy_listener.take()
    }

    /// The proxy's port on 127.0.0.1, as processes in the pen see it.
    pub fn proxy_port(&self) -> Option<u16> {
        self.proxy_port
    }

    /// Starts a process, and returns once it is confined.
    pub async fn spawn(&self, launch: Launch) -> Result<Process, Error> {
        let Launch { policy, program, directory, environment, stdio } = launch;
        let role = match program {
            Program::Worker => Role::Worker,
            Program::Command(words) => Role::Command(words),
        };
        self.assign(Assignment { environment, ..self.assignment(role, policy, directory) }, stdio)
            .await
    }

    pub(crate) fn assignment(&self, role: Role, policy: Policy, directory: PathBuf) -> Assignment {
        Assignment {
            role,
            policy,
            directory,
            environment: Default::default(),
            proxy_port: self.proxy_port,
            limits: self.limits,
            enforcer: self.enforcer(),
        }
    }

    pub(crate) async fn assign(
        &self,
        assignment: Assignment,
        stdio: [OwnedFd; 3],
    ) -> Result<Process, Error> {
        let (pen, policy) = (self.setup.level, assignment.policy.level);
        if policy != pen && (pen == Level::Unrestricted || policy > pen.max(Level::Workspace)) {
            return Err(Error::Level { pen, policy });
        }
        if self.setup.has_private_network() {
            for &port in &assignment.policy.ports {
                self.forwards.ensure(port, self.listen(port)).await;
            }
        }
        let (leash, far_end) = Line::pair()?;
        let [stdin, stdout, stderr] = stdio.each_ref().map(AsFd::as_fd);
        self.control.send(&Order::Launch, &[far_end.as_fd(), stdin, stdout, stderr]).await?;
        drop((far_end, stdio));
        leash.send(&assignment, &[]).await?;
        Process::started(leash).await
    }

    /// Listens on the loopback that the pen's processes see.
    async fn listen(&self, port: u16) -> io::Result<TcpListener> {
        if !self.setup.has_private_network() {
            return TcpListener::bind((Ipv4Addr::LOCALHOST, port));
        }
        let (line, far_end) = Line::pair()?;
        self.control.send(&Order::Listen { port }, &[far_end.as_fd()]).await?;
        drop(far_end);
        let mut answer = line.receive::<Result<(), String>>().await?.ok_or_else(keeper_gone)?;
        answer.message.map_err(io::Error::other)?;
        answer.descriptors.pop().map(TcpListener::from).ok_or_else(keeper_gone)
    }

    /// Ends every process in the pen, and returns when they are gone.
    pub async fn close(&self) {
        self.control.hang_up();
        // Wardens hold the keeper's socket too, so this outlasts a keeper that was killed.
        let _ = self.control.receive::<Opened>().await;
        let _ = self.keeper.lock().await.wait().await;
        self.forwards.stop().await;
    }
}

pub(crate) fn keeper_gone() -> io::Error {
    io::Error::new(io::ErrorKind::UnexpectedEof, "it ended without an answer")
}
