//! A file's bytes, seen as lines.

use std::borrow::Cow;
use std::ops::Range;

use bstr::ByteSlice;

use super::Problem;
use crate::{binary, document};

const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();

/// How closely a line must agree with the model's quotation of it. Endings never count.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Likeness {
    Exact,
    /// Apart from white space at either end.
    Trimmed,
}

#[derive(Debug)]
pub(crate) struct Document<'a> {
    /// The byte-order mark, or nothing.
    pub(super) mark: &'a [u8],
    /// All after the mark.
    pub(super) body: &'a [u8],
    /// Where each line starts in the body, and then where the last one ends.
    bounds: Vec<usize>,
}

impl<'a> Document<'a> {
    pub(crate) fn new(content: &'a [u8]) -> Result<Self, Problem> {
        if document::has_signature(content) {
            return Err(Problem::Document);
        }
        if binary::is_binary(content) {
            return Err(Problem::NotText);
        }
        let marked = content.starts_with(BYTE_ORDER_MARK);
        let (mark, body) = content.split_at(if marked { BYTE_ORDER_MARK.len() } else { 0 });
        let mut bounds = vec![0];
        bounds.extend(body.lines_with_terminator().scan(0, |end, line| {
            *end += line.len();
            Some(*end)
        }));
        Ok(Self { mark, body, bounds })
    }

    pub(super) fn line_count(&self) -> usize {
        self.bounds.len() - 1
    }

    /// The bytes that these lines take up.
    pub(super) fn span(&self, lines: Range<usize>) -> Range<usize> {
        self.bounds[lines.start]..self.bounds[lines.end]
    }

    /// A line as the model sees it: valid UTF-8, without its ending.
    pub(super) fn line(&self, index: usize) -> Cow<'a, str> {
        self.body[self.span(index..index + 1)].lines().next().unwrap_or_default().to_str_lossy()
    }

    pub(super) fn lines(&self) -> impl Iterator<Item = Cow<'a, str>> {
        (0..self.line_count()).map(|index| self.line(index))
    }

    /// The index of the line that holds this byte.
    pub(super) fn line_at(&self, offset: usize) -> usize {
        self.bounds.partition_point(|&start| start <= offset) - 1
    }

    /// The ending of the line that holds this byte or, if that has none, of the line before.
    pub(super) fn ending_at(&self, offset: usize) -> &'static [u8] {
        let ended = self.line_count() - usize::from(self.is_unterminated());
        let end = self.bounds[ended.min(self.line_at(offset) + 1)];
        if self.body[..end].ends_with(b"\r\n") { b"\r\n" } else { b"\n" }
    }

    /// Whether the last line lacks an ending.
    pub(super) fn is_unterminated(&self) -> bool {
        self.body.last().is_some_and(|&byte| byte != b'\n')
    }

    /// Whether the lines from `start` on are those quoted.
    pub(super) fn holds(&self, start: usize, quoted: &[&str], likeness: Likeness) -> bool {
        start + quoted.len() <= self.line_count()
            && quoted.iter().zip(start..).all(|(quoted, index)| match likeness {
                Likeness::Exact => self.line(index) == *quoted,
                Likeness::Trimmed => self.line(index).trim() == quoted.trim(),
            })
    }
}
