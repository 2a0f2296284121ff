//! Finds the place of each hunk of a patch, and applies them all in one pass.

use std::ops::Range;

use super::document::Likeness;
use super::nearest::nearest_lines;
use super::rewrite::{FinalEnding, Rewrite};
use super::{Document, Problem, name_lines};

/// Whole lines to replace, context included, with what the patch says of their place.
#[derive(Debug, Default)]
pub(crate) struct Hunk {
    pub(crate) old: String,
    pub(crate) new: String,
    pub(crate) anchor: Anchor,
    pub(crate) final_ending: FinalEnding,
}

#[derive(Debug, Default)]
pub(crate) enum Anchor {
    #[default]
    None,
    /// The match nearest to the line with this index. Models miscount, so it is only a hint.
    Line(usize),
    /// The first match after these lines, each of which follows the one before.
    Headings(Vec<String>),
    /// The end of the file.
    End,
}

pub(crate) fn apply_hunks(document: &Document<'_>, hunks: &[Hunk]) -> Result<Vec<u8>, Problem> {
    let mut locator = Locator { document, cursor: 0, drift: 0 };
    let mut placed = Vec::new();
    for (hunk, number) in hunks.iter().zip(1..) {
        placed.push((locator.place(hunk, number)?, hunk, number));
    }
    placed.sort_by_key(|(lines, ..)| (lines.start, lines.end));

    let (mut rewrite, mut done) = (Rewrite::new(document), 0);
    for (lines, hunk, number) in placed {
        if lines.start < done {
            return Err(Problem::HunksOverlap { number });
        }
        rewrite.change_lines(lines.start, &hunk.old, &hunk.new, hunk.final_ending);
        done = lines.end;
    }
    Ok(rewrite.finish())
}

struct Locator<'a> {
    document: &'a Document<'a>,
    /// The line after the last hunk.
    cursor: usize,
    /// How far that hunk was from its line number. The next is likely to be as far off.
    drift: isize,
}

impl Locator<'_> {
    fn place(&mut self, hunk: &Hunk, number: usize) -> Result<Range<usize>, Problem> {
        let quoted: Vec<_> = hunk.old.lines().collect();
        let found = if quoted.is_empty() {
            self.insertion_point(&hunk.anchor)
        } else {
            match self.search(&hunk.anchor, &quoted, Likeness::Exact, number)? {
                None => self.search(&hunk.anchor, &quoted, Likeness::Trimmed, number)?,
                exact => exact,
            }
        };
        let start = found.ok_or_else(|| Problem::HunkNotFound {
            number,
            nearest: nearest_lines(self.document, &hunk.old),
        })?;
        if let Anchor::Line(line) = hunk.anchor {
            self.drift = start.cast_signed().wrapping_sub_unsigned(line);
        }
        self.cursor = start + quoted.len();
        Ok(start..self.cursor)
    }

    /// With no lines to match, the anchor alone decides.
    fn insertion_point(&self, anchor: &Anchor) -> Option<usize> {
        let end = self.document.line_count();
        match anchor {
            Anchor::None | Anchor::End => Some(end),
            Anchor::Line(line) => Some(self.expected(*line)),
            Anchor::Headings(headings) => self.last_heading(headings).map(|line| line + 1),
        }
    }

    fn search(
        &self,
        anchor: &Anchor,
        quoted: &[&str],
        likeness: Likeness,
        number: usize,
    ) -> Result<Option<usize>, Problem> {
        let end = self.document.line_count();
        let holds = |start: &usize| self.document.holds(*start, quoted, likeness);
        let anchored = match anchor {
            Anchor::End => return Ok(end.checked_sub(quoted.len()).filter(holds)),
            Anchor::Line(line) => outwards(self.expected(*line), end).find(holds),
            Anchor::Headings(headings) => {
                self.last_heading(headings).and_then(|line| (line..end).find(holds))
            }
            Anchor::None if self.cursor > 0 => (self.cursor..end).find(holds),
            Anchor::None => None,
        };
        if anchored.is_some() {
            return Ok(anchored);
        }
        match (0..end).filter(holds).collect::<Vec<_>>() {
            starts if starts.len() > 1 => {
                Err(Problem::HunkAmbiguous { number, lines: name_lines(starts) })
            }
            starts => Ok(starts.first().copied()),
        }
    }

    fn expected(&self, line: usize) -> usize {
        line.saturating_add_signed(self.drift).min(self.document.line_count())
    }

    fn last_heading(&self, headings: &[String]) -> Option<usize> {
        headings.iter().try_fold(self.cursor, |from, heading| {
            (from..self.document.line_count())
                .find(|&index| self.document.line(index).trim_start().starts_with(heading))
        })
    }
}

/// The numbers below `end`, nearest to `centre` first.
fn outwards(centre: usize, end: usize) -> impl Iterator<Item = usize> {
    (0..end).flat_map(move |distance| {
        let after = Some(centre + distance).filter(|&index| index < end);
        after.into_iter().chain(centre.checked_sub(distance + 1))
    })
}
