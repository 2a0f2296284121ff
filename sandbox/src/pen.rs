//! The supervisor's handle on one keeper.

mod succession;

use std::fs::File;
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tokio::process::{Child, Command};
use tokio::sync::Mutex;

use crate::forward::{Forwards, Loopback, Outlet};
use crate::transport::Line;
use crate::wire::{Assignment, Opened, Order, Role, Setup};
use crate::{
    Enforcer, Error, Launch, Level, Limits, Policy, Process, Program, Tier, TierChoice, keeper,
    platform,
};

/// What holds for every process in a pen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PenOptions {
    pub tier: TierChoice,
    pub max_landlock_abi: Option<u8>,
    /// Decides whether the pen is confined at all, and whether it shares the machine's network.
    pub level: Level,
    pub limits: Limits,
    /// Whether to open a listener for an HTTP proxy, at levels without network.
    pub proxy: bool,
}

/// One agent's processes. Closing the pen ends them all. Dropping it, or our own death, ends all
/// but the jobs that have been [entrusted](crate::Job::entrust) to the keeper.
#[derive(Debug)]
pub struct Pen {
    control: Arc<Line>,
    facts: Facts,
    proxy_listener: Option<TcpListener>,
    forwards: Forwards,
    /// An inherited pen has neither: its keeper is not our child, and a later pen removes its cgroup.
    keeper: Option<Mutex<Child>>,
    _cgroup: Option<platform::Cgroup>,
}

/// What is settled when a pen is opened.
#[derive(Debug, Serialize, Deserialize)]
struct Facts {
    options: PenOptions,
    setup: Setup,
    landlock_abi: Option<u8>,
    fallback_reason: Option<String>,
    proxy_port: Option<u16>,
    enforcer: Enforcer,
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
                    pen.facts.fallback_reason = Some(reason);
                    pen
                }
                outcome => outcome?,
            },
        };
        if options.proxy && !options.level.has_network() {
            let listener = pen.listen(0).await?;
            pen.facts.proxy_port = Some(listener.local_addr()?.port());
            pen.proxy_listener = Some(listener);
        }
        Ok(pen)
    }

    async fn start(executable: &File, options: PenOptions, tier: Tier) -> Result<Self, Error> {
        let PenOptions { level, max_landlock_abi, limits, .. } = options;
        if tier == Tier::Landlock {
            platform::adopt_orphans()?;
        }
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
        let facts = Facts {
            options,
            setup,
            landlock_abi: opened.message.map_err(|reason| Error::Tier { tier, reason })?,
            fallback_reason: None,
            proxy_port: None,
            enforcer: if cgroup.is_some() { Enforcer::Cgroup } else { Enforcer::Rlimits },
        };
        Ok(Self { keeper: Some(Mutex::new(keeper)), _cgroup: cgroup, ..Self::new(control, facts) })
    }

    fn new(control: Line, facts: Facts) -> Self {
        let (control, forwards) = (Arc::new(control), Forwards::default());
        Self { control, facts, proxy_listener: None, forwards, keeper: None, _cgroup: None }
    }

    pub fn options(&self) -> PenOptions {
        self.facts.options
    }

    pub fn tier(&self) -> Tier {
        self.facts.setup.tier
    }

    /// Why [`TierChoice::Auto`] did not get the full tier.
    pub fn fallback_reason(&self) -> Option<&str> {
        self.facts.fallback_reason.as_deref()
    }

    pub fn landlock_abi(&self) -> Option<u8> {
        self.facts.landlock_abi
    }

    pub fn enforcer(&self) -> Enforcer {
        self.facts.enforcer
    }

    /// Whether its processes have a loopback of their own.
    pub fn has_private_network(&self) -> bool {
        self.facts.setup.has_private_network()
    }

    /// That loopback, if they have one.
    pub fn loopback(&self) -> Option<Loopback> {
        self.has_private_network().then(|| Loopback(self.control.clone()))
    }

    /// What `TMPDIR` must be for a process under `policy`.
    pub fn temp_dir(&self, policy: &Policy) -> PathBuf {
        if policy.covers_tmp(self.tier()) { "/tmp".into() } else { policy.temp.clone() }
    }

    /// The listener at which the pen's connections to [`Pen::proxy_port`] arrive.
    pub fn proxy_listener(&self) -> Option<&TcpListener> {
        self.proxy_listener.as_ref()
    }

    /// The proxy's port on 127.0.0.1, as processes in the pen see it.
    pub fn proxy_port(&self) -> Option<u16> {
        self.facts.proxy_port
    }

    /// Starts a process, and returns once it is confined.
    pub async fn spawn(&self, launch: Launch) -> Result<Process, Error> {
        self.spawn_by(Order::Launch, launch).await
    }

    /// As [`Pen::spawn`], but [`Pen::clear`] spares it. Unlike a job, it dies with us.
    pub async fn lodge(&self, launch: Launch) -> Result<Process, Error> {
        self.spawn_by(Order::Lodge, launch).await
    }

    async fn spawn_by(&self, order: Order, launch: Launch) -> Result<Process, Error> {
        let Launch { policy, program, directory, environment, stdio } = launch;
        let role = match program {
            Program::Worker => Role::Worker,
            Program::Command(words) => Role::Command(words),
        };
        let assignment = Assignment { environment, ..self.assignment(role, policy, directory) };
        self.assign(order, assignment, stdio).await
    }

    pub(crate) fn assignment(&self, role: Role, policy: Policy, directory: PathBuf) -> Assignment {
        Assignment {
            role,
            policy,
            directory,
            environment: Default::default(),
            proxy_port: self.facts.proxy_port,
            limits: self.facts.options.limits,
            enforcer: self.enforcer(),
        }
    }

    pub(crate) async fn assign(
        &self,
        order: Order,
        assignment: Assignment,
        stdio: [OwnedFd; 3],
    ) -> Result<Process, Error> {
        let fds = stdio.each_ref().map(AsFd::as_fd);
        let leash = self.launch(order, &assignment, &fds).await?;
        drop(stdio);
        Process::started(leash).await
    }

    /// Has a warden forked and given its assignment, and returns its leash.
    pub(crate) async fn launch(
        &self,
        order: Order,
        assignment: &Assignment,
        fds: &[BorrowedFd<'_>],
    ) -> Result<Line, Error> {
        let (pen, policy) = (self.facts.setup.level, assignment.policy.level);
        if policy != pen && (pen == Level::Unrestricted || policy > pen.max(Level::Workspace)) {
            return Err(Error::Level { pen, policy });
        }
        self.forward_grants(&assignment.policy).await;
        let leash = self.control.order(&order, fds).await?;
        leash.send(assignment, &[]).await?;
        Ok(leash)
    }

    /// Brings the ports that `policy` grants into a private network. Each launch does this itself.
    pub async fn forward_grants(&self, policy: &Policy) {
        for &port in policy.ports.iter().filter(|_| self.has_private_network()) {
            self.forwards.ensure(port, self.listen(port)).await;
        }
    }

    /// Leads the connections at `listener`, if the pen needs one, to `port` on its loopback.
    pub(crate) async fn outlet(
        &self,
        port: u16,
        listener: Option<TcpListener>,
    ) -> io::Result<Outlet> {
        let Some(listener) = listener else { return Ok(Outlet::direct(port)) };
        let outlet = Outlet::relayed(listener, self.control.clone(), port)?;
        self.forwards.exempt(outlet.host_port).await;
        Ok(outlet)
    }

    /// Listens on the loopback that the pen's processes see.
    async fn listen(&self, port: u16) -> io::Result<TcpListener> {
        if !self.has_private_network() {
            return TcpListener::bind((Ipv4Addr::LOCALHOST, port));
        }
        self.control.fetch(&Order::Listen { port }).await.map(TcpListener::from)
    }

    /// Gives an order, and waits until it has been carried out.
    pub(crate) async fn tell(&self, order: Order, fds: &[BorrowedFd<'_>]) -> io::Result<()> {
        self.control.ask(&order, fds).await.map(drop)
    }

    /// Ends every process but the jobs and the lodgers, and returns when they are gone.
    pub async fn clear(&self) -> Result<(), Error> {
        Ok(self.tell(Order::Clear, &[]).await?)
    }

    /// Ends every process in the pen, and returns when they are gone.
    pub async fn close(&self) {
        // A keeper that cannot be told has ended already.
        let _ = self.control.order(&Order::Close, &[]).await;
        // Wardens hold the keeper's socket too, so this outlasts a keeper that was killed.
        let _ = self.control.receive::<Opened>().await;
        if let Some(keeper) = &self.keeper
            && keeper.lock().await.wait().await.is_ok_and(|status| !status.success())
        {
            platform::kill_fallen();
        }
        self.forwards.stop().await;
    }
}

pub(crate) fn keeper_gone() -> io::Error {
    io::Error::new(io::ErrorKind::UnexpectedEof, "it ended without an answer")
}
