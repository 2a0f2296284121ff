//! Jupyter notebooks, changed one cell at a time. There is no I/O here.
//!
//! A notebook is never written out again as a whole: one cell's JSON is spliced into the original
//! bytes, so the other cells and the file's formatting cannot change.

mod cell;
mod layout;

use std::ops::Range;

use serde::Deserialize;
use serde_json::value::RawValue;

pub(crate) use cell::{Cell, CellType};
use layout::Layout;

use crate::text;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Problem {
    #[error("it is not a Jupyter notebook in format 4 ({0}); read_file shows it as text")]
    Format(#[from] serde_json::Error),
    #[error("there is no cell {number}; it has {}, counted from 1", text::count(*.count, "cell"))]
    NoSuchCell { number: usize, count: usize },
}

#[derive(Debug)]
pub(crate) struct Notebook<'a> {
    content: &'a [u8],
    /// Where the list of cells is in the content, and where each cell is.
    list: Range<usize>,
    cells: Vec<Range<usize>>,
    minor_version: u32,
    layout: Layout,
}

#[derive(Deserialize)]
struct Outline<'a> {
    #[serde(borrow)]
    cells: &'a RawValue,
    #[serde(default)]
    nbformat_minor: u32,
}

impl<'a> Notebook<'a> {
    pub(crate) fn parse(content: &'a [u8]) -> Result<Self, Problem> {
        let json = content.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(content);
        let outline: Outline<'_> = serde_json::from_slice(json)?;
        let cells: Vec<&RawValue> = serde_json::from_str(outline.cells.get())?;
        let span = |value: &RawValue| {
            let start = value.get().as_ptr().addr() - content.as_ptr().addr();
            start..start + value.get().len()
        };
        Ok(Self {
            content,
            list: span(outline.cells),
            cells: cells.into_iter().map(span).collect(),
            minor_version: outline.nbformat_minor,
            layout: Layout::of(json),
        })
    }

    pub(crate) fn cell_count(&self) -> usize {
        self.cells.len()
    }

    /// Cells are numbered from 1.
    pub(crate) fn cell(&self, number: usize) -> Result<Cell, Problem> {
        Ok(serde_json::from_slice(&self.content[self.span(number)?])?)
    }

    /// An empty cell, with an id if this version of the format has them.
    pub(crate) fn new_cell(&self) -> Cell {
        if self.minor_version >= 5 { Cell::with_new_id() } else { Cell::default() }
    }

    pub(crate) fn replacing(&self, number: usize, cell: &Cell) -> Result<Vec<u8>, Problem> {
        Ok(self.splice(self.span(number)?, &[&self.layout.cell(cell)?]))
    }

    /// The new cell gets `number`, which may be one past the last.
    pub(crate) fn inserting(&self, number: usize, cell: &Cell) -> Result<Vec<u8>, Problem> {
        let (cell, gap) = (self.layout.cell(cell)?, self.layout.line_break(2));
        Ok(match self.cells.last() {
            None if number == 1 => self
                .splice(self.list.clone(), &[b"[", &gap, &cell, &self.layout.line_break(1), b"]"]),
            Some(last) if number == self.cells.len() + 1 => {
                self.splice(last.end..last.end, &[b",", &gap, &cell])
            }
            _ => {
                let start = self.span(number)?.start;
                self.splice(start..start, &[&cell, b",", &gap])
            }
        })
    }

    pub(crate) fn deleting(&self, number: usize) -> Result<Vec<u8>, Problem> {
        let span = self.span(number)?;
        Ok(match (self.span(number - 1), self.span(number + 1)) {
            (_, Ok(next)) => self.splice(span.start..next.start, &[]),
            (Ok(previous), _) => self.splice(previous.end..span.end, &[]),
            _ => self.splice(self.list.clone(), &[b"[]"]),
        })
    }

    fn span(&self, number: usize) -> Result<Range<usize>, Problem> {
        let span = number.checked_sub(1).and_then(|index| self.cells.get(index));
        span.cloned().ok_or(Problem::NoSuchCell { number, count: self.cells.len() })
    }

    fn splice(&self, span: Range<usize>, pieces: &[&[u8]]) -> Vec<u8> {
        [&self.content[..span.start], &pieces.concat(), &self.content[span.end..]].concat()
    }
}
