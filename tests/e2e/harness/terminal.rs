//! A real pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::process::{Child, Command};

use nix::fcntl::OFlag;
use nix::pty::{PtyMaster, grantpt, posix_openpt, ptsname_r, unlockpt};

use super::wait_for;

/// A program with a terminal for its input and output, and the user in front of it.
pub(crate) struct Terminal {
    pub(crate) master: PtyMaster,
    pub(crate) child: Child,
    unread: Vec<u8>,
}

impl Terminal {
    pub(crate) fn run(mut command: Command) -> Self {
        let flags = OFlag::O_RDWR | OFlag::O_NOCTTY | OFlag::O_CLOEXEC;
        let master = posix_openpt(flags | OFlag::O_NONBLOCK).unwrap();
        grantpt(&master).and_then(|()| unlockpt(&master)).unwrap();
        let path = ptsname_r(&master).unwrap();
        let mut options = File::options();
        options.read(true).write(true).custom_flags(flags.bits());
        let end = || options.open(&path).unwrap();
        command.env("TERM", "xterm").stdin(end()).stdout(end()).stderr(end());
        Self { child: command.spawn().unwrap(), master, unread: Vec::new() }
    }

    /// Takes what has been printed. An error only says that there is no more for now.
    fn listen(&mut self) {
        let _ = self.master.read_to_end(&mut self.unread);
    }

    /// Waits for `text`, and gives what has been shown since the last wait, up to its end.
    #[track_caller]
    pub(crate) fn shows(&mut self, text: &str) -> String {
        let start = wait_for(&format!("{text:?} on the terminal"), || {
            self.listen();
            self.unread.windows(text.len()).position(|window| window == text.as_bytes())
        });
        String::from_utf8_lossy(self.unread.drain(..start + text.len()).as_slice()).into_owned()
    }

    pub(crate) fn enter(&mut self, line: &str) {
        writeln!(self.master, "{line}").unwrap();
    }

    #[track_caller]
    pub(crate) fn exits(mut self, expected: i32) {
        let status = wait_for("the end of the program on the terminal", || {
            self.listen();
            self.child.try_wait().unwrap()
        });
        assert_eq!(status.code(), Some(expected), "{}", String::from_utf8_lossy(&self.unread));
    }
}
