//! Quotes what a model wrote inside a reason.

use std::fmt::Display;

const MAX_CHARS: usize = 160;

/// `text` in backticks, on one line and of bounded length. Characters that could move a terminal's
/// cursor or reorder the text are escaped, because the user decides by what this shows.
pub(crate) fn excerpt(text: impl Display) -> String {
    let text = text.to_string();
    let mut characters = text.chars();
    let mut shown = String::from("`");
    for character in characters.by_ref().take(MAX_CHARS) {
        match character {
            '\'' | '"' | '\\' => shown.push(character),
            _ => shown.extend(character.escape_debug()),
        }
    }
    shown + if characters.next().is_some() { "…`" } else { "`" }
}
