//! Text as terms for the index, which then folds their case, accents and English endings.
//!
//! Chinese and Japanese have no spaces, and Korean joins particles to its words. So their text is
//! indexed as single characters and as pairs, which needs no dictionary and misses no word.

use std::collections::HashSet;
use std::sync::LazyLock;

use icu_normalizer::ComposingNormalizerBorrowed;

const MAX_QUERY_TERMS: usize = 64;

static COMMON: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    let lines = include_str!("common_words.txt").lines().filter(|line| !line.starts_with('#'));
    lines.flat_map(str::split_whitespace).collect()
});

/// Something to look for.
#[derive(Clone, Debug)]
pub(crate) struct Term {
    pub(crate) text: String,
    /// Less than 1 for what may be only an accident of pairing, and 0 for a common word.
    pub(crate) weight: f64,
}

/// All that a text can be found by.
pub(crate) fn indexed(text: &str) -> Vec<String> {
    let mut terms = Vec::new();
    for run in runs(text) {
        match is_unspaced(run[0]) {
            true => terms.extend(run.chunks(1).chain(run.windows(2)).map(String::from_iter)),
            false => terms.push(String::from_iter(run)),
        }
    }
    terms
}

/// What a text is about: its terms without the common ones. Of a long text, those at its two ends,
/// since a request stands before or after what was pasted.
pub(crate) fn topic(text: &str) -> Vec<Term> {
    let mut terms = all_terms(text);
    terms.retain(|term| term.weight > 0.0);
    if terms.len() > MAX_QUERY_TERMS {
        terms.drain(MAX_QUERY_TERMS / 2..terms.len() - MAX_QUERY_TERMS / 2);
    }
    terms
}

/// Whether a text has more than common words.
pub fn has_topic(text: &str) -> bool {
    !topic(text).is_empty()
}

/// For a search by the user, who means even a common word if there is no other.
pub(crate) fn literal(text: &str) -> Vec<Term> {
    let terms = all_terms(text).into_iter().take(MAX_QUERY_TERMS);
    terms.map(|term| Term { weight: 1.0, ..term }).collect()
}

fn all_terms(text: &str) -> Vec<Term> {
    let mut terms = Vec::new();
    for run in runs(text) {
        if is_unspaced(run[0]) {
            terms.extend(unspaced_terms(&run));
        } else {
            let text = String::from_iter(&run);
            let is_common = run.len() == 1 || COMMON.contains(text.as_str());
            terms.push(Term { text, weight: if is_common { 0.0 } else { 1.0 } });
        }
    }
    let mut seen = HashSet::new();
    terms.retain(|term| seen.insert((term.text.clone(), term.weight > 0.0)));
    terms
}

fn unspaced_terms(run: &[char]) -> Vec<Term> {
    let is_common = |chars: &[char]| COMMON.contains(String::from_iter(chars).as_str());
    let is_hiragana = |c: char| matches!(c, '\u{3040}'..='\u{309f}');
    let mut common: Vec<_> = run.iter().map(|&c| is_hiragana(c) || is_common(&[c])).collect();
    for width in 2..=5 {
        for (at, _) in run.windows(width).enumerate().filter(|(_, word)| is_common(word)) {
            common[at..at + width].fill(true);
        }
    }
    let term = |chars: &[char], weight| Term { text: String::from_iter(chars), weight };
    let pairs = run.windows(2).zip(common.windows(2)).map(|(pair, common)| match common {
        [false, false] => term(pair, 1.0),
        [true, true] => term(pair, 0.0),
        _ => term(pair, 0.4),
    });
    // A character between common ones is a word by itself.
    let is_alone = |&at: &usize| {
        let is_edge = |beside: Option<usize>| beside.and_then(|at| common.get(at)) != Some(&false);
        run.len() == 1 || (!common[at] && is_edge(at.checked_sub(1)) && is_edge(Some(at + 1)))
    };
    let alone = (0..run.len()).filter(is_alone);
    pairs.chain(alone.map(|at| term(&run[at..=at], if common[at] { 0.0 } else { 0.6 }))).collect()
}

/// The words of a text, and its stretches of script without spaces. None is empty.
fn runs(text: &str) -> Vec<Vec<char>> {
    let plain = ComposingNormalizerBorrowed::new_nfkc().normalize(text).to_lowercase();
    let mut runs = Vec::new();
    for word in plain.split(|c: char| !c.is_alphanumeric()) {
        let chars: Vec<_> = word.chars().collect();
        runs.extend(chars.chunk_by(|&a, &b| is_unspaced(a) == is_unspaced(b)).map(<[_]>::to_vec));
    }
    runs
}

/// Kana, Han and Hangul.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{3005}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}'
        | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}')
}
