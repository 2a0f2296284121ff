//! A workbook, sheet by sheet. Each cell stands under its column's letter and after its row's
//! number, so that a formula can be followed and empty rows and columns can be left out.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Cursor;

use office_oxide::xlsx::XlsxDocument;
use office_oxide::xlsx::cell::{Cell, CellRef, CellValue};
use office_oxide::xlsx::workbook::SheetState;
use office_oxide::xlsx::worksheet::{HyperlinkTarget, Worksheet};

use super::Refusal;
use super::cell::Cells;
use super::package::Package;
use super::text::{Text, excerpt};

pub(super) fn read(mut package: Package) -> Result<Text, Refusal> {
    let is_uncalculated = package.xml("xl/workbook.xml").contains(r#"fullCalcOnLoad="1""#);
    // LibreOffice stores where a comment's box lies, and the library takes those digits for text.
    let unanchored = |xml: &str| xml.replace("<anchor ", "<!-- ").replace("</anchor>", " -->");
    let file = package.repack("xl/comments", unanchored)?;
    let mut book = XlsxDocument::from_reader(Cursor::new(file)).map_err(Refusal::damaged)?;
    book.ensure_styles();
    let cells = Cells::new(&book, is_uncalculated);
    let mut text = Text::default();
    let cut_short = book.worksheets.iter().filter_map(|it| Some((&it.name, it.damage.as_ref()?)));
    let lost = book.unreadable_sheets.iter().chain(&book.unreadable_parts);
    for (part, cause) in lost.map(|(part, cause)| (part, cause)).chain(cut_short) {
        text.remark(format!("The file is damaged: {}", excerpt(&format!("{part}: {cause}"))));
    }
    for (number, sheet) in (1..).zip(&book.worksheets) {
        let hidden = if sheet.state == SheetState::Visible { "" } else { " (hidden)" };
        let (count, name) = (book.worksheets.len(), excerpt(&sheet.name));
        text.part(&format!("Sheet {number} of {count}: {name}{hidden}"));
        if sheet.formulas_dropped > 0 || sheet.comments_truncated {
            text.remark(format!("Some formulas or comments of the sheet {name} are left out."));
        }
        tabulate(sheet, &cells, &mut text);
        annotate(sheet, &mut text);
    }
    // Excel's own names, such as a print area's, start with `_xl`.
    let names = book.workbook.defined_names.iter();
    let names = Vec::from_iter(names.filter(|it| !it.hidden && !it.name.starts_with("_xl")));
    if !names.is_empty() {
        text.part("Defined names");
    }
    for name in names {
        text.line(&format!("- {}: {}", name.name, name.value));
    }
    Ok(text)
}

fn tabulate(sheet: &Worksheet, cells: &Cells, text: &mut Text) {
    let is_filled =
        |cell: &&Cell| !matches!(cell.value, CellValue::Empty) || cell.formula().is_some();
    let filled = sheet.rows.iter().flat_map(|row| &row.cells).filter(is_filled);
    let mut columns = BTreeSet::new();
    columns.extend(filled.map(|cell| cell.reference.col));
    if columns.is_empty() {
        return text.paragraph("[The sheet has no cells.]");
    }
    text.paragraph(&table_row("", columns.iter().map(|&column| CellRef::col_name(column))));
    text.line(&table_row("---", columns.iter().map(|_| "---".to_owned())));
    for row in &sheet.rows {
        let filled = row.cells.iter().filter(is_filled);
        let filled: BTreeMap<_, _> = filled.map(|cell| (cell.reference.col, cell)).collect();
        if !filled.is_empty() && !text.is_full() {
            let shown = |column| filled.get(column).map(|it| cells.show(it)).unwrap_or_default();
            // Not a cell's row: the library puts one without a reference a row too low.
            text.line(&table_row(&row.index.to_string(), columns.iter().map(shown)));
        }
    }
}

fn table_row(first: &str, rest: impl Iterator<Item = String>) -> String {
    rest.fold(format!("| {first} |"), |row, cell| row + " " + &cell + " |")
}

/// What a sheet holds besides its cells.
fn annotate(sheet: &Worksheet, text: &mut Text) {
    if !sheet.merged_cells.is_empty() {
        text.paragraph(&format!("Merged cells: {}", sheet.merged_cells.join(", ")));
    }
    for comment in sheet.comments.iter() {
        text.paragraph(&format!("Comment on {}: {}", comment.cell_ref, comment.text));
    }
    for link in &sheet.hyperlinks {
        if let HyperlinkTarget::External(address) = &link.target {
            text.paragraph(&format!("Link on {}: {address}", link.cell_ref));
        }
    }
    for shape in sheet.text_shapes.iter() {
        text.paragraph(&format!("Text box: {}", shape.text));
    }
    for chart in &sheet.chart_text {
        text.paragraph(&format!("Chart: {chart}"));
    }
}
