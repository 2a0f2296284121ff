//! The warden: starts one process, outlives it, and kills all that it started.

use std::io::{self, PipeReader};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::{ForkResult, Pid, fork, setsid};

use super::children::{pause, reap, wait_for};
use super::inmate::Inmate;
use super::recorder::Recorder;
use crate::error::Doing;
use crate::platform::{self, Referee, Walls};
use crate::transport::{Channel, Received};
use crate::wire::{Assignment, Report, Role, Setup};
use crate::{Policy, Tier};

pub(super) struct Warden {
    pub(super) setup: Setup,
    pub(super) landlock_abi: Option<u8>,
    pub(super) lifeline: PipeReader,
    /// The supervisor's socket for this launch. Closing it is the order to kill.
    pub(super) leash: Channel,
    /// The inmate's stdio, or a job's spool.
    pub(super) descriptors: Vec<OwnedFd>,
}

impl Warden {
    /// Sees one launch through. Returns an inmate only in a fork.
    pub(super) fn serve(mut self) -> io::Result<Option<Inmate>> {
        platform::rename(c"stell-warden");
        let Some(Received { message: assignment, .. }) = self.leash.receive::<Assignment>()? else {
            return Ok(None);
        };
        let (from_inmate, to_warden) = UnixStream::pair()?;
        // SAFETY: this process has one thread.
        let fork = || unsafe { fork() }.doing("fork");
        let prepared = self.build(&assignment).and_then(|walls| {
            let recorder = self.record(&assignment.role)?;
            Ok((walls, recorder, self.open_terminal(&assignment.role)?, fork()?))
        });
        let last_word = match prepared {
            Ok((walls, _, _, ForkResult::Child)) => {
                self.leash.send(&Report::Born { pid: std::process::id() }, &[])?;
                let (stdio, warden) = (self.descriptors, Channel::new(to_warden));
                return Ok(Some(Inmate {
                    tier: self.setup.tier,
                    assignment,
                    walls,
                    stdio,
                    warden,
                }));
            }
            Ok((walls, mut recorder, master, ForkResult::Parent { child })) => {
                drop((to_warden, std::mem::take(&mut self.descriptors)));
                let worker = matches!(assignment.role, Role::Worker).then_some(child);
                let referee = |listener| Referee::new(listener, walls, worker);
                let watched =
                    self.watch(child, Channel::new(from_inmate), &mut recorder, master, referee);
                // Where there is no subreaper, the group is all that can be found.
                let _ = killpg(child, Signal::SIGKILL);
                platform::kill_descendants(&[]);
                if let (Some(recorder), Ok(status)) = (recorder, &watched) {
                    recorder.finish(*status);
                }
                watched.map(|status| Report::Ended { status })
            }
            Err(error) => Err(error),
        };
        // The supervisor may be the one that died.
        let _ = self.leash.send(&last_word.unwrap_or_else(|e| Report::Failed(e.to_string())), &[]);
        Ok(None)
    }

    fn build(&self, assignment: &Assignment) -> io::Result<Option<Walls>> {
        platform::adopt_orphans()?;
        if self.setup.tier == Tier::None {
            return Ok(None);
        }
        let Policy { workspace, temp, .. } = &assignment.policy;
        workspace.metadata().doing(format_args!("open the workspace {}", workspace.display()))?;
        std::fs::create_dir_all(temp).doing(format_args!("make {}", temp.display()))?;
        Walls::build(self.setup, self.landlock_abi, assignment).map(Some)
    }

    /// For a job, trades the spool for the stdio that leads to it.
    fn record(&mut self, role: &Role) -> io::Result<Option<Recorder>> {
        let Role::Job(_, input) = role else { return Ok(None) };
        let spool = self.descriptors.pop().ok_or(io::ErrorKind::InvalidData)?;
        let recorder = Recorder::new(*input, spool)?;
        self.descriptors = recorder.stdio()?;
        Ok(Some(recorder))
    }

    /// For a terminal, makes the stdio, and gives its far end.
    fn open_terminal(&mut self, role: &Role) -> io::Result<Option<OwnedFd>> {
        let Role::Terminal(_, screen) = role else { return Ok(None) };
        let master;
        (master, self.descriptors) = screen.open().doing("open a terminal")?;
        Ok(Some(master))
    }

    /// Stays with `inmate` until it ends or has to, and gives its status.
    fn watch(
        &self,
        inmate: Pid,
        from_inmate: Channel,
        recorder: &mut Option<Recorder>,
        master: Option<OwnedFd>,
        referee: impl FnOnce(OwnedFd) -> Option<Referee>,
    ) -> io::Result<i32> {
        // Out of the keeper's group, one signal cannot kill both.
        setsid()?;
        let referee = await_confinement(from_inmate)?.and_then(referee);
        let keyboard =
            recorder.as_ref().and_then(Recorder::keyboard).or(master.as_ref().map(AsFd::as_fd));
        self.leash.send(&Report::Confined, keyboard.as_slice())?;
        loop {
            while let Ok(Some((child, status))) = reap() {
                if child == inmate {
                    return Ok(status);
                }
            }
            let mut sources = vec![self.leash.as_fd(), self.lifeline.as_fd()];
            let appeals = sources.len();
            sources.extend(referee.as_ref().map(AsFd::as_fd));
            // Output comes last, or a flood would starve the rest.
            sources.extend(recorder.as_ref().map(AsFd::as_fd));
            match (pause(&sources, None)?, &referee) {
                (None, _) => {}
                (Some(source), _) if source < appeals => {
                    kill(inmate, Signal::SIGKILL)?;
                    return Ok(wait_for(inmate));
                }
                (Some(source), Some(referee)) if source == appeals => referee.rule(),
                (Some(_), _) => _ = recorder.as_mut().map(Recorder::copy),
            }
        }
    }
}

/// Reads until the inmate's socket closes, which a successful exec does too. Gives the seccomp
/// listener, if the inmate made one.
fn await_confinement(mut inmate: Channel) -> io::Result<Option<OwnedFd>> {
    let mut outcome = Err(io::Error::other("it ended before it was confined"));
    while let Some(Received { message, mut descriptors, .. }) = inmate.receive()? {
        outcome = match message {
            Report::Failed(reason) => Err(io::Error::other(reason)),
            _ => Ok(descriptors.pop()),
        };
    }
    outcome
}
