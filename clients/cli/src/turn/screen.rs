//! Puts progress on stderr: as a live tree under the finished steps, or as plain lines.

use std::io::{self, IsTerminal};
use std::mem;
use std::time::SystemTime;

use console::{Term, measure_text_width};

use crate::progress::{Kind, Progress, Step};
use crate::terminal::output::tell_raw;

const MAX_TREE_HEIGHT: usize = 16;
/// Where a line is cut when no terminal says.
pub(crate) const PLAIN_WIDTH: usize = 240;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Look {
    Live,
    Plain,
}

impl Look {
    pub(super) fn best() -> Self {
        if io::stderr().is_terminal() && !console::is_dumb() { Self::Live } else { Self::Plain }
    }
}

#[derive(Debug)]
pub(super) struct Screen {
    pub(super) look: Look,
    /// Steps that are not yet printed.
    steps: Vec<Step>,
    /// The width of each line of the tree that is on the terminal now.
    drawn: Vec<usize>,
}

impl Screen {
    pub(super) fn new(look: Look) -> Self {
        Self { look, steps: Vec::new(), drawn: Vec::new() }
    }

    pub(super) fn push(&mut self, step: Step) {
        if self.look == Look::Plain || step.kind != Kind::Began {
            self.steps.push(step);
        }
    }

    /// Prints the steps so far and takes the tree away, so that anything may be written next.
    pub(super) fn clear(&mut self) {
        if !(self.steps.is_empty() && self.drawn.is_empty()) {
            tell_raw(&self.replace_tree_with_steps(size().1));
        }
    }

    /// Prints the steps so far and the tree under them, in one write so that nothing flickers.
    pub(super) fn draw(&mut self, progress: &Progress) {
        let (rows, columns) = size();
        let mut frame = self.replace_tree_with_steps(columns);
        let height = rows.saturating_sub(3).clamp(2, MAX_TREE_HEIGHT);
        let tree = progress.tree(SystemTime::now(), columns.saturating_sub(1), height);
        for line in [String::new()].into_iter().chain(tree) {
            self.drawn.push(measure_text_width(&line));
            // Wrapping is off for the line, since terminals differ on the width of emoji.
            frame += &format!("\x1b[?7l{line}\x1b[?7h\n");
        }
        tell_raw(&frame);
    }

    fn replace_tree_with_steps(&mut self, columns: usize) -> String {
        // A terminal that was made narrower has wrapped the lines.
        let drawn = mem::take(&mut self.drawn).into_iter();
        let mut text = match drawn.map(|width| width.div_ceil(columns).max(1)).sum() {
            0_usize => String::new(),
            rows => format!("\r\x1b[{rows}A\x1b[J"),
        };
        text.extend(self.steps.drain(..).map(|step| step.render(columns) + "\n"));
        text
    }
}

/// Rows and columns.
fn size() -> (usize, usize) {
    match Term::stderr().size_checked() {
        Some((rows, columns)) => (rows.into(), columns.into()),
        None if io::stderr().is_terminal() => (24, 80),
        None => (0, PLAIN_WIDTH),
    }
}
