//! Shortening and matching text, also in scripts that put no spaces between words.

use regex::Regex;

/// Compiles a pattern that is written in this crate.
pub(crate) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

pub(crate) fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

pub(crate) fn shorten(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    let end = text.floor_char_boundary(max_bytes.saturating_sub('…'.len_utf8()));
    format!("{}…", text[..end].trim_end())
}

/// Whether `phrase` is in `text`, and is not just a part of a longer word there.
pub(crate) fn holds_phrase(text: &str, phrase: &str) -> bool {
    text.match_indices(phrase).any(|(start, _)| {
        let (before, after) = (&text[..start], &text[start + phrase.len()..]);
        let joins =
            |left: &str, right: &str| left.ends_with(is_spelt) && right.starts_with(is_spelt);
        !joins(before, phrase) && !joins(phrase, after)
    })
}

/// What to look for: words, and pairs of characters where words are not set apart.
pub(crate) fn keywords(query: &str) -> Vec<String> {
    let query = query.to_lowercase();
    let mut keywords: Vec<String> = query.split(|c| !is_spelt(c)).map(str::to_owned).collect();
    for run in query.split(|c| !is_unspaced(c)).filter(|run| !run.is_empty()) {
        let characters: Vec<char> = run.chars().collect();
        keywords.extend(characters.windows(characters.len().min(2)).map(String::from_iter));
    }
    keywords.retain(|keyword| !keyword.is_empty());
    keywords.sort();
    keywords.dedup();
    keywords
}

fn is_spelt(character: char) -> bool {
    character.is_alphanumeric() && !is_unspaced(character)
}

/// Thai, Lao, kana, Han and Hangul, which joins its particles to the word before.
fn is_unspaced(character: char) -> bool {
    matches!(character,
        '\u{e00}'..='\u{eff}' | '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}'
        | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}')
}
