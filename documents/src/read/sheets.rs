//! A workbook, sheet by sheet. Each cell stands under its column's letter and after its row's
//! number, so that a formula can be followed and empty rows and columns can be left out.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::io::{Cursor, Read};

use office_oxide::xlsx::XlsxDocument;
use office_oxide::xlsx::cell::{Cell, CellRef, CellValue};
use office_oxide::xlsx::workbook::SheetState;
use office_oxide::xlsx::worksheet::{Worksheet, parse_comments};
use zip::ZipArchive;

use super::Refusal;
use super::text::{Text, excerpt};

pub(super) fn read(file: &[u8]) -> Result<Text, Refusal> {
    let mut book = XlsxDocument::from_reader(Cursor::new(file)).map_err(Refusal::damaged)?;
    book.ensure_styles();
    let cells = Cells { book: &book, date_styles: book.date_style_indices() };
    let mut text = Text::default();
    let cut_short = book.worksheets.iter().filter_map(|it| Some((&it.name, it.damage.as_ref()?)));
    let lost = book.unreadable_sheets.iter().chain(&book.unreadable_parts);
    for (part, cause) in lost.map(|(part, cause)| (part, cause)).chain(cut_short) {
        text.remark(format!("The file is damaged: {}", excerpt(&format!("{part}: {cause}"))));
    }
    let corrections = comment_corrections(file).unwrap_or_default();
    for (number, sheet) in (1..).zip(&book.worksheets) {
        let hidden = if sheet.state == SheetState::Visible { "" } else { " (hidden)" };
        let (count, name) = (book.worksheets.len(), excerpt(&sheet.name));
        text.part(&format!("Sheet {number} of {count}: {name}{hidden}"));
        cells.tabulate(sheet, &mut text);
        annotate(sheet, &corrections, &mut text);
    }
    Ok(text)
}

struct Cells<'a> {
    book: &'a XlsxDocument,
    date_styles: HashSet<u32>,
}

impl Cells<'_> {
    fn tabulate(&self, sheet: &Worksheet, text: &mut Text) {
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
            let cells: BTreeMap<_, _> = filled.map(|cell| (cell.reference.col, cell)).collect();
            if let Some(first) = cells.values().next()
                && !text.is_full()
            {
                let shown = |column| cells.get(column).map(|it| self.show(it)).unwrap_or_default();
                let number = (first.reference.row + 1).to_string();
                text.line(&table_row(&number, columns.iter().map(shown)));
            }
        }
    }

    /// The value in its format, and the formula that gave it.
    fn show(&self, cell: &Cell) -> String {
        let mut value = self.clock(cell).unwrap_or_default();
        if value.is_empty() {
            self.book.write_cell_value_fast(cell, &mut value, &self.date_styles);
        }
        let shown = match cell.formula() {
            None => value,
            // A file that a script wrote holds no results.
            Some(formula) if value.is_empty() => format!("={formula}"),
            Some(formula) => format!("{value} (={formula})"),
        };
        Vec::from_iter(shown.lines()).join("<br>").replace('|', r"\|")
    }

    /// A time of day or a duration, which the library would show as a fraction or a day in 1900.
    fn clock(&self, cell: &Cell) -> Option<String> {
        let (&CellValue::Number(days), Some(style)) = (&cell.value, cell.style_index) else {
            return None;
        };
        let format = self.book.styles.as_ref()?.number_format_for(style)?;
        let is_duration =
            ["[h]", "[hh]", "[mm]", "[H]", "[HH]"].iter().any(|it| format.contains(it));
        let is_time = days < 1.0 && self.date_styles.contains(&style);
        let seconds = (days * 86_400.0).round() as u64;
        (days >= 0.0 && (is_duration || is_time))
            .then(|| format!("{:02}:{:02}:{:02}", seconds / 3_600, seconds / 60 % 60, seconds % 60))
    }
}

fn table_row(first: &str, rest: impl Iterator<Item = String>) -> String {
    rest.fold(format!("| {first} |"), |row, cell| row + " " + &cell + " |")
}

/// What a sheet holds besides its cells.
fn annotate(sheet: &Worksheet, corrections: &HashMap<String, String>, text: &mut Text) {
    if !sheet.merged_cells.is_empty() {
        text.paragraph(&format!("Merged cells: {}", sheet.merged_cells.join(", ")));
    }
    for comment in sheet.comments.iter() {
        let said = corrections.get(&comment.text).unwrap_or(&comment.text);
        text.paragraph(&format!("Comment on {}: {said}", comment.cell_ref));
    }
    for shape in sheet.text_shapes.iter() {
        text.paragraph(&format!("Text box: {}", shape.text));
    }
    for chart in &sheet.chart_text {
        text.paragraph(&format!("Chart: {chart}"));
    }
}

/// LibreOffice stores where a comment's box lies, and the library takes those digits for the end of
/// the comment. This gives each comment as it is misread, with what it really says.
fn comment_corrections(file: &[u8]) -> Option<HashMap<String, String>> {
    let mut archive = ZipArchive::new(Cursor::new(file)).ok()?;
    let names = archive.file_names().flatten().filter(|name| name.starts_with("xl/comments"));
    let mut corrections = HashMap::new();
    for name in Vec::from_iter(names.map(String::from)) {
        let mut xml = String::new();
        archive.by_name(&name).ok()?.read_to_string(&mut xml).ok()?;
        let bare = xml.replace("<anchor ", "<!-- ").replace("</anchor>", " -->");
        let [misread, right] = [xml, bare].map(|xml| parse_comments(xml.as_bytes()).ok());
        let pairs = misread?.into_iter().zip(right?);
        let pairs = pairs.filter(|(misread, right)| misread.cell_ref == right.cell_ref);
        corrections.extend(pairs.map(|(misread, right)| (misread.text, right.text)));
    }
    Some(corrections)
}
