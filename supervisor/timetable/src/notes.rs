//! What a goal's leader hands on to its next round, which starts with no conversation.

const MAX_BYTES: usize = 4_000;
/// Of a round that left no notes.
const LAST_WORDS_BYTES: usize = 600;

/// What follows a reply's last heading `Notes`, however that is dressed up in Markdown.
pub fn notes_in(reply: &str) -> Option<&str> {
    let starts = std::iter::once(0).chain(reply.match_indices('\n').map(|(at, _)| at + 1));
    let is_markup = |c: char| "#*_ ".contains(c);
    let after_heading = |start: usize| {
        let (word, rest) = reply[start..].trim_start_matches(is_markup).split_at_checked(5)?;
        let rest = rest.trim_start_matches(is_markup).strip_prefix([':', '\n', '\r'])?;
        word.eq_ignore_ascii_case("notes").then(|| rest.strip_prefix("**").unwrap_or(rest).trim())
    };
    starts.filter_map(after_heading).rfind(|notes| !notes.is_empty())
}

/// New notes replace the old. With none, the round's last words are added, and the oldest give way.
pub(crate) fn revise(old: &str, new: Option<&str>, last_words: &str) -> String {
    let head = |text: &str, limit: usize| text[..text.floor_char_boundary(limit)].to_owned();
    if let Some(new) = new {
        return head(new, MAX_BYTES);
    }
    let joined = format!("{old}\n{}", head(last_words.trim(), LAST_WORDS_BYTES));
    let start = joined.ceil_char_boundary(joined.len().saturating_sub(MAX_BYTES));
    joined[start..].trim().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn notes_follow_their_heading_in_any_dress() {
        for reply in [
            "Notes: - a",
            "Done.\n\n## Notes\n- a\n",
            "Done.\r\n**Notes:**\r\n- a",
            "Notes: old\n**NOTES**: - a",
        ] {
            assert_eq!(notes_in(reply), Some("- a"), "{reply}");
        }
        for reply in ["", "Notes:", "See the notes: a", "Notes are kept.", "日本語のメモ: a"]
        {
            assert_eq!(notes_in(reply), None, "{reply}");
        }
    }

    #[test]
    fn notes_stay_small_and_keep_the_newest() {
        let long = "é".repeat(MAX_BYTES);
        let notes = (0..50).fold(String::new(), |old, n| revise(&old, None, &format!("{n}{long}")));
        assert!(notes.len() <= MAX_BYTES && notes.contains("\n48é") && notes.contains("\n49é"));
        assert_eq!(revise(&notes, Some(&long), "").len(), MAX_BYTES);
        assert_eq!(revise("old", None, ""), "old");
    }
}
