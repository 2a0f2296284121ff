//! One cell of a workbook, as text that neither rounds nor disguises its value.

use std::collections::HashSet;

use office_oxide::xlsx::XlsxDocument;
use office_oxide::xlsx::cell::{Cell, CellValue};

pub(super) struct Cells<'a> {
    book: &'a XlsxDocument,
    date_styles: HashSet<u32>,
    /// XlsxWriter, and so pandas, stores 0 for each formula and asks for all to be worked out.
    is_uncalculated: bool,
}

impl<'a> Cells<'a> {
    pub(super) fn new(book: &'a XlsxDocument, is_uncalculated: bool) -> Self {
        Self { book, date_styles: book.date_style_indices(), is_uncalculated }
    }

    /// The value, and the formula that gave it.
    pub(super) fn show(&self, cell: &Cell) -> String {
        let shown = match (&cell.value, cell.formula()) {
            (_, None) => match self.value(cell) {
                // As a spreadsheet program marks it, or it would be taken for a formula.
                text if text.starts_with('=') => format!("'{text}"),
                value => value,
            },
            (CellValue::Empty, Some(formula)) => format!("={formula}"),
            (CellValue::Number(0.0), Some(formula)) if self.is_uncalculated => {
                format!("={formula}")
            }
            (_, Some(formula)) => match self.value(cell) {
                value if value.is_empty() => format!("={formula}"),
                value => format!("{value} (={formula})"),
            },
        };
        Vec::from_iter(shown.lines()).join("<br>").replace('|', r"\|")
    }

    fn value(&self, cell: &Cell) -> String {
        let mut formatted = String::new();
        self.book.write_cell_value_fast(cell, &mut formatted, &self.date_styles);
        match cell.value {
            CellValue::Number(number) => {
                let styles = self.book.styles.as_ref().zip(cell.style_index);
                let format = styles.and_then(|(styles, index)| styles.number_format_for(index));
                let is_date = cell.style_index.is_some_and(|it| self.date_styles.contains(&it));
                show_number(number, format.unwrap_or_default(), is_date, formatted)
            }
            CellValue::SharedString(index) => {
                self.book.shared_strings.get(index).map_or("[text lost to damage]".into(), decode)
            }
            _ => decode(&formatted),
        }
    }
}

fn show_number(number: f64, format: &str, is_date: bool, formatted: String) -> String {
    let lower = format.to_ascii_lowercase();
    let is_duration = ["[h]", "[hh]", "[m]", "[mm]", "[s]"].iter().any(|it| lower.contains(it));
    let is_faithful = reading(&formatted).is_some_and(|read| round(read) == round(number));
    if is_duration || is_date && (0.0..1.0).contains(&number) {
        clock(number)
    } else if !format.is_empty() && format.bytes().all(|it| it == b'0') && number.fract() == 0.0 {
        // A postal code or a part number.
        format!("{number:0width$}", width = format.len())
    } else if is_date || is_faithful && formatted != number.to_string() {
        formatted
    } else {
        round(number).to_string()
    }
}

/// To the 15 digits that a spreadsheet works with, so that 0.1 + 0.2 is 0.3.
fn round(number: f64) -> f64 {
    if number.fract() == 0.0 { number } else { format!("{number:.14e}").parse().unwrap_or(number) }
}

/// The number that a reader would take `formatted` for.
fn reading(formatted: &str) -> Option<f64> {
    let is_digit = |character: char| character.is_ascii_digit();
    let (start, end) = (formatted.find(is_digit)?, formatted.rfind(is_digit)? + 1);
    let (before, after) = (&formatted[..start], &formatted[end..]);
    let number: f64 = formatted[start..end].replace(',', "").parse().ok()?;
    let sign = if before.contains(['-', '(']) { -1.0 } else { 1.0 };
    let whole = if after.contains('%') { 100.0 } else { 1.0 };
    (!after.contains(['-', '/'])).then_some(sign * number / whole)
}

/// A time of day or a duration, which the library would show as a fraction or a day in 1900.
fn clock(days: f64) -> String {
    let milliseconds = (days.abs() * 86_400_000.0).round() as u64;
    let (seconds, sign) = (milliseconds / 1_000, if days < 0.0 { "-" } else { "" });
    let time = format!("{sign}{:02}:{:02}:{:02}", seconds / 3_600, seconds / 60 % 60, seconds % 60);
    if milliseconds.is_multiple_of(1_000) {
        time
    } else {
        format!("{time}.{:03}", milliseconds % 1_000)
    }
}

/// Excel stores a carriage return as `_x000D_`, and an underscore before such text as `_x005F_`.
fn decode(mut text: &str) -> String {
    let mut decoded = String::new();
    while let Some((before, after)) = text.split_once("_x") {
        let digits = after.get(..5).and_then(|it| it.strip_suffix('_'));
        let meant = digits.and_then(|it| char::from_u32(u32::from_str_radix(it, 16).ok()?));
        decoded += before;
        decoded.push(meant.unwrap_or('_'));
        text = &text[before.len() + if meant.is_some() { 7 } else { 1 }..];
    }
    (decoded + text).replace("\r\n", "\n").replace('\r', "\n")
}
