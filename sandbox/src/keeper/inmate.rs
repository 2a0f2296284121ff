//! The inmate: the fork that confines itself and then becomes what was asked for.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use nix::unistd::{dup2_stderr, dup2_stdin, dup2_stdout, setsid};
use rustix::process::ioctl_tiocsctty;

use super::children::reset_signals;
use crate::error::Doing;
use crate::platform::{self, Walls};
use crate::transport::Channel;
use crate::wire::{Assignment, Report, Role};
use crate::{Input, Tier};

pub(super) struct Inmate {
    pub(super) tier: Tier,
    pub(super) assignment: Assignment,
    /// `None` at the level `unrestricted`.
    pub(super) walls: Option<Walls>,
    pub(super) stdio: Vec<OwnedFd>,
    pub(super) warden: Channel,
}

impl Inmate {
    pub(super) fn run(mut self, worker: fn() -> ExitCode) -> io::Result<ExitCode> {
        let error = match (self.settle(), self.assignment.role) {
            (Err(error), _) => error,
            (Ok(()), Role::Command(words) | Role::Job(words, _) | Role::Terminal(words, _)) => {
                execute(&words)
            }
            (Ok(()), Role::Worker) => {
                drop(self.warden);
                return Ok(worker());
            }
            (Ok(()), Role::Probe(attempt)) => {
                drop(self.warden);
                return Ok(attempt.run());
            }
        };
        self.warden.send(&Report::Failed(error.to_string()), &[])?;
        Ok(ExitCode::FAILURE)
    }

    fn settle(&mut self) -> io::Result<()> {
        platform::rename(c"stell-worker");
        self.take_stdio()?;
        let Assignment { role, directory, environment, limits, enforcer, .. } = &self.assignment;
        // After the mounts, or the directory would still be the one beneath them.
        std::env::set_current_dir(directory)
            .doing(format_args!("enter {}", directory.display()))?;
        for (name, value) in environment {
            if name.is_empty() || name.contains(['=', '\0']) || value.contains('\0') {
                return Err(io::Error::other(format!("cannot set the variable {name:?}")));
            }
            // SAFETY: this process has one thread.
            unsafe { std::env::set_var(name, value) };
        }
        let mut listener = None;
        if let Some(walls) = &self.walls {
            limits.impose(self.tier, *enforcer)?;
            listener = walls.enter()?;
        }
        platform::die_with_parent()?;
        if matches!(role, Role::Worker) {
            platform::guard_worker(self.walls.as_ref())?;
        }
        self.warden.send(&Report::Confined, listener.as_ref().map(AsFd::as_fd).as_slice())?;
        reset_signals()
    }

    fn take_stdio(&mut self) -> io::Result<()> {
        let stdio = <[OwnedFd; 3]>::try_from(std::mem::take(&mut self.stdio));
        let stdio = stdio.map_err(|_| io::Error::other("its stdio did not arrive"))?;
        if let Role::Job(_, Input::Terminal) | Role::Terminal(..) = self.assignment.role {
            setsid()?;
            ioctl_tiocsctty(&stdio[0])?;
        } else if !stdio.iter().any(IsTerminal::is_terminal) {
            setsid()?;
        }
        let [stdin, stdout, stderr] = stdio;
        dup2_stdin(stdin)?;
        dup2_stdout(stdout)?;
        Ok(dup2_stderr(stderr)?)
    }
}

/// Returns only if the program could not be run.
fn execute(words: &[OsString]) -> io::Error {
    let Some((program, arguments)) = words.split_first() else {
        return io::Error::other("the command is empty");
    };
    let error = Command::new(program).args(arguments).exec();
    io::Error::new(error.kind(), format!("cannot run {}: {error}", program.display()))
}
