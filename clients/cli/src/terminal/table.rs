//! Rows in aligned columns.

use std::array;

use console::{Alignment, Term, measure_text_width, pad_str, style, truncate_str};

use super::output;
use super::text::{Shape, clean};
use crate::failure::Outcome;

/// Prints a table. On a terminal each row is cut to its width, so the last column should be the
/// one that can spare its end.
pub(crate) fn print<const N: usize>(
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> Outcome {
    print_drawn(header, rows.into_iter().map(|row| (String::new(), row)))
}

/// The same with a drawing down its left side, whose spaces count. Each row has its part of that.
pub(crate) fn print_drawn<const N: usize>(
    header: [&str; N],
    rows: impl Iterator<Item = (String, [String; N])>,
) -> Outcome {
    let width = Term::stdout().size_checked().map_or(usize::MAX, |(_, columns)| columns.into());
    let mut lines = align([(String::new(), header.map(str::to_owned))].into_iter().chain(rows));
    lines[0] = style(&lines[0]).bold().to_string();
    lines.iter().try_for_each(|line| output::line(truncate_str(line, width, "…")))
}

fn align<const N: usize>(rows: impl Iterator<Item = (String, [String; N])>) -> Vec<String> {
    let draw = |(drawing, row): (String, [String; N])| {
        let mut row = row.map(|cell| clean(&cell, Shape::Line));
        row[0].insert_str(0, &drawing);
        row
    };
    let rows: Vec<_> = rows.map(draw).collect();
    let widths: [usize; N] = array::from_fn(|column| {
        rows.iter().map(|row| measure_text_width(&row[column])).max().unwrap_or_default()
    });
    let join = |row: &[String; N]| {
        let cells = row.iter().zip(widths);
        let cells = cells.map(|(cell, width)| pad_str(cell, width, Alignment::Left, None));
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(join).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_line_up_by_display_width_and_cells_are_cleaned() {
        let rows = [["日本", "a\nb"], ["x", "\x1b[2Jc"]].map(|row| row.map(str::to_owned));
        let drawing = ["", "  "].map(str::to_owned);
        assert_eq!(align(drawing.into_iter().zip(rows)), ["日本  a b", "  x   c"]);
    }
}
