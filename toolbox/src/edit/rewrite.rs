//! Builds a file's new content from its old bytes and a series of changes, in one pass.

use std::ops::Range;

use bstr::ByteSlice;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::Document;
use super::indentation::Reindenter;

/// The difference between two texts with `\n` endings, as one step for each line.
#[derive(Debug)]
pub(super) struct Change<'a>(Vec<Step<'a>>);

#[derive(Debug)]
enum Step<'a> {
    Keep(&'a str),
    Remove(&'a str),
    Add(&'a str),
}

impl<'a> Change<'a> {
    pub(super) fn new(old: &'a str, new: &'a str) -> Self {
        let old: Vec<_> = old.split_inclusive('\n').collect();
        let new: Vec<_> = new.split_inclusive('\n').collect();
        let mut steps = Vec::new();
        for operation in capture_diff_slices(Algorithm::Myers, &old, &new) {
            let (tag, removed, added) = operation.as_tag_tuple();
            let (removed, added) = (&old[removed], &new[added]);
            if tag == DiffTag::Equal {
                steps.extend(removed.iter().copied().map(Step::Keep));
                continue;
            }
            // In turns, so that each new line follows the one that it replaces and takes after it.
            for index in 0..removed.len().max(added.len()) {
                steps.extend(removed.get(index).copied().map(Step::Remove));
                steps.extend(added.get(index).copied().map(Step::Add));
            }
        }
        Self(steps)
    }
}

/// Whether a file whose last line is changed then ends with a line ending.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum FinalEnding {
    #[default]
    AsBefore,
    Present,
    Absent,
}

/// Changes must come in the order of the file, and must not overlap.
#[derive(Debug)]
pub(super) struct Rewrite<'a> {
    document: &'a Document<'a>,
    /// How much of the old body has been copied or passed over.
    done: usize,
    body: Vec<u8>,
}

impl<'a> Rewrite<'a> {
    pub(super) fn new(document: &'a Document<'a>) -> Self {
        Self { document, done: 0, body: Vec::with_capacity(document.body.len()) }
    }

    /// Changes these bytes, which hold the old text exactly but for their line endings.
    pub(super) fn change_bytes(&mut self, span: Range<usize>, change: &Change<'_>) {
        self.copy_to(span.start);
        self.apply(span.end, change, None);
    }

    /// Changes the whole lines from `start` on, which hold `old` but perhaps for its indentation.
    pub(super) fn change_lines(
        &mut self,
        start: usize,
        old: &str,
        new: &str,
        final_ending: FinalEnding,
    ) {
        let span = self.document.span(start..start + old.lines().count());
        self.copy_to(span.start);
        if span.is_empty() {
            self.end_line();
        }
        let mut reindenter = Reindenter::if_needed(self.document, start, old, new);
        self.apply(span.end, &Change::new(old, new), reindenter.as_mut());
        let unterminated = match final_ending {
            FinalEnding::AsBefore => self.document.is_unterminated(),
            FinalEnding::Present => false,
            FinalEnding::Absent => true,
        };
        if unterminated && self.done == self.document.body.len() {
            self.unend_line();
        }
    }

    /// Gives the last line so far an ending, if it has none.
    fn end_line(&mut self) {
        if self.body.last().is_some_and(|&byte| byte != b'\n') {
            self.body.extend(self.neighbouring_ending());
        }
    }

    /// Takes the ending from the last line so far, if it has one.
    fn unend_line(&mut self) {
        if self.body.pop_if(|byte| *byte == b'\n').is_some() {
            self.body.pop_if(|byte| *byte == b'\r');
        }
    }

    pub(super) fn finish(self) -> Vec<u8> {
        [self.document.mark, &self.body, &self.document.body[self.done..]].concat()
    }

    fn apply(&mut self, end: usize, change: &Change<'_>, mut reindenter: Option<&mut Reindenter>) {
        for step in &change.0 {
            match *step {
                Step::Keep(quoted) | Step::Remove(quoted) => {
                    let rest = &self.document.body[self.done..end];
                    let actual = rest.lines_with_terminator().next().unwrap_or_default();
                    self.done += actual.len();
                    if let Some(reindenter) = &mut reindenter {
                        reindenter.learn(quoted, &actual.to_str_lossy());
                    }
                    if let Step::Keep(_) = step {
                        self.body.extend_from_slice(actual);
                        if quoted.ends_with('\n') {
                            self.end_line();
                        }
                    }
                }
                Step::Add(line) => match &reindenter {
                    Some(reindenter) => self.add(&reindenter.translate(line)),
                    None => self.add(line),
                },
            }
        }
    }

    fn add(&mut self, line: &str) {
        let text = line.strip_suffix('\n');
        self.body.extend_from_slice(text.unwrap_or(line).as_bytes());
        if text.is_some() {
            self.body.extend(self.neighbouring_ending());
        }
    }

    fn copy_to(&mut self, offset: usize) {
        self.body.extend_from_slice(&self.document.body[self.done..offset]);
        self.done = offset;
    }

    fn neighbouring_ending(&self) -> &'static [u8] {
        self.document.ending_at(self.done.saturating_sub(1))
    }
}
