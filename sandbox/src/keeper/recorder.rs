//! A job's stdio, as its warden makes it and copies it to the spool.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::pty::{Winsize, openpty};
use nix::sys::termios::{LocalFlags, OutputFlags, SetArg, tcgetattr, tcsetattr};

use crate::Input;
use crate::error::Doing;
use crate::spool::Spooler;

const CHUNK_BYTES: usize = 64 << 10;
/// More reads than a pipe or a terminal can have waiting.
const LAST_READS: usize = 256;
const SCREEN: Winsize = Winsize { ws_row: 50, ws_col: 200, ws_xpixel: 0, ws_ypixel: 0 };

pub(super) struct Recorder {
    input: Input,
    source: File,
    /// The job's end. While it is open here too, `source` has no end of file to spin on.
    sink: OwnedFd,
    spooler: Spooler,
    chunk: Vec<u8>,
}

impl Recorder {
    /// Comes after the mounts, so that a terminal is one of the job's own `/dev/pts`.
    pub(super) fn new(input: Input, spool: OwnedFd) -> io::Result<Self> {
        let (source, sink) = match input {
            Input::None => io::pipe().map(|(source, sink)| (source.into(), sink.into()))?,
            Input::Terminal => terminal().doing("open a terminal")?,
        };
        fcntl(&source, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        let (spooler, chunk) = (Spooler::new(spool), vec![0; CHUNK_BYTES]);
        Ok(Self { input, source: source.into(), sink, spooler, chunk })
    }

    pub(super) fn stdio(&self) -> io::Result<Vec<OwnedFd>> {
        let stdin = match self.input {
            Input::None => File::open("/dev/null")?.into(),
            Input::Terminal => self.sink.try_clone()?,
        };
        Ok(vec![stdin, self.sink.try_clone()?, self.sink.try_clone()?])
    }

    /// Where the job's input is written.
    pub(super) fn keyboard(&self) -> Option<BorrowedFd<'_>> {
        (self.input == Input::Terminal).then(|| self.source.as_fd())
    }

    /// Copies one chunk, and says whether there was one.
    pub(super) fn copy(&mut self) -> bool {
        let Ok(count @ 1..) = self.source.read(&mut self.chunk) else { return false };
        // A full disk costs the output, and not the job.
        let _ = self.spooler.append(&self.chunk[..count]);
        true
    }

    pub(super) fn finish(mut self, status: i32) {
        (0..LAST_READS).all(|_| self.copy());
        let _ = self.spooler.finish(status);
    }
}

impl AsFd for Recorder {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.source.as_fd()
    }
}

/// One that neither echoes nor adds carriage returns, so that the spool has the job's words alone.
fn terminal() -> nix::Result<(OwnedFd, OwnedFd)> {
    let pty = openpty(&SCREEN, None)?;
    let mut modes = tcgetattr(&pty.slave)?;
    modes.local_flags.remove(LocalFlags::ECHO);
    modes.output_flags.remove(OutputFlags::ONLCR);
    tcsetattr(&pty.slave, SetArg::TCSANOW, &modes)?;
    Ok((pty.master, pty.slave))
}
