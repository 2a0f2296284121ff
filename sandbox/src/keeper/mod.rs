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
//! All three are single-threaded forks of one program. A fork returns its next role up to
//! [`main`], which drops the state of the last one and with it every descriptor that it held.

mod children;
mod inmate;
mod warden;

use std::collections::BTreeMap;
use std::io::{self, PipeReader, PipeWriter};
use std::net::{Ipv4Addr, TcpListener};
use std::os::fd::{AsFd, OwnedFd};
use std::process::ExitCode;

use nix::unistd::{ForkResult, Pid};

pub(crate) use self::children::{reap, wait_for};
use self::warden::Warden;
use crate::platform;
use crate::wire::{Channel, Opened, Order, Received, Report, Setup};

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
    /// A copy of each warden's leash, which keeps the supervisor waiting for a killed warden
    /// until its orphans are gone too.
    wardens: BTreeMap<Pid, OwnedFd>,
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
        Ok(Some(Self { control, setup, landlock_abi, lifeline, wardens }))
    }

    /// Takes orders until the supervisor hangs up. Returns a warden only in a fork.
    fn serve(mut self) -> io::Result<Option<Warden>> {
        loop {
            self.bury_wardens();
            if children::pause(&[self.control.as_fd()])?.is_none() {
                continue;
            }
            let Some(Received { message, descriptors, .. }) = self.control.receive()? else {
                break;
            };
            let mut descriptors = descriptors.into_iter();
            let socket = descriptors.next().ok_or(io::ErrorKind::InvalidData)?;
            // An answer that cannot be sent is one that nobody waits for any more.
            let _ = match message {
                Order::Listen { port } => listen(port, &Channel::new(socket)),
                Order::Launch => match platform::fork_warden(self.setup.tier) {
                    Ok(ForkResult::Child) => return Ok(Some(self.warden(socket, descriptors))),
                    Ok(ForkResult::Parent { child }) => {
                        self.wardens.insert(child, socket);
                        continue;
                    }
                    Err(error) => {
                        Channel::new(socket).send(&Report::Failed(error.to_string()), &[])
                    }
                },
            };
        }
        drop(self.lifeline);
        for &warden in self.wardens.keys() {
            wait_for(warden);
        }
        platform::kill_descendants(&[]);
        Ok(None)
    }

    fn warden(self, leash: OwnedFd, stdio: impl Iterator<Item = OwnedFd>) -> Warden {
        Warden {
            setup: self.setup,
            landlock_abi: self.landlock_abi,
            lifeline: self.lifeline.0,
            leash: Channel::new(leash),
            stdio: stdio.collect(),
        }
    }

    fn bury_wardens(&mut self) {
        while let Ok(Some((pid, status))) = reap() {
            let leash = self.wardens.remove(&pid);
            if status != 0 {
                platform::kill_descendants(&Vec::from_iter(self.wardens.keys().copied()));
            }
            drop(leash);
        }
    }
}

fn listen(port: u16, asker: &Channel) -> io::Result<()> {
    match TcpListener::bind((Ipv4Addr::LOCALHOST, port)) {
        Ok(listener) => asker.send(&Ok::<(), String>(()), &[listener.as_fd()]),
        Err(error) => asker.send(&Err::<(), _>(error.to_string()), &[]),
    }
}
