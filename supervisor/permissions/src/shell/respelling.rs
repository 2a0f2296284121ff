//! Works round gaps in the grammar that everyday lines fall into.
//!
//! The parser gets a copy in which some text is exchanged for text that plays the same part.
//! Offsets stay as they were and words are taken from the original, so an exchange inside a
//! quotation changes nothing.

use super::heredoc::Heredoc;

const EXCHANGES: [(&str, &str); 3] = [
    // The grammar takes whatever follows `==` for a pattern, operators and all.
    (" ==", " !="),
    // It has here-strings in few of the places where they may stand, and `<>` in none.
    ("<<<", "<  "),
    ("<>", "> "),
];

/// `source` as the parser should see it.
pub(super) fn for_the_grammar(source: &str, heredocs: &[Heredoc]) -> Vec<u8> {
    let mut copy = source.as_bytes().to_vec();
    for (written, shown) in EXCHANGES {
        for (start, _) in source.match_indices(written) {
            copy[start..start + shown.len()].copy_from_slice(shown.as_bytes());
        }
    }
    for Heredoc { opening, lines, .. } in heredocs {
        copy[opening.start] = b'<';
        copy[opening.start + 1..opening.end].fill(b'_');
        copy[lines.clone()].fill(b'\n');
    }
    copy
}
