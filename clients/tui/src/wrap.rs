//! Where text breaks into rows, by the columns that a terminal gives it.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

/// What a tab is shown as.
pub(crate) const TAB: &str = "    ";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Break {
    /// After a space or a wide character, if the row has one. A last space may overhang.
    Words,
    Anywhere,
}

pub(crate) fn columns(text: &str) -> usize {
    text.graphemes(true).map(|it| if it == "\t" { TAB.len() } else { it.width() }).sum()
}

/// The rows of `text`, without its line breaks. There is always one.
pub(crate) fn rows(text: &str, width: usize, at: Break) -> Vec<Range<usize>> {
    let mut rows = Vec::new();
    let (mut start, mut used) = (0, 0);
    // Where the row could end, and the columns up to there.
    let mut chance = None;
    for (offset, grapheme) in text.grapheme_indices(true) {
        let end = offset + grapheme.len();
        if grapheme == "\n" {
            rows.push(start..offset);
            (start, used, chance) = (end, 0, None);
            continue;
        }
        let size = columns(grapheme);
        let overhangs = at == Break::Words && grapheme == " " && used == width;
        while used + size > width && offset > start && !overhangs {
            let (cut, freed) = chance.take().unwrap_or((offset, used));
            rows.push(start..cut);
            (start, used) = (cut, used - freed);
        }
        used += size;
        if at == Break::Words && (grapheme == " " || size > 1) {
            chance = Some((end, used));
        }
    }
    rows.push(start..text.len());
    rows
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wrapped(text: &str, width: usize, at: Break) -> Vec<&str> {
        rows(text, width, at).into_iter().map(|row| &text[row]).collect()
    }

    #[test]
    fn words_stay_whole_unless_they_are_longer_than_a_row() {
        assert_eq!(
            wrapped("one two three abcdefghij\n\nx", 7, Break::Words),
            ["one two ", "three ", "abcdefg", "hij", "", "x"]
        );
        assert_eq!(wrapped("one two", 5, Break::Anywhere), ["one t", "wo"]);
    }

    #[test]
    fn wide_characters_and_joined_emoji_take_two_columns_and_are_never_split() {
        assert_eq!(wrapped("日本語です", 5, Break::Words), ["日本", "語で", "す"]);
        assert_eq!(wrapped("a👩‍👩‍👧e\u{301}❤️", 4, Break::Anywhere), ["a👩‍👩‍👧e\u{301}", "❤️"]);
        assert_eq!(wrapped("日本", 0, Break::Words), ["日", "本"]);
    }
}
