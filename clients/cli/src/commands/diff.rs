//! `stell diff`: the agent's changes as a patch.

use std::io::{self, IsTerminal};

use clap::Args;
use console::Style;
use stell_proto::v1::DiffRequest;

use super::{Client, connect};
use crate::failure::Outcome;
use crate::terminal::output;
use crate::terminal::text::{Shape, clean};

/// Show what an agent changed, as a git patch
///
/// What you changed meanwhile is left out. In a pipe the bytes are exact, for `git apply`.
#[derive(Debug, Args)]
pub(crate) struct Diff {
    /// The session
    id: String,
    /// The checkpoint to start from [default: the session's start]
    #[arg(long, value_name = "CHECKPOINT")]
    from: Option<u64>,
    /// The checkpoint to end at [default: the last]
    #[arg(long, value_name = "CHECKPOINT")]
    to: Option<u64>,
}

impl Client for Diff {
    async fn run(self) -> Outcome {
        let (from, to) = (self.from.unwrap_or_default(), self.to.unwrap_or_default());
        let request = DiffRequest { session: self.id, from, to };
        let mut pieces = connect().await?.checkpoints().diff(request).await?.into_inner();
        let mut painter = io::stdout().is_terminal().then(Painter::default);
        while let Some(piece) = pieces.message().await? {
            match &mut painter {
                Some(painter) => output::bytes(painter.paint(&piece.patch).as_bytes())?,
                None => output::bytes(&piece.patch)?,
            }
        }
        Ok(())
    }
}

/// Cleans and colours a patch that comes in pieces. A patch ends with a line break.
#[derive(Default)]
struct Painter {
    unfinished: Vec<u8>,
    in_hunk: bool,
}

impl Painter {
    fn paint(&mut self, piece: &[u8]) -> String {
        let mut painted = String::new();
        for part in piece.split_inclusive(|&byte| byte == b'\n') {
            self.unfinished.extend(part);
            if part.ends_with(b"\n") {
                let line = std::mem::take(&mut self.unfinished);
                let line = String::from_utf8_lossy(&line);
                let line = clean(line.trim_end_matches(['\r', '\n']), Shape::Exact);
                painted += &format!("{}\n", self.style_of(&line).apply_to(&line));
            }
        }
        painted
    }

    fn style_of(&mut self, line: &str) -> Style {
        self.in_hunk = line.starts_with("@@") || (self.in_hunk && !line.starts_with("diff "));
        match line.chars().next() {
            _ if !self.in_hunk => Style::new().bold(),
            Some('@') => Style::new().cyan(),
            Some('+') => Style::new().green(),
            Some('-') => Style::new().red(),
            _ => Style::new(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_may_be_split_anywhere_and_its_controls_are_spelled_out() {
        let mut painter = Painter::default();
        let painted: String = "+é\x1b[2J\r\n-x\n".bytes().map(|it| painter.paint(&[it])).collect();
        assert_eq!(console::strip_ansi_codes(&painted), "+é\\u{1b}[2J\n-x\n");
    }
}
