//! Putting text into Markdown so that it stays text.

use crate::text::{is_unseen, spell_out};

/// A code block that nothing in `text` can close.
pub fn block(text: &str) -> String {
    let fence = "`".repeat(longest_fence(text).max(2) + 1);
    format!("{fence}\n{}\n{fence}", text.strip_suffix('\n').unwrap_or(text))
}

/// Code within a line.
pub fn span(text: &str) -> String {
    let text = text.replace(['\n', '\r'], " ");
    match longest_fence(&text) {
        0 => format!("`{text}`"),
        longest => format!("{0} {text} {0}", "`".repeat(longest + 1)),
    }
}

fn longest_fence(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// Spells out the characters that would hide or reorder part of what the user is to approve.
pub fn exact(text: &str) -> String {
    let is_joiner = |c| matches!(c, '\u{200c}' | '\u{200d}');
    spell_out(text, |c| !matches!(c, '\n' | '\t') && (is_unseen(c) || is_joiner(c)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_break_out_of_its_code() {
        assert_eq!(block("a\n"), "```\na\n```");
        assert_eq!(block("````\n# b"), "`````\n````\n# b\n`````");
        assert_eq!(span("`a\n\nb"), "`` `a  b ``");
    }

    #[test]
    fn what_would_not_be_seen_is_spelled_out() {
        assert_eq!(exact("rm\t\u{202e}é\r\n\x1b[2K"), "rm\t\\u{202e}é\\r\n\\u{1b}[2K");
    }

    #[test]
    fn tag_characters_and_joiners_are_spelled_out() {
        assert_eq!(exact("ls\u{e0041}\u{200d}"), r"ls\u{e0041}\u{200d}");
    }
}
