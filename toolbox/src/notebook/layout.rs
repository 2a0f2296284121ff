//! How a notebook's JSON is laid out, so that a new cell looks like its neighbours.

use bstr::ByteSlice;
use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};

use super::Cell;

#[derive(Debug)]
pub(super) enum Layout {
    OneLine,
    Indented { ending: &'static [u8], level: Vec<u8> },
}

impl Layout {
    /// Goes by the white space before the first key.
    pub(super) fn of(json: &[u8]) -> Self {
        let opening = json.trim_ascii_start().split_str("\"").next().unwrap_or_default();
        match opening.rsplit_once_str("\n") {
            Some((before, level)) => {
                let ending: &[u8] = if before.ends_with(b"\r") { b"\r\n" } else { b"\n" };
                Self::Indented { ending, level: level.to_vec() }
            }
            None => Self::OneLine,
        }
    }

    /// What comes before a value at this depth. Cells are at depth 2.
    pub(super) fn line_break(&self, depth: usize) -> Vec<u8> {
        match self {
            Self::OneLine => Vec::new(),
            Self::Indented { ending, level } => [ending, &level.repeat(depth)[..]].concat(),
        }
    }

    pub(super) fn cell(&self, cell: &Cell) -> serde_json::Result<Vec<u8>> {
        let Self::Indented { level, .. } = self else { return serde_json::to_vec(cell) };
        let mut json = Vec::new();
        let formatter = PrettyFormatter::with_indent(level);
        cell.serialize(&mut Serializer::with_formatter(&mut json, formatter))?;
        Ok(json.replace("\n", self.line_break(2)))
    }
}
