//! Puts a PDF's tables back between the lines that they part.
//!
//! The library takes a page's tables out, and joins the lines that are left by their usual distance.
//! Where that is a table's height, all the headings or captions become one, before the first table.

use std::cell::OnceCell;
use std::mem;
use std::ops::Range;

use unpdf::parser::backend::RawBackend;
use unpdf::parser::{LayoutAnalyzer, TextSpan};
use unpdf::{Block, InlineContent, Page, Paragraph, Table, TableRow};

pub(super) struct Order<'a> {
    file: &'a [u8],
    /// The parser does not lend its own. Many files never need it.
    backend: OnceCell<Option<RawBackend>>,
}

impl<'a> Order<'a> {
    pub(super) fn new(file: &'a [u8]) -> Self {
        Self { file, backend: OnceCell::new() }
    }

    pub(super) fn mend(&self, page: &mut Page) {
        let mut pairs = page.elements.windows(2);
        if pairs.any(|pair| matches!(pair, [_, Block::Table(_)]))
            && let Some(backend) =
                self.backend.get_or_init(|| RawBackend::load_bytes(self.file).ok())
            && let Ok(spans) = LayoutAnalyzer::new(backend).extract_page_spans(page.number)
        {
            page.elements = Lines::new(spans).interleave(mem::take(&mut page.elements));
        }
    }
}

/// All the text of a page, from top to bottom.
struct Lines {
    /// Without their spaces.
    lines: Vec<String>,
    /// The [`weight`] of all before each line, and then that of the page.
    sums: Vec<u64>,
}

impl Lines {
    fn new(mut spans: Vec<TextSpan>) -> Self {
        spans.retain(|span| !span.text.trim().is_empty());
        spans.sort_by(|a, b| b.y.total_cmp(&a.y));
        let (mut lines, mut sums) = (Vec::new(), vec![0]);
        for row in spans.chunk_by_mut(|a, b| a.y - b.y < a.font_size.max(b.font_size) / 2.0) {
            row.sort_by(|a, b| a.x.total_cmp(&b.x));
            let line = String::from_iter(row.iter().flat_map(|span| span.text.split_whitespace()));
            sums.push(sums[lines.len()] + weight(&line));
            lines.push(line);
        }
        Self { lines, sums }
    }

    /// A block is parted only where a table's lines stand between two of its own.
    fn interleave(&self, blocks: Vec<Block>) -> Vec<Block> {
        let mut ordered = Vec::new();
        // The block that may reach past the tables after it, and the lines of those.
        let (mut open, mut tables) = (None, 0..0);
        for mut block in blocks {
            if let (Some(Block::Table(before)), Block::Table(table)) = (ordered.last(), &mut block)
            {
                self.drop_borrowed_head(table, before, tables.end);
            }
            let rows = match &block {
                Block::Table(table) => self.rows_of(table, tables.end),
                _ => None,
            };
            ordered.push(block);
            let Some(rows) = rows else {
                open = Some(ordered.len() - 1);
                continue;
            };
            tables = if rows.start == tables.end { tables.start..rows.end } else { rows };
            if let Some(at) = open
                && let Some(above) = self.lines[..tables.start].last()
                && let Some(below) = self.lines.get(tables.end)
                && let Some(mut paragraph) = as_paragraph(&ordered[at])
                && let Some(rest) = part(&mut paragraph, above, below)
            {
                ordered[at] = Block::Paragraph(paragraph);
                open = Some(ordered.len());
                ordered.push(Block::Paragraph(rest));
            }
        }
        ordered
    }

    /// The library heads a table with the line above it, even if that ends the table `before`.
    fn drop_borrowed_head(&self, table: &mut Table, before: &Table, from: usize) {
        let Some(head) = table.rows.first().map(TableRow::plain_text) else { return };
        let own = weight(&table.plain_text()) - weight(&head);
        if before.rows.last().is_some_and(|last| last.plain_text() == head)
            && own > 0
            && self.run(from, own).is_some()
            && self.rows_of(table, from).is_none_or(|rows| rows.start > from)
        {
            table.rows.remove(0);
        }
    }

    /// The first run of lines since `from` that has the table's letters and no others.
    fn rows_of(&self, table: &Table, from: usize) -> Option<Range<usize>> {
        let wanted = weight(&table.plain_text());
        (from..self.lines.len()).find_map(|start| self.run(start, wanted))
    }

    /// The lines from `start` on that have just this weight.
    fn run(&self, start: usize, weight: u64) -> Option<Range<usize>> {
        Some(start..self.sums.binary_search(&(self.sums[start] + weight)).ok()?)
    }
}

/// The same for the same letters in any order, since a cell of several lines is read before the next.
fn weight(text: &str) -> u64 {
    let letters = text.chars().filter(|letter| !letter.is_whitespace());
    letters.map(|letter| 1 + u64::from(letter).pow(3) % 1_000_003).sum()
}

/// Captions that line up are taken for a table without rules.
fn as_paragraph(block: &Block) -> Option<Paragraph> {
    match block {
        Block::Paragraph(paragraph) => Some(paragraph.clone()),
        Block::Table(table) => {
            let cells = table.rows.iter().flat_map(|row| &row.cells).filter(|it| !it.is_empty());
            let mut whole = Paragraph::new();
            for piece in cells.flat_map(|cell| &cell.content) {
                whole.content.extend_from_slice(&piece.content);
                whole.add_text(" ");
            }
            Some(whole)
        }
        _ => None,
    }
}

/// Takes off the paragraph's end, from where the line `below` follows the line `above`.
fn part(paragraph: &mut Paragraph, above: &str, below: &str) -> Option<Paragraph> {
    let whole = String::from_iter(paragraph.content.iter_mut().filter_map(text_of).map(|it| &**it));
    let letters = String::from_iter(whole.split_whitespace());
    // An item's first line has lost its bullet.
    let is_seam = |at: usize| {
        let (start, end) = letters.split_at(at);
        end.starts_with(below) && (start.ends_with(above) || above.ends_with(start))
    };
    let places = whole.char_indices().filter(|(_, letter)| !letter.is_whitespace());
    let mut places = places.zip(letters.char_indices()).skip(1);
    let ((mut kept, _), _) = places.find(|&(_, (at, _))| is_seam(at))?;

    let mut rest = paragraph.clone();
    rest.style.list_info = None;
    let pieces = paragraph.content.iter_mut().zip(&mut rest.content);
    for (start, end) in pieces.filter_map(|(start, end)| text_of(start).zip(text_of(end))) {
        *end = start.split_off(kept.min(start.len()));
        kept -= start.len();
    }
    for half in [paragraph, &mut rest] {
        half.content.retain_mut(|piece| text_of(piece).is_none_or(|text| !text.is_empty()));
        if let Some(last) = half.content.last_mut().and_then(text_of) {
            last.truncate(last.trim_end().len());
        }
    }
    Some(rest)
}

fn text_of(piece: &mut InlineContent) -> Option<&mut String> {
    match piece {
        InlineContent::Text(run) => Some(&mut run.text),
        InlineContent::Link { text, .. } => Some(text),
        InlineContent::LineBreak | InlineContent::Image { .. } => None,
    }
}
