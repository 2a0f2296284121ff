//! Carries a list item's label and depth through the library as text. The library counts every
//! list in plain digits, and starts anew at the margin wherever the kind of list changes.

use std::ops::Range;

/// Noncharacters, which no text holds.
const START: char = '\u{FDD0}';
const END: char = '\u{FDD1}';

/// What to put at the start of an item's text. Its `depth` is from 0 to 8.
pub(super) fn wrap(depth: u8, label: &str) -> String {
    format!("{START}{depth}{label}{END}")
}

/// Puts each label in place of the marker that the library gave its item.
pub(super) fn place(markdown: &str) -> String {
    let mut pieces = markdown.split(START);
    let mut placed = pieces.next().unwrap_or_default().to_owned();
    // The depths of the items that this one may be under, and where the last one's text starts.
    let (mut above, mut last_text) = (Vec::new(), 0);
    for piece in pieces {
        let (wrapped, rest) = piece.split_once(END).unwrap_or(("", piece));
        let (depth, label) = wrapped.split_at_checked(1).unwrap_or_default();
        let marker = last_marker(&placed).unwrap_or(placed.len()..placed.len());
        let before = placed[..marker.start].trim_end_matches(' ');
        let is_item = !marker.is_empty() && (before.is_empty() || before.ends_with('\n'));
        let follows = before.get(last_text..).is_some_and(|it| !it.trim_end().contains("\n\n"));
        above.retain(|it| is_item && follows && *it < depth);
        let indent = " ".repeat((2 * above.len()).saturating_sub(marker.start - before.len()));
        let gap = if label.is_empty() { "" } else { " " };
        above.extend(is_item.then_some(depth));
        placed.replace_range(marker, &format!("{indent}{label}{gap}"));
        last_text = placed.len();
        placed += rest;
    }
    placed
}

/// The "- ", "2. " or "2) " at the end of `markdown`, where only the start of emphasis or of a link may follow.
fn last_marker(markdown: &str) -> Option<Range<usize>> {
    let marked = markdown.trim_end_matches(['*', '~', '[']).strip_suffix(' ')?;
    let numbered =
        || Some(marked.strip_suffix(['.', ')'])?.trim_end_matches(|it: char| it.is_ascii_digit()));
    Some(marked.strip_suffix('-').or_else(numbered)?.len()..marked.len() + 1)
}
