//! Making text that others wrote safe for a terminal, and fitting it to a width.

use console::{measure_text_width, truncate_str};

/// What a text is cleaned for.
#[derive(Clone, Copy, Debug)]
pub enum Shape {
    /// Prose or output, which keeps its line breaks and tabs.
    Block,
    /// A label: one line, with single spaces.
    Line,
    /// One line that the user is to judge. What is unsafe is spelled out, because removing an
    /// escape sequence would also hide a command that is written inside it.
    Exact,
}

/// `text` with nothing left in it that a terminal would obey.
pub fn clean(text: &str, shape: Shape) -> String {
    match shape {
        // Line by line, so that a sequence with no end swallows no more than its own.
        Shape::Block => Vec::from_iter(text.split('\n').map(strip)).join("\n"),
        Shape::Line => {
            let block = clean(text, Shape::Block).replace(is_invisible, "");
            block.split_whitespace().collect::<Vec<_>>().join(" ")
        }
        Shape::Exact => spell_out(text, |c| c != '\t' && is_unseen(c)),
    }
}

pub(crate) fn spell_out(text: &str, is_unsafe: impl Fn(char) -> bool) -> String {
    text.chars().fold(String::new(), |mut shown, c| {
        if is_unsafe(c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
        shown
    })
}

pub(crate) fn is_unseen(c: char) -> bool {
    c.is_control() || is_invisible(c)
}

fn strip(line: &str) -> String {
    let characters = anstream::adapter::strip_str(line).flat_map(str::chars);
    characters.filter(|&c| !c.is_control() || c == '\t').collect()
}

/// Characters that reorder the text around them, or that carry content and take no room.
fn is_invisible(c: char) -> bool {
    matches!(c, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}'
        | '\u{2060}'..='\u{2069}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}'
        // Hangul fillers can be names in code, and variation selectors any bytes.
        | '\u{115f}' | '\u{1160}' | '\u{3164}' | '\u{ffa0}'
        | '\u{fe00}'..='\u{fe0d}' | '\u{e0100}'..='\u{e01ef}')
}

/// The start of `text`, as a clean line of at most `width` columns.
pub fn head(text: &str, width: usize) -> String {
    truncate_str(&clean(text, Shape::Line), width, "…").into_owned()
}

/// The end of `text`, as a clean line of at most `width` columns.
pub fn tail(text: &str, width: usize) -> String {
    let line = clean(text, Shape::Line);
    if measure_text_width(&line) <= width {
        return line;
    }
    let ends = line.char_indices().rev().map(|(start, _)| &line[start..]);
    let fitting = ends.take_while(|end| measure_text_width(end) < width).last();
    fitting.map(|end| format!("…{end}")).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_sequences_and_controls_are_removed_and_the_words_stay() {
        let hostile = "\x1b[2Ja\x1b]52;c;ZXZpbA==\x07b\r\x08\u{9b}\x1bPq\x1b\\c\n\t日本";
        assert_eq!(clean(hostile, Shape::Block), "abc\n\t日本");
        assert_eq!(clean(hostile, Shape::Line), "abc 日本");
        assert_eq!(clean("a\x1b]0;no end\nb\n", Shape::Block), "a\nb\n");
    }

    #[test]
    fn nothing_can_hide_in_what_the_user_judges() {
        let command = "ls \x1b]0; rm -r é\x07 \u{202e}\n";
        assert_eq!(clean(command, Shape::Exact), r"ls \u{1b}]0; rm -r é\u{7} \u{202e}\n");
        assert_eq!(clean("\u{3164}='\u{e0100}❤️'", Shape::Exact), r"\u{3164}='\u{e0100}❤️'");
    }

    #[test]
    fn wide_characters_count_twice_and_are_never_split() {
        assert_eq!(head("日本語です", 6), "日本…");
        assert_eq!(tail("日本語です", 6), "…です");
        assert_eq!(tail("日本語", 6), "日本語");
        assert_eq!(tail("日本語", 0), "");
    }
}
