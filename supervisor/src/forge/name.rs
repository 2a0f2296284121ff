//! A name for a server that the user has not named.

use crate::mcp::packages::require_free_name;
use crate::setup::Setup;

const WORDS: usize = 3;
const LONGEST_WORD: usize = 16;
const FILLER: [&str; 16] = [
    "a", "an", "and", "for", "from", "in", "it", "mcp", "my", "of", "our", "server", "that", "the",
    "to", "with",
];

/// The first words of its purpose, and a number if that name is taken.
pub(super) fn choose(setup: &Setup, purpose: &str) -> String {
    let stem = stem(purpose);
    let numbered = (2..100).map(|number| format!("{stem}-{number}"));
    let mut names = [stem.clone()].into_iter().chain(numbered);
    names.find(|name| require_free_name(setup, name).is_ok()).unwrap_or_else(|| stem.clone())
}

fn stem(purpose: &str) -> String {
    let purpose = purpose.to_ascii_lowercase();
    let is_telling = |word: &&str| {
        word.is_ascii() && (1..=LONGEST_WORD).contains(&word.len()) && !FILLER.contains(word)
    };
    let words = purpose.split(|c: char| !c.is_alphanumeric()).filter(is_telling);
    match Vec::from_iter(words.take(WORDS)).join("-") {
        stem if stem.is_empty() => "forged".to_owned(),
        stem => stem,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_is_made_of_the_first_words_that_tell_something() {
        let purposes = ["An MCP server for the Oslo tram times, live", "查询天气", "../Größe x"];
        assert_eq!(purposes.map(super::stem), ["oslo-tram-times", "forged", "x"]);
    }
}
