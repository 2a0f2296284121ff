//! A table with a drawing down its left side, whose spaces count.

use std::array;

use console::{Alignment, Term, measure_text_width, pad_str, style, truncate_str};

use crate::failure::Outcome;
use crate::terminal::output;
use crate::terminal::text::{Shape, clean};

/// Each row's part of the drawing goes before its first cell.
pub(crate) fn print_drawn<const N: usize>(
    header: [&str; N],
    rows: impl Iterator<Item = (String, [String; N])>,
) -> Outcome {
    let draw = |(drawing, row): (String, [String; N])| {
        let mut row = row.map(|cell| clean(&cell, Shape::Line));
        row[0].insert_str(0, &drawing);
        row
    };
    let rows: Vec<_> = [header.map(str::to_owned)].into_iter().chain(rows.map(draw)).collect();
    let widths: [usize; N] =
        array::from_fn(|at| rows.iter().map(|row| measure_text_width(&row[at])).max().unwrap_or(0));
    let room = Term::stdout().size_checked().map_or(usize::MAX, |(_, columns)| columns.into());
    rows.iter().enumerate().try_for_each(|(place, row)| {
        let cells =
            row.iter().zip(widths).map(|(cell, width)| pad_str(cell, width, Alignment::Left, None));
        let line = cells.collect::<Vec<_>>().join("  ");
        let line = style(truncate_str(line.trim_end(), room, "…"));
        output::line(if place == 0 { line.bold() } else { line })
    })
}
