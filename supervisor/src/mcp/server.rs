//! One server through its starts and ends. A task of its own sees each start through, so that no
//! turn's cancellation leaves it half started for the others.

use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use stell_mcp::{Connection, Error, Inventory, Log, ServerSettings};
use stell_sandbox::Denial;
use tokio::sync::{Notify, watch};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::folder::Folder;
use super::link::Link;
use crate::lock;
use crate::run::Run;
use crate::setup::Setup;
use crate::supervisor::Supervisor;

/// After this long its lists are read again, which also shows whether it still answers.
const FRESH_FOR: Duration = Duration::from_secs(60);
/// How often to look whether the turns that hold it have ended.
const IDLE_CHECK: Duration = Duration::from_secs(1);

#[derive(Debug)]
pub(crate) struct Server {
    /// With their variables unexpanded.
    pub(crate) settings: ServerSettings,
    pub(super) standing: Standing,
    pub(super) folder: Folder,
    pub(super) log: Log,
    state: watch::Sender<State>,
    notes: Mutex<Notes>,
    /// Rung when a turn takes hold of it.
    held: Notify,
    /// Held while its lists are read, so that nobody goes on with those that are being replaced.
    listing: tokio::sync::Mutex<()>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Standing {
    Declared,
    /// It has no settings that the user could add to.
    OnTrial,
}

#[derive(Clone, Debug)]
pub(crate) enum State {
    Stopped,
    Starting,
    Ready(Arc<Link>),
    /// It had been ready, so the next call starts it again.
    Died(Error),
    /// It did not start, and only a new turn or the user tries again.
    Failed(Error),
}

#[derive(Debug)]
struct Notes {
    /// As of its last start, by this supervisor or an earlier one.
    inventory: Option<Arc<Inventory>>,
    /// When that was read. `None` if it is in doubt.
    listed: Option<Instant>,
    /// The turns that may use it, and when one last could.
    runs: Vec<Weak<Run>>,
    needed: Instant,
    /// What it last asked of a login.
    challenge: Option<String>,
    stop: CancellationToken,
}

impl Standing {
    /// What the sandbox has stopped, and what would help.
    pub(super) fn explain(self, Denial { what, grant }: &Denial) -> String {
        let grant = grant.as_deref().unwrap_or("sandbox = \"unrestricted\"");
        match self {
            Self::Declared => {
                format!("{what} The user can add `{grant}` to this server's settings.")
            }
            Self::OnTrial => format!(
                "{what} On trial a server has none of its grants: it can write only $TMPDIR, and \
                 reach only its stand-in, or else the hosts that the user allows."
            ),
        }
    }
}

impl Server {
    pub(super) fn new(settings: ServerSettings, folder: Folder) -> Arc<Self> {
        Self::with_standing(Standing::Declared, settings, folder)
    }

    pub(super) fn with_standing(
        standing: Standing,
        settings: ServerSettings,
        folder: Folder,
    ) -> Arc<Self> {
        let notes = Notes {
            inventory: folder.inventory().map(Arc::new),
            listed: None,
            runs: Vec::new(),
            needed: Instant::now(),
            challenge: None,
            stop: CancellationToken::new(),
        };
        Arc::new(Self {
            settings,
            standing,
            folder,
            log: Log::default(),
            state: watch::Sender::new(State::Stopped),
            notes: Mutex::new(notes),
            held: Notify::new(),
            listing: tokio::sync::Mutex::default(),
        })
    }

    pub(crate) fn state(&self) -> State {
        self.state.borrow().clone()
    }

    pub(crate) fn inventory(&self) -> Option<Arc<Inventory>> {
        lock(&self.notes).inventory.clone()
    }

    pub(crate) fn challenge(&self) -> Option<String> {
        lock(&self.notes).challenge.clone()
    }

    pub(crate) fn log(&self) -> String {
        Some(self.log.text()).filter(|text| !text.is_empty()).unwrap_or_else(|| self.folder.log())
    }

    /// Keeps it from being ended as idle while this turn lasts.
    pub(super) fn hold_for(&self, run: &Arc<Run>) {
        let mut notes = lock(&self.notes);
        notes.runs.retain(|other| other.strong_count() > 0 && other.as_ptr() != Arc::as_ptr(run));
        notes.runs.push(Arc::downgrade(run));
        notes.needed = Instant::now();
        self.held.notify_one();
    }

    /// Lets the next [`Self::connect`] start it although the last start has failed.
    pub(crate) fn forgive(&self) {
        self.state.send_if_modified(|state| {
            let has_failed = matches!(state, State::Failed(_));
            has_failed.then(|| *state = State::Stopped).is_some()
        });
    }

    /// Waits until it is ready and its inventory is current. It is started if need be.
    pub(crate) async fn connect(
        self: &Arc<Self>,
        supervisor: &Arc<Supervisor>,
        setup: &Arc<Setup>,
    ) -> Result<Arc<Link>, Error> {
        let link = self.start(supervisor, setup).await?;
        match self.refresh(&link.connection).await {
            Ok(()) => Ok(link),
            Err(error) => {
                self.log.write(format!("[stell] {error}\n"));
                self.stop_link(&link).await;
                self.start(supervisor, setup).await
            }
        }
    }

    async fn start(
        self: &Arc<Self>,
        supervisor: &Arc<Supervisor>,
        setup: &Arc<Setup>,
    ) -> Result<Arc<Link>, Error> {
        let mut states = self.state.subscribe();
        self.state.send_if_modified(|state| {
            let is_down = matches!(state, State::Stopped | State::Died(_));
            if is_down {
                let mut notes = lock(&self.notes);
                (*state, notes.stop) = (State::Starting, supervisor.stopping.child_token());
                tokio::spawn(self.clone().live(
                    supervisor.clone(),
                    setup.clone(),
                    notes.stop.clone(),
                ));
            }
            is_down
        });
        match states.wait_for(|state| !matches!(state, State::Starting)).await.as_deref() {
            Ok(State::Ready(link)) => Ok(link.clone()),
            Ok(State::Died(error) | State::Failed(error)) => Err(error.clone()),
            _ => Err(Error::Failed("it was stopped while it started".into())),
        }
    }

    /// Returns once it has ended.
    pub(crate) async fn stop(&self) {
        let mut states = self.state.subscribe();
        let stop = lock(&self.notes).stop.clone();
        stop.cancel();
        // A new start has a new token.
        let is_over = |state: &State| {
            !matches!(state, State::Starting | State::Ready(_))
                || !lock(&self.notes).stop.is_cancelled()
        };
        let _ = states.wait_for(is_over).await;
        self.forgive();
    }

    async fn stop_link(&self, link: &Arc<Link>) {
        if matches!(self.state(), State::Ready(current) if Arc::ptr_eq(&current, link)) {
            self.stop().await;
        }
    }

    /// Has the next [`Self::connect`] find out whether it is well.
    pub(crate) fn doubt(&self) {
        lock(&self.notes).listed = None;
    }

    /// Takes note of a failed request.
    pub(super) fn suspect(&self, error: &Error) {
        match error {
            Error::Unauthorized { challenge } => lock(&self.notes).challenge = challenge.clone(),
            Error::TimedOut(_) | Error::Broken(_) => self.doubt(),
            Error::Failed(_) => {}
        }
    }

    async fn refresh(&self, connection: &Connection) -> Result<(), Error> {
        let _listing = self.listing.lock().await;
        let is_fresh = lock(&self.notes).listed.is_some_and(|when| when.elapsed() < FRESH_FOR);
        // One that does one thing at a time would not answer, and would be taken for hung.
        let can_wait = is_fresh || connection.is_busy();
        if can_wait && !connection.has_changed() && !connection.is_closed() {
            return Ok(());
        }
        self.doubt();
        let limit = self.settings.start_timeout();
        self.take_stock(
            timeout(limit, connection.inventory()).await.map_err(|_| Error::TimedOut(limit))??,
        );
        Ok(())
    }

    fn take_stock(&self, mut inventory: Inventory) {
        inventory.tools.retain(|tool| self.settings.offers(&tool.name));
        if self.inventory().as_deref() != Some(&inventory) {
            self.folder.save_inventory(&inventory);
        }
        let mut notes = lock(&self.notes);
        (notes.inventory, notes.listed) = (Some(Arc::new(inventory)), Some(Instant::now()));
    }

    /// From one start to its end.
    async fn live(
        self: Arc<Self>,
        supervisor: Arc<Supervisor>,
        setup: Arc<Setup>,
        stop: CancellationToken,
    ) {
        self.log.write("[stell] starting\n");
        // Held until the log is saved, which a supervisor that is stopping must wait for.
        let _busy;
        let end = match stop.run_until_cancelled(Link::open(&self, &supervisor, &setup)).await {
            None => State::Stopped,
            Some(Err(error)) => {
                self.suspect(&error);
                State::Failed(error)
            }
            Some(Ok((link, inventory))) => {
                let link = Arc::new(link);
                self.take_stock(inventory);
                self.state.send_replace(State::Ready(link.clone()));
                let end = tokio::select! {
                    error = link.death() => State::Died(error),
                    () = stop.cancelled() => State::Stopped,
                    () = self.idleness() => State::Stopped,
                };
                _busy = supervisor.busy();
                link.close().await;
                end
            }
        };
        match &end {
            State::Died(error) | State::Failed(error) => {
                let text = error.to_string();
                self.log.write(format!("[stell] {}\n", text.lines().next().unwrap_or_default()));
            }
            _ => self.log.write("[stell] stopped\n"),
        }
        self.folder.save_log(&self.log.text());
        self.state.send_replace(end);
    }

    async fn idleness(&self) {
        lock(&self.notes).needed = Instant::now();
        while let Some(pause) = self.until_next_check() {
            let _ = timeout(pause, self.held.notified()).await;
        }
    }

    /// `None` once it has been idle for long enough.
    fn until_next_check(&self) -> Option<Duration> {
        let mut notes = lock(&self.notes);
        if notes.runs.iter().any(|run| run.strong_count() > 0) {
            notes.needed = Instant::now();
            return Some(IDLE_CHECK);
        }
        self.settings.idle_timeout().checked_sub(notes.needed.elapsed())
    }
}
