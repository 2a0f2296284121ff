//! Reading answers from the terminal.
//!
//! An answer is a line, and the terminal's modes stay as they are: a stray key approves nothing,
//! and no way of ending this process leaves the terminal broken.

use std::io::{self, BufRead, IsTerminal};

use nix::sys::termios::{FlushArg, tcflush};
use stell_proto::Problem;
use tokio::task::{JoinHandle, spawn_blocking};

use super::output::{aside, tell_raw};
use crate::failure::Outcome;

#[derive(Debug, Default)]
pub(crate) struct Keyboard {
    /// A read cannot be called off, so one that outlives its prompt serves the next.
    reading: Option<JoinHandle<Option<String>>>,
}

impl Keyboard {
    /// There is one if somebody can see a prompt and answer it.
    pub(crate) fn find() -> Option<Self> {
        (io::stdin().is_terminal() && io::stderr().is_terminal()).then(Self::default)
    }

    /// Shows a prompt. What was typed before it is no answer to it, and is dropped.
    pub(crate) fn prompt(&mut self, text: &str) {
        self.drop_typed();
        tell_raw(&format!("{} ", aside(text).bold()));
    }

    pub(crate) fn drop_typed(&mut self) {
        // This fails only on a terminal that has gone, which has no input either.
        let _ = tcflush(io::stdin(), FlushArg::TCIFLUSH);
        self.reading.take_if(|reading| reading.is_finished());
    }

    /// The next line, or `None` at the end of input. Dropping the future loses nothing.
    pub(crate) async fn line(&mut self) -> Option<String> {
        let line = self.reading.get_or_insert_with(|| spawn_blocking(read_line)).await;
        self.reading = None;
        line.ok().flatten()
    }

    /// Asks whether to go on, and fails on anything but a yes.
    pub(crate) async fn confirm(&mut self, question: &str) -> Outcome {
        self.prompt(&format!("{question} [y/N]"));
        match self.line().await.unwrap_or_default().to_lowercase().as_str() {
            "y" | "yes" => Ok(()),
            _ => Err(Problem::failed("not confirmed, so nothing was changed").into()),
        }
    }
}

fn read_line() -> Option<String> {
    let mut line = Vec::new();
    let length = io::stdin().lock().read_until(b'\n', &mut line).ok()?;
    (length > 0).then(|| String::from_utf8_lossy(&line).trim().to_owned())
}
