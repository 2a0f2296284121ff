//! Turns the model's indentation into the file's, where its quotation showed that they differ.

use std::collections::BTreeMap;

use super::Document;

/// Any width would do: it only lets tabs and spaces be compared.
const TAB_COLUMNS: usize = 4;

/// How many lines on each side of a change show what the file's style is.
const SAMPLE_LINES: usize = 200;

#[derive(Debug)]
pub(super) struct Reindenter {
    /// For each width in the quotation, what the file had there when last seen.
    known: BTreeMap<usize, String>,
    /// The columns of one level, as the model writes it and as the file does.
    quoted_level: usize,
    actual_level: usize,
    unit: Unit,
}

#[derive(Debug, Clone, Copy)]
enum Unit {
    Tabs,
    Spaces,
}

impl Reindenter {
    /// Nothing is needed if `old` is indented just as the lines from `start` on are.
    pub(super) fn if_needed(
        document: &Document<'_>,
        start: usize,
        old: &str,
        new: &str,
    ) -> Option<Self> {
        let pairs: Vec<_> = old
            .lines()
            .zip(start..)
            .map(|(quoted, index)| (quoted, document.line(index)))
            .collect();
        if pairs.iter().all(|(quoted, actual)| indentation(quoted) == indentation(actual)) {
            return None;
        }
        let end = document.line_count().min(start + pairs.len() + SAMPLE_LINES);
        let around: Vec<_> =
            (start.saturating_sub(SAMPLE_LINES)..end).map(|index| document.line(index)).collect();
        let around = || around.iter().map(AsRef::as_ref);
        let unit = unit(pairs.iter().map(|(_, actual)| actual.as_ref()))
            .or_else(|| unit(around()))
            .unwrap_or(Unit::Spaces);
        let actual_level = match unit {
            Unit::Tabs => TAB_COLUMNS,
            Unit::Spaces => level(around()).unwrap_or(TAB_COLUMNS),
        };
        let quoted_level = level(old.lines()).or(level(new.lines())).unwrap_or(actual_level);

        let mut reindenter = Self { known: BTreeMap::new(), quoted_level, actual_level, unit };
        for (quoted, actual) in pairs.iter().rev() {
            reindenter.learn(quoted, actual);
        }
        Some(reindenter)
    }

    /// Notes that the line which the model wrote as `quoted` is really `actual`.
    pub(super) fn learn(&mut self, quoted: &str, actual: &str) {
        if let Some((quoted, actual)) = indentation(quoted).zip(indentation(actual)) {
            self.known.insert(columns(quoted), actual.to_owned());
        }
    }

    /// A new line of the model's, indented as the file would have it.
    pub(super) fn translate(&self, line: &str) -> String {
        let Some(given) = indentation(line) else { return line.to_owned() };
        let (width, text) = (columns(given), &line[given.len()..]);
        let nearest = self.known.range(..=width).next_back().or(self.known.first_key_value());
        let Some((&quoted, actual)) = nearest else { return line.to_owned() };
        if quoted == width {
            return format!("{actual}{text}");
        }
        // What is left over after whole levels is alignment, which stays as it is.
        let distance = width.abs_diff(quoted);
        let shift = distance / self.quoted_level * self.actual_level + distance % self.quoted_level;
        let actual = columns(actual);
        let width = if width > quoted { actual + shift } else { actual.saturating_sub(shift) };
        let tabs = match self.unit {
            Unit::Tabs => width / TAB_COLUMNS,
            Unit::Spaces => 0,
        };
        ["\t".repeat(tabs), " ".repeat(width - tabs * TAB_COLUMNS)].concat() + text
    }
}

/// A blank line has none.
fn indentation(line: &str) -> Option<&str> {
    let text = line.trim_start_matches([' ', '\t']);
    (!text.trim().is_empty()).then(|| &line[..line.len() - text.len()])
}

fn columns(indentation: &str) -> usize {
    indentation.bytes().map(|byte| if byte == b'\t' { TAB_COLUMNS } else { 1 }).sum()
}

/// What most of the indented lines start with.
fn unit<'a>(lines: impl Iterator<Item = &'a str>) -> Option<Unit> {
    let indented = lines.filter_map(indentation).filter(|indentation| !indentation.is_empty());
    let (tabs, spaces): (Vec<_>, Vec<_>) = indented.partition(|it| it.starts_with('\t'));
    match (tabs.len(), spaces.len()) {
        (0, 0) => None,
        (tabs, spaces) if tabs >= spaces => Some(Unit::Tabs),
        _ => Some(Unit::Spaces),
    }
}

/// The commonest step inwards from one line to the next, among those that styles use.
fn level<'a>(lines: impl Iterator<Item = &'a str>) -> Option<usize> {
    let widths: Vec<_> = lines.filter_map(indentation).map(columns).collect();
    let uses = |step: usize| widths.windows(2).filter(|pair| pair[0] + step == pair[1]).count();
    [8, 3, 2, 4].into_iter().filter(|&step| uses(step) > 0).max_by_key(|&step| uses(step))
}
