//! A Markdown table, whose widest columns wrap until it fits.

use pulldown_cmark::Alignment;

use super::layout::{Line, Lines, Span, flow, span, width_of};
use super::theme::{DIM, PLAIN};
use crate::wrap::Break;

const GAP: &str = "  ";

#[derive(Default)]
pub(super) struct Table {
    alignments: Vec<Alignment>,
    /// Row by row. The parser gives each row as many as there are columns.
    cells: Vec<Vec<Span>>,
}

impl Table {
    pub(super) fn new(alignments: Vec<Alignment>) -> Self {
        Self { alignments, cells: Vec::new() }
    }

    pub(super) fn add_cell(&mut self, cell: Vec<Span>) {
        self.cells.push(cell);
    }

    pub(super) fn lines(&self, width: usize) -> Lines {
        let widths = self.widths(width);
        let rules = Vec::from_iter(widths.iter().map(|&it| vec![span("─".repeat(it), DIM)]));
        let mut rows = self.cells.chunks(widths.len().max(1));
        let head = rows.next().into_iter().chain([&rules[..]]);
        head.chain(rows).flat_map(|row| self.row(row, &widths)).collect()
    }

    fn widths(&self, width: usize) -> Vec<usize> {
        let count = self.alignments.len();
        let needs = Vec::from_iter((0..count).map(|column| {
            let cells = self.cells.iter().skip(column).step_by(count);
            cells.map(|cell| width_of(cell)).max().unwrap_or_default().max(1)
        }));
        let room = width.saturating_sub(GAP.len() * count.saturating_sub(1));
        let fits = |limit: &usize| needs.iter().map(|need| need.min(limit)).sum::<usize>() <= room;
        let limit = (2..=room).rev().find(fits).unwrap_or(2);
        needs.into_iter().map(|need| need.min(limit)).collect()
    }

    fn row(&self, cells: &[Vec<Span>], widths: &[usize]) -> Lines {
        let wrapped = cells.iter().zip(widths).map(|(cell, &it)| flow(cell, it, Break::Words));
        let wrapped = Vec::from_iter(wrapped);
        let line = |place: usize| {
            let (mut spans, mut due) = (Vec::new(), 0);
            for ((cell, width), alignment) in wrapped.iter().zip(widths).zip(&self.alignments) {
                let text = cell.get(place).map(|line| line.spans.clone()).unwrap_or_default();
                let spare = width.saturating_sub(width_of(&text));
                let before = match alignment {
                    Alignment::Right => spare,
                    Alignment::Center => spare / 2,
                    Alignment::Left | Alignment::None => 0,
                };
                spans.push(span(" ".repeat(due + before), PLAIN));
                spans.extend(text);
                due = spare - before + GAP.len();
            }
            Line::from(spans)
        };
        (0..wrapped.iter().map(Vec::len).max().unwrap_or_default()).map(line).collect()
    }
}
