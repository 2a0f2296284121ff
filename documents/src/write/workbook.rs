//! An XLSX file from tables, with a header that stays in view and columns as wide as they need.

use rust_xlsxwriter::utility::row_col_to_cell;
use rust_xlsxwriter::{Format, FormatAlign, Workbook, Worksheet, XlsxError};
use serde::Deserialize;
use serde_json::Value;

use super::cell::Cell;

const MOST_ROWS: usize = 1_048_576;
const MOST_COLUMNS: usize = 16_384;
const NARROWEST: usize = 8;
/// Longer text wraps.
const WIDEST: usize = 60;
/// In points, as is the tallest row that Excel takes.
const LINE: usize = 15;
const TALLEST: usize = 409;
const A4: u8 = 9;

#[derive(Debug, Deserialize)]
pub(super) struct Sheet {
    name: Option<String>,
    header: Option<Vec<String>>,
    rows: Vec<Vec<Value>>,
    formats: Option<Vec<String>>,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Problem {
    #[error("sheet {sheet:?}, cell {address}: {problem}")]
    Cell { sheet: String, address: String, problem: String },
    #[error(
        "sheet {sheet:?} has {rows} rows and {columns} columns; Excel takes {MOST_ROWS} and \
         {MOST_COLUMNS}"
    )]
    TooLarge { sheet: String, rows: usize, columns: usize },
    #[error(
        "a sheet cannot be named {0:?}; use at most 31 characters, none of []:*?/\\, no ' at \
         either end, and neither \"History\" nor another sheet's name"
    )]
    Name(String),
    #[error(transparent)]
    Library(#[from] XlsxError),
}

pub(super) fn make(sheets: &[Sheet]) -> Result<Vec<u8>, Problem> {
    let mut workbook = Workbook::new();
    // Excel keeps this name for itself.
    let mut taken = vec!["history".to_owned()];
    for (index, sheet) in sheets.iter().enumerate() {
        let name = sheet.name.clone().filter(|name| !name.is_empty());
        let name = name.unwrap_or_else(|| format!("Sheet{}", index + 1));
        let worksheet = workbook.add_worksheet();
        if taken.contains(&name.to_lowercase()) || worksheet.set_name(&name).is_err() {
            return Err(Problem::Name(name));
        }
        taken.push(name.to_lowercase());
        sheet.fill(worksheet, &name)?;
    }
    Ok(workbook.save_to_buffer()?)
}

impl Sheet {
    fn fill(&self, worksheet: &mut Worksheet, name: &str) -> Result<(), Problem> {
        let header = self.header.as_deref().unwrap_or_default();
        let first = u32::from(!header.is_empty());
        let rows = self.rows.len() + first as usize;
        let columns = self.rows.iter().map(Vec::len).fold(header.len(), usize::max);
        if rows > MOST_ROWS || columns > MOST_COLUMNS {
            return Err(Problem::TooLarge { sheet: name.to_owned(), rows, columns });
        }
        let wrong = |row: u32, column: u16, problem: String| Problem::Cell {
            sheet: name.to_owned(),
            address: row_col_to_cell(row, column),
            problem,
        };
        // LibreOffice would show the usual 0 as each formula's result, and not work it out.
        worksheet.set_formula_result_default("");

        let mut widths = vec![NARROWEST; columns];
        let mut has_text = vec![false; columns];
        for (row, values) in (first..).zip(&self.rows) {
            let mut lines = 1;
            for (column, value) in (0_u16..).zip(values) {
                let cell = Cell::of(value).map_err(|problem| wrong(row, column, problem))?;
                let index = usize::from(column);
                let format = self.formats.as_ref().and_then(|formats| formats.get(index));
                let format = format.map_or("", String::as_str);
                widths[index] = widths[index].max(cell.width(format));
                has_text[index] |= !cell.is_numeric() && !matches!(cell, Cell::Empty);
                let style = style_of(&cell, format);
                write(worksheet, row, column, &cell, &style)?;
                lines = lines.max(cell.lines(WIDEST));
            }
            // LibreOffice would let wrapped text run into the next row.
            if lines > 1 {
                worksheet.set_row_height(row, (lines * LINE).min(TALLEST) as f64)?;
            }
        }

        for (column, title) in (0_u16..).zip(header) {
            let cell = Cell::text(title).map_err(|problem| wrong(0, column, problem))?;
            let index = usize::from(column);
            // The filter's button covers the right end of a title.
            widths[index] = widths[index].max(cell.width("") + 2);
            let style = Format::new().set_bold().set_font_color("#FFFFFF").set_text_wrap();
            let mut style = style.set_background_color("#1F3A5F").set_indent(1);
            if !has_text[index] && !self.rows.is_empty() {
                style = style.set_align(FormatAlign::Right).set_indent(2);
            }
            write(worksheet, 0, column, &cell, &style)?;
        }
        if !header.is_empty() {
            worksheet.set_freeze_panes(1, 0)?.set_repeat_rows(0, 0)?;
            worksheet.autofilter(0, 0, rows as u32 - 1, header.len() as u16 - 1)?;
        }
        for (column, width) in (0_u16..).zip(widths) {
            worksheet.set_column_width(column, (width.min(WIDEST) + 3) as f64)?;
        }
        worksheet.set_paper_size(A4).set_print_fit_to_pages(1, 0);
        Ok(())
    }
}

/// `format` is the column's.
fn style_of(cell: &Cell, format: &str) -> Format {
    let style = Format::new().set_align(FormatAlign::Top);
    // Else text would touch a number to its left.
    let style = match cell {
        Cell::Text(_) => style.set_align(FormatAlign::Left).set_indent(1),
        _ => style,
    };
    match cell {
        Cell::Text(text) if text.contains('\n') || cell.width("") > WIDEST => style.set_text_wrap(),
        // So that "007" also survives someone's editing the cell.
        Cell::Text(_) => style.set_num_format("@"),
        Cell::Date { format: own, .. } if format.is_empty() => style.set_num_format(*own),
        _ if format.is_empty() => style,
        _ => style.set_num_format(format),
    }
}

fn write(
    sheet: &mut Worksheet,
    row: u32,
    column: u16,
    cell: &Cell,
    style: &Format,
) -> Result<(), XlsxError> {
    match cell {
        Cell::Empty => sheet.write_blank(row, column, style),
        Cell::Text(text) => sheet.write_string_with_format(row, column, text, style),
        Cell::Number(number) => sheet.write_number_with_format(row, column, *number, style),
        Cell::Truth(truth) => sheet.write_boolean_with_format(row, column, *truth, style),
        Cell::Formula(text) => sheet.write_formula_with_format(row, column, text.as_str(), style),
        Cell::Date { moment, .. } => sheet.write_datetime_with_format(row, column, moment, style),
    }
    .map(drop)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn made(sheets: Value) -> Result<Vec<u8>, String> {
        make(&serde_json::from_value::<Vec<Sheet>>(sheets).unwrap()).map_err(|it| it.to_string())
    }

    #[test]
    fn what_excel_cannot_hold_is_refused_by_name() {
        let sheet = |name: &str, row: Value| json!({"name": name, "header": ["A"], "rows": [row]});
        assert!(made(json!([sheet("Fine", json!([1, "x".repeat(32_767)]))])).is_ok());
        for (sheets, told) in [
            (json!([sheet("Long", json!([1, "x".repeat(32_768)]))]), "cell B2: it has 32768"),
            (json!([sheet("Odd", json!([{"sum": 1}]))]), "cell A2: give text"),
            (json!([sheet("Wide", json!(vec![0; 16_385]))]), "16385 columns"),
            (json!([sheet("Q1/Q2", json!([]))]), "cannot be named \"Q1/Q2\""),
            (json!([sheet("Twice", json!([])), sheet("TWICE", json!([]))]), "named \"TWICE\""),
        ] {
            let problem = made(sheets).unwrap_err();
            assert!(problem.contains(told), "{problem}");
        }
    }
}
