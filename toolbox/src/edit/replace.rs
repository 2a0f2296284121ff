//! Search and replace: exactly if possible, and else by whole lines whatever their indentation.

use std::fmt;

use bstr::ByteSlice;

use super::document::Likeness;
use super::nearest::nearest_lines;
use super::rewrite::{Change, FinalEnding, Rewrite};
use super::{Document, Problem, name_lines};
use crate::text;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Occurrences {
    /// There must be just one.
    One,
    All,
}

#[derive(Debug)]
pub(crate) struct Edited {
    pub(crate) content: Vec<u8>,
    pub(crate) place: Place,
}

/// Where the text was found, by the index of its first line.
#[derive(Debug)]
pub(crate) enum Place {
    Exact(Vec<usize>),
    Reindented(usize),
}

pub(crate) fn replace(
    document: &Document<'_>,
    old: &str,
    new: &str,
    occurrences: Occurrences,
) -> Result<Edited, Problem> {
    let (old, new) = (old.replace("\r\n", "\n"), new.replace("\r\n", "\n"));
    if old.is_empty() {
        return Err(Problem::NothingToFind);
    }
    if old == new {
        return Err(Problem::NoChange);
    }
    match replace_exactly(document, &old, &new, occurrences)? {
        Some(edited) => Ok(edited),
        None => replace_lines(document, old, new),
    }
}

fn replace_exactly(
    document: &Document<'_>,
    old: &str,
    new: &str,
    occurrences: Occurrences,
) -> Result<Option<Edited>, Problem> {
    let view = Unified::new(document.body);
    let mut starts: Vec<_> = view.text.find_iter(old).collect();
    if let (&[only], Occurrences::One) = (starts.as_slice(), occurrences) {
        // A second match may overlap the first.
        starts.extend(view.text[only + 1..].find(old).map(|found| only + 1 + found));
    }
    let lines = starts.iter().map(|&start| document.line_at(view.original(start)));
    match (starts.len(), occurrences) {
        (0, _) => return Ok(None),
        (2.., Occurrences::One) => {
            return Err(Problem::Ambiguous {
                lines: name_lines(lines),
                or: ", or set replace_all",
            });
        }
        _ => {}
    }
    let (mut rewrite, change) = (Rewrite::new(document), Change::new(old, new));
    for &start in &starts {
        rewrite.change_bytes(view.original(start)..view.original(start + old.len()), &change);
    }
    Ok(Some(Edited { content: rewrite.finish(), place: Place::Exact(lines.collect()) }))
}

fn replace_lines(
    document: &Document<'_>,
    mut old: String,
    mut new: String,
) -> Result<Edited, Problem> {
    if !old.ends_with('\n') {
        old.push('\n');
        new.push('\n');
    }
    let quoted: Vec<_> = old.lines().collect();
    // White space alone would match any blank line.
    let candidates = if old.trim().is_empty() { 0..0 } else { 0..document.line_count() };
    let starts: Vec<_> =
        candidates.filter(|&start| document.holds(start, &quoted, Likeness::Trimmed)).collect();
    match starts[..] {
        [] => Err(Problem::NotFound { nearest: nearest_lines(document, &old) }),
        [start] => {
            let mut rewrite = Rewrite::new(document);
            rewrite.change_lines(start, &old, &new, FinalEnding::AsBefore);
            Ok(Edited { content: rewrite.finish(), place: Place::Reindented(start) })
        }
        _ => {
            Err(Problem::Ambiguous { lines: name_lines(starts), or: ", and its exact indentation" })
        }
    }
}

/// Bytes with every CRLF made LF, and the way back.
struct Unified {
    text: Vec<u8>,
    /// The offsets in `text` of the line feeds that lost a carriage return.
    shortened: Vec<usize>,
}

impl Unified {
    fn new(bytes: &[u8]) -> Self {
        let shortened = bytes.find_iter("\r\n").enumerate().map(|(lost, at)| at - lost).collect();
        Self { text: bytes.replace("\r\n", "\n"), shortened }
    }

    /// Never points between a carriage return and its line feed.
    fn original(&self, offset: usize) -> usize {
        offset + self.shortened.partition_point(|&at| at < offset)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exact(lines) => {
                let count = text::count(lines.len(), "replacement");
                write!(f, "{count} at {}", name_lines(lines.iter().copied()))
            }
            Self::Reindented(line) => write!(
                f,
                "1 replacement at line {}, matched loosely; the file's indentation was kept",
                line + 1
            ),
        }
    }
}
