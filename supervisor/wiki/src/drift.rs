//! Cited lines that are unchanged, and now stand elsewhere in their file.

use std::fmt;

use crate::files::Digest;
use crate::link::{Lines, Spot};
use crate::record::Source;
use crate::wiki::{Page, Wiki};

/// How far up and down they are looked for, and the longest range that is.
const REACH: usize = 1_000;
const MAX_LINES: usize = 200;

#[derive(Debug, PartialEq)]
pub(crate) struct Drift<'a> {
    path: &'a str,
    from: Lines,
    to: Lines,
}

impl Wiki<'_> {
    /// Since the page was written.
    pub(crate) fn drifts<'p>(&self, page: &Page<'p>) -> Vec<Drift<'p>> {
        let sources = page.record.into_iter().flat_map(|record| &record.sources);
        sources.filter_map(|source| self.drift(source)).collect()
    }

    /// `None` also for lines that could be either of two.
    fn drift<'p>(&self, Source { path, lines, digest }: &'p Source) -> Option<Drift<'p>> {
        let from = lines.filter(|_| self.files.digest(path, *lines) != *digest)?;
        let span = from.last.checked_sub(from.first).filter(|it| (*it as usize) < MAX_LINES)?;
        let text = self.files.text(path)?;
        let all: Vec<_> = text.split_inclusive('\n').collect();
        let windows = (1..).zip(all.windows(span as usize + 1));
        let near = windows.skip((from.first as usize).saturating_sub(REACH)).take(2 * REACH);
        let mut same = near.filter(|(_, it)| Digest::of(it.concat().trim_end()) == *digest);
        match (same.next()?, same.next()) {
            ((first, _), None) => {
                Some(Drift { path, from, to: Lines { first, last: first + span } })
            }
            _ => None,
        }
    }
}

impl Drift<'_> {
    pub(crate) fn has_left(&self, spot: &Spot) -> bool {
        spot.path == self.path && spot.lines() == Some(self.from)
    }

    pub(crate) fn has_reached(&self, spot: &Spot) -> bool {
        spot.path == self.path && spot.lines() == Some(self.to)
    }
}

impl fmt::Display for Drift<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { path, from, to } = self;
        write!(f, "what was {from} of {path} is now {to}")
    }
}
