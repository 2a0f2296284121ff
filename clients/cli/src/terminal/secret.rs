//! Reading a line from the terminal without showing it.

use std::io;

use nix::sys::termios::{LocalFlags, SetArg, Termios, tcgetattr, tcsetattr};
use stell_proto::Problem;

use super::keyboard::Keyboard;
use super::output::tell;
use crate::failure::{CANCELLED, Failure, Outcome};
use crate::turn::catch_interrupts;

/// Ctrl-C is caught meanwhile, or it would leave the terminal without its echo.
pub(crate) async fn ask(prompt: &str) -> Outcome<String> {
    let mut interrupt = catch_interrupts()?;
    let _muted = Muted::new()
        .map_err(|error| Problem::failed(format!("cannot hide what is typed: {error}")))?;
    let mut keyboard = Keyboard::default();
    keyboard.prompt(prompt);
    let line = tokio::select! {
        line = keyboard.line() => Ok(line.unwrap_or_default()),
        _ = interrupt.recv() => Err(Failure::Exit(CANCELLED)),
    };
    tell("");
    line
}

/// The terminal's modes as they were, which come back when this is dropped.
struct Muted(Termios);

impl Muted {
    fn new() -> nix::Result<Self> {
        let before = tcgetattr(io::stdin())?;
        let mut quiet = before.clone();
        quiet.local_flags.remove(LocalFlags::ECHO);
        tcsetattr(io::stdin(), SetArg::TCSANOW, &quiet).map(|()| Self(before))
    }
}

impl Drop for Muted {
    fn drop(&mut self) {
        // The flush keeps the rest of a paste from the shell. Only a terminal that has gone fails.
        let _ = tcsetattr(io::stdin(), SetArg::TCSAFLUSH, &self.0);
    }
}
