//! Editors render all text as Markdown. What is not Markdown is wrapped, so that it stays text.

use std::fmt::Write;

/// A code block that nothing in `text` can close.
pub(crate) fn block(text: &str) -> String {
    let fence = "`".repeat(longest_fence(text).max(2) + 1);
    format!("{fence}\n{}\n{fence}", text.strip_suffix('\n').unwrap_or(text))
}

/// Code within a line.
pub(crate) fn span(text: &str) -> String {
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
pub(crate) fn exact(text: &str) -> String {
    text.chars().fold(String::new(), |mut shown, c| {
        let is_unseen = matches!(c, '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{feff}')
            || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}');
        if is_unseen || (c.is_control() && !matches!(c, '\n' | '\t')) {
            let _ = write!(shown, "{}", c.escape_default());
        } else {
            shown.push(c);
        }
        shown
    })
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
}
