//! Fitting styled text to a width. Text that others wrote enters through [`label`], [`prose`] or
//! [`exact`], which clean it.

use ratatui::style::Style;

use super::theme::{DIM, PLAIN};
use crate::text::{Shape, clean};
use crate::units::counted;
use crate::wrap::{self, Break, TAB, columns};

pub(crate) type Line = ratatui::text::Line<'static>;
pub(crate) type Lines = Vec<Line>;
pub(super) type Span = ratatui::text::Span<'static>;

/// More than any terminal's line holds. A label's text beyond it is not even cleaned.
const LABEL_BYTES: usize = 2048;

/// stell's own words.
pub(super) fn span(text: impl Into<String>, style: Style) -> Span {
    Span::styled(text.into(), style)
}

/// Any text, on one line.
pub(super) fn label(text: &str, style: Style) -> Span {
    span(clean(&text[..text.floor_char_boundary(LABEL_BYTES)], Shape::Line), style)
}

/// Any text, with its line breaks.
pub(super) fn block(text: &str) -> String {
    clean(text, Shape::Block).replace('\t', TAB)
}

pub(super) fn prose(text: &str, style: Style, width: usize) -> Lines {
    flow(&[span(block(text).trim_end(), style)], width, Break::Words)
}

/// One line that the user is to judge, with nothing removed and nothing invisible.
pub(super) fn spelled(line: &str) -> String {
    clean(line, Shape::Exact).replace('\t', TAB)
}

pub(super) fn exact(text: &str, style: Style, width: usize) -> Lines {
    let lines = text.trim_end_matches('\n').split('\n');
    lines.flat_map(|line| flow(&[span(spelled(line), style)], width, Break::Words)).collect()
}

pub(super) fn flow(spans: &[Span], width: usize, at: Break) -> Lines {
    let text: String = spans.iter().map(|span| span.content.as_ref()).collect();
    // The first span that reaches into the row, and where it starts.
    let (mut first, mut offset) = (0, 0);
    let line = |mut row: std::ops::Range<usize>| {
        if at == Break::Words {
            row.end = row.start + text[row.clone()].trim_end_matches(' ').len();
        }
        let mut line = Line::default();
        while let Some(piece) = spans.get(first).filter(|_| offset < row.end) {
            let end = offset + piece.content.len();
            let part = text.get(offset.max(row.start)..end.min(row.end)).unwrap_or_default();
            line.spans.extend((!part.is_empty()).then(|| span(part, piece.style)));
            if end > row.end {
                break;
            }
            (first, offset) = (first + 1, end);
        }
        line
    };
    wrap::rows(&text, width, at).into_iter().map(line).collect()
}

pub(super) fn width_of(spans: &[Span]) -> usize {
    spans.iter().map(|span| columns(&span.content)).sum()
}

/// One line, which ends in `…` if it had to be cut.
pub(super) fn fit(spans: Vec<Span>, width: usize) -> Line {
    if width_of(&spans) <= width {
        return spans.into();
    }
    let mut line = match width {
        0 => return Line::default(),
        1 | 2 => Line::default(),
        _ => flow(&spans, width - 1, Break::Anywhere).swap_remove(0),
    };
    line.spans.push(span("…", line.spans.last().map_or(DIM, |last| last.style)));
    line
}

/// Exactly `width` columns.
pub(super) fn cell(spans: Vec<Span>, width: usize) -> Vec<Span> {
    let mut spans = fit(spans, width).spans;
    spans.push(span(" ".repeat(width.saturating_sub(width_of(&spans))), PLAIN));
    spans
}

/// One line with `right` at its end. `left` gives way.
pub(super) fn spread(left: Vec<Span>, right: Vec<Span>, width: usize) -> Line {
    let room = width.saturating_sub(width_of(&right) + 2);
    [cell(left, room), vec![span("  ", PLAIN)], right].concat().into()
}

/// Puts `mark` before the first line, and as many spaces before the others.
pub(super) fn hang(mark: Span, mut lines: Lines) -> Lines {
    let indent = span(" ".repeat(columns(&mark.content)), PLAIN);
    for (place, line) in lines.iter_mut().enumerate() {
        if place == 0 || !line.spans.is_empty() {
            line.spans.insert(0, if place == 0 { mark.clone() } else { indent.clone() });
        }
    }
    lines
}

pub(super) fn prefix(mark: &Span, mut lines: Lines) -> Lines {
    lines.iter_mut().for_each(|line| line.spans.insert(0, mark.clone()));
    lines
}

/// The parts that are not empty, with dots between them.
pub(super) fn dotted(parts: impl IntoIterator<Item = Span>) -> Vec<Span> {
    let parts = parts.into_iter().filter(|part| !part.content.is_empty());
    parts.flat_map(|part| [span(" · ", DIM), part]).skip(1).collect()
}

pub(super) fn rule(width: usize, style: Style) -> Line {
    span("─".repeat(width), style).into()
}

/// Stands for lines that the reader shows.
pub(super) fn omitted(lines: usize) -> Line {
    span(format!("… {} (ctrl-o)", counted(lines, "more line")), DIM).into()
}

/// The first of `room` rows out of `length`, such that `selected` is among them.
pub(super) fn window(selected: usize, length: usize, room: usize) -> usize {
    selected.saturating_sub(room / 2).min(length.saturating_sub(room))
}
