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
    let width = Term::stdout().size_checked().map_or(usize::MAX, |(_, columns)| columns.into());
    let mut lines = align([header.map(str::to_owned)].into_iter().chain(rows));
    lines[0] = style(&lines[0]).bold().to_string();
    lines.iter().try_for_each(|line| output::line(truncate_str(line, width, "…")))
}

fn align<const N: usize>(rows: impl Iterator<Item = [String; N]>) -> Vec<String> {
    let rows: Vec<_> = rows.map(|row| row.map(|cell| clean(&cell, Shape::Line))).collect();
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
        assert_eq!(align(rows.into_iter()), ["日本  a b", "x     c"]);
    }
}
