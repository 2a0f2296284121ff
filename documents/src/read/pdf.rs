//! A PDF, page by page, with a word on each page whose text cannot be had.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use bstr::ByteSlice;
use unpdf::render::BlockRenderer;
use unpdf::{
    Block, Error, InlineContent, Page, PageStreamOptions, Paragraph, ParseEvent, PdfParser,
};

use super::Refusal;
use super::pdf_bullets::{self, is_ornament};
use super::pdf_order::Order;
use super::text::{Text, unescape};

/// Under this many characters, the text on a picture of a page is a stamp or a page number.
const STAMP_CHARACTERS: u32 = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Flaw {
    Scanned,
    Drawn,
    Undecodable,
    Damaged,
}

impl Flaw {
    fn of(page: &Page) -> Option<Self> {
        let characters = page.painted_text_chars.saturating_add(page.invisible_text_chars);
        let is_bare = page.plain_text().trim().is_empty();
        if page.undecodable_content_streams > 0 {
            Some(Self::Damaged)
        } else if page.undecoded_text_codes > 0
            || page.unreadable_fonts.iter().any(|font| !is_ornament(&font.name))
        {
            Some(Self::Undecodable)
        } else if page.ocr_text_suppressed
            || is_bare && page.image_op_count > 0
            || page.image_coverage > 0.8 && characters < STAMP_CHARACTERS
        {
            Some(Self::Scanned)
        } else {
            (page.text_op_count == 0 && page.fill_op_count > 1).then_some(Self::Drawn)
        }
    }

    fn describe(self) -> &'static str {
        match self {
            Self::Scanned => "scanned, or a picture",
            Self::Drawn => "drawn, with no text",
            Self::Undecodable => "partly in a font that maps to no characters",
            Self::Damaged => "damaged, or too large to unpack",
        }
    }
}

pub(super) fn read(file: &[u8]) -> Result<Text, Refusal> {
    let refusal = |error| match error {
        Error::Encrypted | Error::InvalidPassword => Refusal::Encrypted,
        other => Refusal::damaged(other),
    };
    // Offsets count from the header, whatever a careless server has put before it.
    let file = &file[file.find("%PDF-").unwrap_or(0)..];
    let mended = pdf_bullets::mend(file);
    let mended = mended.as_deref().unwrap_or(file);
    let (parser, order) = (PdfParser::from_bytes(mended).map_err(refusal)?, Order::new(mended));
    let mut pages = Pages { count: parser.page_count(), ..Pages::default() };
    let mut fields = Vec::new();
    let options = PageStreamOptions { parallel: false, ..PageStreamOptions::default() };
    let quality = parser.for_each_page(options, |event| {
        match event {
            ParseEvent::DocumentStart { form_fields, .. } => fields = form_fields,
            ParseEvent::PageParsed(mut page) => {
                order.mend(&mut page);
                pages.add(page);
            }
            ParseEvent::PageFailed { page, .. } => pages.start(page, Some(Flaw::Damaged)),
            ParseEvent::Progress { .. } | ParseEvent::DocumentEnd { .. } => {}
        }
        if pages.text.is_full() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    let quality = quality.map_err(refusal)?;
    let is_damaged = quality.pages_incomplete || file.rfind("%%EOF").is_none();

    let mut text = pages.finish(is_damaged)?;
    if !fields.is_empty() {
        text.part("Form fields");
    }
    for field in fields {
        text.line(&format!("- {}: {}", field.name, field.display_value()));
    }
    Ok(text)
}

#[derive(Debug, Default)]
struct Pages {
    count: u32,
    text: Text,
    has_words: bool,
    flawed: BTreeMap<Flaw, Vec<u32>>,
}

impl Pages {
    fn start(&mut self, number: u32, flaw: Option<Flaw>) {
        self.text.part(&format!("Page {number} of {}", self.count));
        if let Some(flaw) = flaw {
            self.text.paragraph(&format!("[This page is {}.]", flaw.describe()));
            self.flawed.entry(flaw).or_default().push(number);
        }
    }

    fn add(&mut self, mut page: Page) {
        self.start(page.number, Flaw::of(&page));
        for block in &mut page.elements {
            match block {
                Block::Paragraph(paragraph) => mark_superscripts(paragraph),
                Block::Table(table) => {
                    let cells = table.rows.iter_mut().flat_map(|row| &mut row.cells);
                    cells.flat_map(|cell| &mut cell.content).for_each(mark_superscripts);
                }
                _ => {}
            }
        }
        let renderer = BlockRenderer::default();
        let before = [None].into_iter().chain(page.elements.iter().map(Some));
        let blocks = before.zip(&page.elements);
        let markdown: String =
            blocks.map(|(before, block)| renderer.render_block_after(before, block)).collect();
        self.has_words |= !markdown.trim().is_empty();
        self.text.paragraph(&unescape(&markdown));
    }

    fn finish(mut self, is_damaged: bool) -> Result<Text, Refusal> {
        if !self.has_words {
            if is_damaged || self.count == 0 || self.flawed.contains_key(&Flaw::Damaged) {
                return Err(Refusal::damaged("no page of it can be unpacked"));
            }
            if self.flawed.contains_key(&Flaw::Scanned) {
                return Err(Refusal::Scanned);
            }
        }
        if is_damaged {
            self.text.remark("The file is damaged or cut off, and text may be missing.".into());
        }
        for (flaw, pages) in &self.flawed {
            let (pages, what) = (ranges(pages), flaw.describe());
            self.text.remark(format!("Text may be missing from {pages}: {what}."));
        }
        if !self.flawed.is_empty() {
            let advice = "See such a page with render_page, which tool_search finds.";
            self.text.remark(advice.into());
        }
        Ok(self.text)
    }
}

/// The library's Markdown would make 102 of 10², or of 10 with the mark of a footnote.
fn mark_superscripts(paragraph: &mut Paragraph) {
    for piece in &mut paragraph.content {
        if let InlineContent::Text(run) = piece
            && run.style.superscript
            && let raised = run.text.trim()
            && !raised.is_empty()
        {
            run.text = run.text.replacen(raised, &format!("<sup>{raised}</sup>"), 1);
        }
    }
}

/// "page 4", "pages 1-3, 7".
fn ranges(pages: &[u32]) -> String {
    const SHOWN: usize = 20;
    let runs = pages.chunk_by(|page, next| page + 1 == *next).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    let mut runs = Vec::from_iter(runs.take(SHOWN + 1));
    if let Some(beyond) = runs.get_mut(SHOWN) {
        *beyond = "…".to_owned();
    }
    format!("page{} {}", if pages.len() == 1 { "" } else { "s" }, runs.join(", "))
}
