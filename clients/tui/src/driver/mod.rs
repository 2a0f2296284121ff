//! The loop: it feeds the state, carries out its effects and shows its frames.

mod calls;
mod files;
mod history;
mod modes;
mod remote;
mod surface;
mod unattended;

use std::time::{Duration, SystemTime};
use std::{io, iter};

use crossterm::event::{Event, EventStream, KeyEventKind};
use futures::future::BoxFuture;
use futures::stream::{self, BoxStream, FuturesUnordered, SelectAll};
use futures::{FutureExt, StreamExt, TryStreamExt};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::getpgrp;
use stell_connection::{Extent, Update, Watch, edit};
use stell_proto::Problem;
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{Instant, sleep_until, timeout};

use self::calls::Calls;
use self::surface::Surface;
use crate::state::exchange::{Effect, Focus, Heard, Input, Job, Outcome, Parting};
use crate::state::input::Key;
use crate::state::{App, Start};
use crate::{Launch, view};

/// Events are drawn no more often than this. A key is drawn at once.
const FRAME: Duration = Duration::from_millis(33);
/// The pace of spinners.
const TICK: Duration = Duration::from_millis(100);
/// How long leaving waits for the supervisor.
const FAREWELL: Duration = Duration::from_secs(3);

/// How the interface was left. The terminal is as it was found.
#[derive(Debug, PartialEq, Eq)]
pub enum Ending {
    /// By the user, from this session if one was open.
    Left(Option<String>),
    /// By this signal. A running turn goes on.
    Signalled(u8),
}

/// Runs the interface on this process's terminal until it is left.
pub async fn run(Launch { connector, aim, caller, overrides, opening }: Launch) -> Outcome<Ending> {
    let remote = connector.remote().map(|address| address.host.clone());
    let (caller, here, home) = if remote.is_some() {
        let connection = connector.connect().await?;
        let here = stell_connection::caller(".".as_ref())?;
        (connection.locate(caller), here, connection.status().user_home.clone())
    } else {
        let home = caller.environment.get("HOME").cloned().unwrap_or_default();
        (caller.clone(), caller, home)
    };
    let size = surface::size().map_err(broken)?;
    let start =
        Start { directory: caller.directory.clone(), home, remote, aim, overrides, opening, size };
    let driver = Driver {
        app: App::new(start, SystemTime::now()),
        calls: Calls { connector, caller, here, session: None },
        signals: signals().map_err(broken)?,
        surface: Surface::open().map_err(broken)?,
        keys: EventStream::new().boxed(),
        updates: stream::pending().boxed(),
        jobs: FuturesUnordered::new(),
        shells: FuturesUnordered::new(),
    };
    driver.run().await
}

struct Driver {
    app: App,
    calls: Calls,
    signals: SelectAll<BoxStream<'static, u8>>,
    surface: Surface,
    keys: BoxStream<'static, io::Result<Event>>,
    updates: BoxStream<'static, Outcome<Update>>,
    jobs: FuturesUnordered<BoxFuture<'static, Heard>>,
    /// Dropping one ends its command.
    shells: FuturesUnordered<BoxFuture<'static, Heard>>,
}

impl Driver {
    async fn run(mut self) -> Outcome<Ending> {
        let (mut drawn, mut pause) = (Instant::now(), Some(Duration::ZERO));
        loop {
            for effect in self.app.take_effects() {
                if let Some(ending) = self.perform(effect).await.map_err(broken)? {
                    return ending;
                }
            }
            if pause.is_some_and(|pause| drawn.elapsed() >= pause) {
                self.draw().map_err(broken)?;
                (drawn, pause) = (Instant::now(), self.app.is_animated().then_some(TICK));
            }
            let (input, wait) = tokio::select! {
                biased;
                Some(signal) = self.signals.next() => {
                    self.leave(Parting::LetRun).await;
                    return Ok(Ending::Signalled(signal));
                }
                event = self.keys.next() => {
                    let event = event.unwrap_or(Err(io::ErrorKind::UnexpectedEof.into()));
                    (input_of(event.map_err(broken)?), Duration::ZERO)
                }
                Some(heard) = self.jobs.next() => (Some(Input::Heard(heard)), Duration::ZERO),
                Some(heard) = self.shells.next() => (Some(Input::Heard(heard)), Duration::ZERO),
                Some(update) = self.updates.next() => {
                    let wait = if matches!(update, Ok(Update::CaughtUp)) { Duration::ZERO } else { FRAME };
                    (Some(Input::Update(update)), wait)
                }
                () = sleep_until(drawn + pause.unwrap_or_default()), if pause.is_some() => (None, FRAME),
            };
            input.into_iter().for_each(|input| self.app.update(input, SystemTime::now()));
            pause = Some(pause.map_or(wait, |pause| pause.min(wait)));
        }
    }

    fn draw(&mut self) -> io::Result<()> {
        // The signal of a resize may come after the terminal has already rewrapped its lines.
        self.app.update(Input::Resize(surface::size()?), SystemTime::now());
        self.app.update(Input::Tick, SystemTime::now());
        let (finished, frame) = (self.app.take_finished(), view::frame(&self.app));
        match self.app.pages.is_empty() {
            true => {
                let finished = view::scrollback(&finished, self.app.size.width);
                self.surface.draw_inline(&finished, frame, self.app.size)
            }
            false => self.surface.draw_page(frame, self.app.size),
        }
    }

    /// Gives the ending, if the effect is one.
    async fn perform(&mut self, effect: Effect) -> io::Result<Option<Outcome<Ending>>> {
        self.calls.session = self.app.link.session().map(str::to_owned);
        match effect {
            Effect::Job(job @ Job::Shell { .. }) => {
                self.shells.push(self.calls.clone().run(job).boxed())
            }
            Effect::EndShells => self.shells.clear(),
            Effect::Job(job) => self.jobs.push(self.calls.clone().run(job).boxed()),
            Effect::Follow { session, after_seq } => self.updates = self.follow(session, after_seq),
            Effect::Unfollow => self.updates = stream::pending().boxed(),
            Effect::Notify(text) => self.surface.notify(text)?,
            Effect::ClearScreen => self.surface.clear()?,
            Effect::Suspend => {
                self.step_aside(async || killpg(getpgrp(), Signal::SIGTSTP)).await??
            }
            Effect::Edit(text) => {
                let edited =
                    self.step_aside(async || edit(&text).await).await?.map(|(text, _)| text);
                self.app.update(Input::Heard(Heard::Edited(edited)), SystemTime::now());
            }
            Effect::Quit(parting) => return Ok(Some(Ok(Ending::Left(self.leave(parting).await)))),
            Effect::Fail(problem) => return Ok(Some(Err(problem))),
        }
        Ok(None)
    }

    fn follow(&self, session: String, after_seq: u64) -> BoxStream<'static, Outcome<Update>> {
        let Calls { connector, caller, .. } = self.calls.clone();
        let (extent, caller) = (Extent::StoredThenLive, Some(caller));
        let watch = Watch { session, after_seq, descendants: true, extent, caller };
        let updates = async move { Outcome::Ok(connector.connect().await?.follow(watch)) };
        stream::once(updates).try_flatten().fuse().boxed()
    }

    /// Lends the terminal to another program. Its keys, and the Ctrl-C typed at it, are not ours.
    async fn step_aside<T>(&mut self, other: impl AsyncFnOnce() -> T) -> io::Result<T> {
        self.keys = stream::pending().boxed();
        self.surface.release()?;
        let outcome = other().await;
        self.surface.claim()?;
        let caught = iter::from_fn(|| self.signals.next().now_or_never().flatten());
        let ours = Vec::from_iter(caught.filter(|&it| it == Signal::SIGTERM as u8));
        self.signals.push(stream::iter(ours).boxed());
        self.keys = EventStream::new().boxed();
        Ok(outcome)
    }

    /// With those that they lead to.
    async fn finish_jobs(&mut self) {
        while let Some(heard) = self.jobs.next().await {
            self.app.update(Input::Heard(heard), SystemTime::now());
            for effect in self.app.take_effects() {
                if let Effect::Job(job) = effect {
                    self.jobs.push(self.calls.clone().run(job).boxed());
                }
            }
        }
    }

    /// Gives the session that was open.
    async fn leave(&mut self, parting: Parting) -> Option<String> {
        self.shells.clear();
        // What was sent just before leaving should arrive.
        let patience = if self.app.outbox.messages.is_empty() { TICK } else { FAREWELL };
        let _ = timeout(patience, self.finish_jobs()).await;
        self.app.pages.clear();
        // A terminal that has hung up takes nothing more, and there is nobody to tell.
        let _ = self.draw().and_then(|()| self.surface.release());
        let session = self.app.link.session()?.to_owned();
        let cancel = (parting == Parting::Cancel).then(|| Job::Cancel(session.clone()));
        for job in cancel.into_iter().chain([Job::Close(session.clone())]) {
            let _ = timeout(FAREWELL, self.calls.clone().run(job)).await;
        }
        Some(session)
    }
}

fn input_of(event: Event) -> Option<Input> {
    match event {
        Event::Key(key) if key.kind != KeyEventKind::Release => Key::of(key).map(Input::Key),
        Event::Paste(text) => Some(Input::Paste(text)),
        Event::FocusGained => Some(Input::Focus(Focus::Here)),
        Event::FocusLost => Some(Input::Focus(Focus::Elsewhere)),
        // Each frame asks for the size.
        Event::Resize(..) | Event::Key(_) | Event::Mouse(_) => None,
    }
}

/// The numbers of the signals that end the interface, as they come.
fn signals() -> io::Result<SelectAll<BoxStream<'static, u8>>> {
    let catch = |kind: Signal| {
        let mut caught = signal(SignalKind::from_raw(kind as i32))?;
        let next = move |context: &mut std::task::Context<'_>| caught.poll_recv(context);
        Ok(stream::poll_fn(next).map(move |()| kind as u8).boxed())
    };
    [Signal::SIGHUP, Signal::SIGINT, Signal::SIGQUIT, Signal::SIGTERM]
        .into_iter()
        .map(catch)
        .collect()
}

fn broken(error: io::Error) -> Problem {
    Problem::failed(format!("cannot use the terminal: {error}"))
}
