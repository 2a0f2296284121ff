//! Keeps text within a budget. Every cut in this crate is made here, between two characters.

use std::borrow::Cow;

use bstr::ByteSlice;

/// Every result is shorter than this.
pub(crate) const RESULT_BYTES: usize = 48_000;

/// What a tool may fill, which leaves room for the notes that follow.
pub(crate) const PAGE_BYTES: usize = RESULT_BYTES - 2_000;

/// The longest start of `text` that fits in `budget` bytes.
pub(crate) fn head(text: &str, budget: usize) -> &str {
    &text[..text.floor_char_boundary(budget)]
}

/// The longest end of `text` that fits in `budget` bytes.
pub(crate) fn tail(text: &str, budget: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(budget))..]
}

/// How many of `bytes` fit in `budget` once those that are not UTF-8 have become U+FFFD.
pub(crate) fn fitting(bytes: &[u8], budget: usize) -> usize {
    let mut used = 0;
    bytes
        .char_indices()
        .find(|(_, _, character)| {
            used += character.len_utf8();
            used > budget
        })
        .map_or(bytes.len(), |(start, _, _)| start)
}

/// `text` in at most `budget` bytes, without its middle if it is longer.
pub(crate) fn abridge(text: &str, budget: usize) -> Cow<'_, str> {
    const MARKER_BYTES: usize = 48;
    if text.len() <= budget {
        return text.into();
    }
    let half = budget.saturating_sub(MARKER_BYTES) / 2;
    let (head, tail) = (head(text, half), tail(text, half));
    let lost = text.len() - head.len() - tail.len();
    format!("{head}[… {lost} bytes left out …]{tail}").into()
}

/// `text` as one short line that cannot drive a terminal.
pub(crate) fn headline(text: &str) -> String {
    const BYTES: usize = 120;
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    let line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    if line.len() > BYTES { format!("{}…", head(&line, BYTES)) } else { line }
}

/// "1 line", "2 lines".
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A result that is built line by line, up to a number of lines and [`PAGE_BYTES`].
#[derive(Debug)]
pub(crate) struct Page {
    text: String,
    lines: usize,
    max_lines: usize,
}

/// The page has no room for that line.
#[derive(Debug)]
pub(crate) struct Full;

impl Page {
    pub(crate) fn new(max_lines: usize) -> Self {
        Self { text: String::new(), lines: 0, max_lines }
    }

    pub(crate) fn push(&mut self, line: &str) -> Result<(), Full> {
        if self.lines == self.max_lines || self.text.len() + line.len() >= PAGE_BYTES {
            return Err(Full);
        }
        self.text.extend([line, "\n"]);
        self.lines += 1;
        Ok(())
    }

    /// Adds a remark in brackets, whether or not the page is full.
    pub(crate) fn note(&mut self, note: &str) {
        self.text.extend(["[", note, "]\n"]);
    }

    pub(crate) fn lines(&self) -> usize {
        self.lines
    }
}

impl From<Page> for crate::Output {
    fn from(page: Page) -> Self {
        page.text.into()
    }
}
