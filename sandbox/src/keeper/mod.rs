//! The keeper: the first process of a pen, and the `main` of `stell-worker`.
//!
//! ```text
//! supervisor
//! └ keeper        owns the user and network namespaces; one a pen
//!   └ warden      owns the mount and pid namespaces; one a launch
//!     └ inmate    confines itself, then becomes the worker or a command
//! ```
//!
//! Each watches the others, so that killing any one of them leaves nothing behind. The keeper
//! ends when the supervisor's socket closes. A warden kills all under it when its inmate ends, the
//! supervisor lets go of its leash, or the keeper dies. If a warden is killed, its pid namespace
//! dies with it, or else its orphans fall to the keeper, which kills them.
//!
//! A job outlives the supervisor only because the keeper holds a copy of its leash. While one
//! runs, a keeper whose supervisor has died waits for the next, for a time.
//!
//! All three are single-threaded forks of one program. A fork returns its next role up to
//! [`main`], which drops the state of the last one and with it every descriptor that it held.

mod children;
mod estate;
mod inmate;
mod recorder;
mod warden;

use std::collections::BTreeMap;
use std::io::{self, PipeReader, PipeWriter};
use std::net::{Ipv4Addr, TcpListener};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::process::ExitCode;
use std::time::Instant;

use nix::sys::socket::{AddressFamily, Shutdown, SockFlag, SockType, shutdown, socket};
use nix::unistd::{ForkResult, Pid, dup2_stdin};

pub(crate) use self::children::{reap, wait_for};
use self::estate::{Caller, Estate};
use self::warden::Warden;
use crate::platform;
use crate::transport::{Channel, Received};
use crate::wire::{Answer, Opened, Order, Report, Setup};

pub(crate) const EXECUTABLE: &str = "stell-worker";
pub(crate) const ARGUMENT: &str = "--pen";

/// The whole `main` of `stell-worker`. No thread may have been started before it.
///
/// `worker` runs in a confined fork for each [`Program::Worker`](crate::Program::Worker).
pub fn main(worker: fn() -> ExitCode) -> ExitCode {
    if !std::env::args_os().skip(1).eq([ARGUMENT]) {
        eprintln!("{EXECUTABLE} is started by stell, and does nothing alone; run `stell --help`");
        return ExitCode::from(2);
    }
    play_roles(worker).unwrap_or_else(|error| {
        eprintln!("{EXECUTABLE}: {error}");
        ExitCode::FAILURE
    })
}

fn play_roles(worker: fn() -> ExitCode) -> io::Result<ExitCode> {
    let Some(keeper) = Keeper::open()? else { return Ok(ExitCode::FAILURE) };
    let Some(warden) = keeper.serve()? else { return Ok(ExitCode::SUCCESS) };
    let Some(inmate) = warden.serve()? else { return Ok(ExitCode::SUCCESS) };
    inmate.run(worker)
}

struct Keeper {
    control: Channel,
    setup: Setup,
    landlock_abi: Option<u8>,
    /// Only the keeper can write to this pipe, so it closes when the keeper ends.
    lifeline: (PipeReader, PipeWriter),
    wardens: BTreeMap<Pid, Post>,
    estate: Option<Estate>,
}

struct Post {
    /// A copy of the warden's end, which keeps the supervisor waiting for a killed warden until
    /// its orphans are gone too.
    leash: OwnedFd,
    outlasts_clearing: bool,
}

impl Keeper {
    /// Sets up the pen. Gives `None` if that failed and the supervisor has been told why.
    fn open() -> io::Result<Option<Self>> {
        platform::close_inherited()?;
        platform::rename(c"stell-keeper");
        children::prepare_signals()?;
        let mut control = Channel::new(io::stdin().as_fd().try_clone_to_owned()?);
        let Some(Received { message: setup, .. }) = control.receive()? else { return Ok(None) };
        let opened: Opened = platform::open_pen(setup).map_err(|error| error.to_string());
        control.send(&opened, &[])?;
        let Ok(landlock_abi) = opened else { return Ok(None) };
        let (lifeline, wardens) = (io::pipe()?, BTreeMap::new());
        Ok(Some(Self { control, setup, landlock_abi, lifeline, wardens, estate: None }))
    }

    /// Takes orders for as long as there is a supervisor. Returns a warden only in a fork.
    fn serve(mut self) -> io::Result<Option<Warden>> {
        loop {
            self.bury_wardens();
            if children::pause(&[self.control.as_fd()], None)?.is_none() {
                continue;
            }
            let Some(Received { message, descriptors, .. }) = self.control.receive()? else {
                if self.await_heir()? { continue } else { break }
            };
            let mut descriptors = descriptors.into_iter();
            let socket = descriptors.next().ok_or(io::ErrorKind::InvalidData)?;
            // An answer that cannot be sent is one that nobody waits for any more.
            let _ = match message {
                Order::Close => break,
                Order::Launch | Order::Lodge | Order::Job => {
                    match platform::fork_warden(self.setup.tier) {
                        Ok(ForkResult::Child) => return Ok(Some(self.warden(socket, descriptors))),
                        Ok(ForkResult::Parent { child }) => {
                            let outlasts_clearing = !matches!(message, Order::Launch);
                            self.wardens.insert(child, Post { leash: socket, outlasts_clearing });
                            continue;
                        }
                        Err(error) => {
                            Channel::new(socket).send(&Report::Failed(error.to_string()), &[])
                        }
                    }
                }
                order => answer(&Channel::new(socket), self.obey(order, descriptors.next())),
            };
        }
        drop(self.lifeline);
        for &warden in self.wardens.keys() {
            wait_for(warden);
        }
        platform::kill_descendants(&[]);
        Ok(None)
    }

    /// Carries out an order that forks nothing, and gives the descriptor that it asks for.
    fn obey(&mut self, order: Order, given: Option<OwnedFd>) -> io::Result<Option<OwnedFd>> {
        match (order, given, &mut self.estate) {
            (Order::Listen { port }, ..) => {
                return Ok(Some(TcpListener::bind((Ipv4Addr::LOCALHOST, port))?.into()));
            }
            (Order::Socket { ipv6 }, ..) => {
                let family = if ipv6 { AddressFamily::Inet6 } else { AddressFamily::Inet };
                return Ok(Some(socket(family, SockType::Stream, SockFlag::empty(), None)?));
            }
            (Order::Clear, ..) => self.clear(),
            (Order::Bequeath { key, patience }, Some(door), estate) => {
                *estate = Some(Estate::new(door, key, patience));
            }
            (Order::Keep(keepsake), Some(held), Some(estate)) => estate.keep(keepsake, held),
            (Order::Forget { job }, _, Some(estate)) => estate.forget(&job),
            (order, ..) => return Err(io::Error::other(format!("{order:?} is out of turn"))),
        }
        Ok(None)
    }

    /// Waits for another supervisor while jobs run, and says whether one came in time.
    fn await_heir(&mut self) -> io::Result<bool> {
        self.clear();
        let orphaned = Instant::now();
        while let Some(estate) = &self.estate
            && let Some(left) = estate.patience.checked_sub(orphaned.elapsed())
            && !self.wardens.is_empty()
        {
            let knock = children::pause(&[estate.as_fd()], Some(left))?;
            match knock.and_then(|_| estate.admit().ok()) {
                Some(Caller::Heir(control)) => {
                    // Wardens inherit it there, as they did the first supervisor's socket.
                    dup2_stdin(&control)?;
                    self.control = control;
                    return Ok(true);
                }
                Some(Caller::Foreigner) => break,
                None => self.bury_wardens(),
            }
        }
        Ok(false)
    }

    fn warden(self, leash: OwnedFd, descriptors: impl Iterator<Item = OwnedFd>) -> Warden {
        Warden {
            setup: self.setup,
            landlock_abi: self.landlock_abi,
            lifeline: self.lifeline.0,
            leash: Channel::new(leash),
            descriptors: descriptors.collect(),
        }
    }

    /// Ends the wardens of all but jobs and lodgers.
    fn clear(&mut self) {
        while let Some((&pid, post)) = self.wardens.iter().find(|(_, post)| !post.outlasts_clearing)
        {
            // To the warden this looks as if the supervisor had let go.
            let _ = shutdown(post.leash.as_raw_fd(), Shutdown::Read);
            self.bury(pid, wait_for(pid));
        }
    }

    fn bury_wardens(&mut self) {
        while let Ok(Some((pid, status))) = reap() {
            self.bury(pid, status);
        }
    }

    fn bury(&mut self, pid: Pid, status: i32) {
        let post = self.wardens.remove(&pid);
        if status != 0 {
            platform::kill_descendants(&Vec::from_iter(self.wardens.keys().copied()));
        }
        drop(post);
    }
}

fn answer(asker: &Channel, outcome: io::Result<Option<OwnedFd>>) -> io::Result<()> {
    match outcome {
        Ok(made) => asker.send(&Answer::Ok(()), made.as_ref().map(AsFd::as_fd).as_slice()),
        Err(error) => asker.send(&Answer::Err(error.to_string()), &[]),
    }
}
