//! Ranking the pages' sections by BM25.

use std::collections::{BTreeSet, HashMap};

use stell_proto::Problem;
use stell_proto::v1::{WikiPageState, WikiSection};

use crate::document::Heading;
use crate::files::composed;
use crate::wiki::{Page, Wiki};

const MAX_QUERY_BYTES: usize = 1_000;
const MAX_SECTIONS: usize = 50;
const SECTION_BYTES: usize = 2_000;
/// How many times a word of a heading counts.
const HEADING_WEIGHT: usize = 3;
/// BM25's usual constants.
const K1: f64 = 1.2;
const B: f64 = 0.75;

struct Section<'a> {
    page: &'a Page<'a>,
    /// `None` for what comes before the first.
    heading: Option<&'a Heading>,
    text: &'a str,
    terms: Vec<String>,
}

impl Wiki<'_> {
    pub fn search(&self, query: &str, limit: usize) -> Result<Vec<WikiSection>, Problem> {
        let wanted = BTreeSet::from_iter(terms(&composed(query)));
        if wanted.is_empty() {
            return Err(Problem::invalid("the query has no words"));
        } else if query.len() > MAX_QUERY_BYTES {
            return Err(Problem::invalid(format!("the query is over {MAX_QUERY_BYTES} bytes")));
        } else if self.documents.is_empty() {
            return Err(Problem::not_found(format!("there is no wiki in {}", self.folder))
                .hint("`stell wiki build` writes one"));
        }
        let pages = self.pages();
        let sections: Vec<_> = pages.iter().flat_map(sections).collect();
        let mut ranked: Vec<_> = scores(&sections, &wanted).into_iter().zip(&sections).collect();
        ranked.retain(|(score, _)| *score > 0.0);
        ranked.sort_by(|(a, _), (b, _)| b.total_cmp(a));

        let mut staleness = HashMap::new();
        let mut found = Vec::new();
        for (_, Section { page, heading, text, .. }) in
            ranked.into_iter().take(limit.min(MAX_SECTIONS))
        {
            found.push(WikiSection {
                page: page.name.to_owned(),
                path: page.path.clone(),
                heading: heading.map_or(page.title(), |it| it.text.as_str()).to_owned(),
                anchor: heading.map(|it| it.anchor.clone()).unwrap_or_default(),
                line: heading.map_or(1, |it| it.line),
                text: excerpt(text, &wanted),
                stale: *staleness.entry(page.name).or_insert_with(|| self.is_doubtful(page)),
            });
        }
        Ok(found)
    }

    fn is_doubtful(&self, page: &Page<'_>) -> bool {
        let standing = self.describe(page);
        matches!(standing.state(), WikiPageState::Stale | WikiPageState::Dropped)
            || !standing.faults.is_empty()
    }
}

fn sections<'a>(page: &'a Page<'a>) -> Vec<Section<'a>> {
    let Some(document) = page.document else { return Vec::new() };
    let headings = [None].into_iter().chain(document.headings.iter().map(Some));
    let ends = document.headings.iter().map(|it| it.span.start).chain([document.text.len()]);
    let section = |(heading, end): (Option<&'a Heading>, usize)| {
        let text = document.text.get(heading.map_or(0, |it| it.span.end)..end)?.trim();
        let heading_words = format!("{} ", heading.map_or("", |it| it.text.as_str()));
        let words = format!("{} {}{text}", page.title(), heading_words.repeat(HEADING_WEIGHT));
        (!text.is_empty()).then(|| Section { page, heading, text, terms: terms(&words) })
    };
    headings.zip(ends).filter_map(section).collect()
}

fn scores(sections: &[Section<'_>], wanted: &BTreeSet<String>) -> Vec<f64> {
    let total = sections.len() as f64;
    let mean = sections.iter().map(|it| it.terms.len() as f64).sum::<f64>() / total;
    let mut scores = vec![0.0; sections.len()];
    for term in wanted {
        let count = |it: &Section<'_>| it.terms.iter().filter(|it| *it == term).count() as f64;
        let counts: Vec<_> = sections.iter().map(count).collect();
        let having = counts.iter().filter(|count| **count > 0.0).count() as f64;
        let rarity = ((total - having + 0.5) / (having + 0.5)).ln_1p();
        for ((score, count), section) in scores.iter_mut().zip(counts).zip(sections) {
            let length = 1.0 - B + B * section.terms.len() as f64 / mean;
            *score += rarity * count * (K1 + 1.0) / (count + K1 * length);
        }
    }
    scores
}

/// All of a short section, and of a long one the part from the first line that matches.
fn excerpt(text: &str, wanted: &BTreeSet<String>) -> String {
    let misses = |line: &&str| !terms(line).iter().any(|term| wanted.contains(term));
    let first: usize = text.split_inclusive('\n').take_while(misses).map(str::len).sum();
    let start = if text.len() <= SECTION_BYTES || first == text.len() { 0 } else { first };
    let end = text.floor_char_boundary(start + SECTION_BYTES);
    let mark = |is_cut| if is_cut { "…" } else { "" };
    format!("{}{}{}", mark(start > 0), &text[start..end], mark(end < text.len()))
}

/// Words without their endings. Each part of `camelCase` is one, and so is each pair of characters
/// in the scripts that have no spaces.
fn terms(text: &str) -> Vec<String> {
    let is_unspaced = |c: char| c >= '\u{2e80}' && c.is_alphabetic();
    let (mut words, mut last) = (Vec::<String>::new(), ' ');
    for c in text.chars() {
        let goes_on = last.is_alphanumeric()
            && !is_unspaced(last)
            && !(last.is_lowercase() && c.is_uppercase());
        match words.last_mut() {
            _ if is_unspaced(c) => {
                words.extend(is_unspaced(last).then(|| String::from_iter([last, c])));
                words.push(c.into());
            }
            _ if !c.is_alphanumeric() => {}
            Some(word) if goes_on => word.extend(c.to_lowercase()),
            _ => words.push(c.to_lowercase().collect()),
        }
        last = c;
    }
    words.iter_mut().for_each(stem);
    words
}

/// Enough to make one word of `merge`, `merges`, `merged` and `merging`.
fn stem(word: &mut String) {
    for endings in [&["ing", "ed", "s"][..], &["e", "y"], &["i"]] {
        let stem = endings.iter().find_map(|ending| word.strip_suffix(ending));
        if let Some(length) = stem.map(str::len).filter(|length| *length > 2)
            && !word.ends_with("ss")
        {
            word.truncate(length);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forms_of_a_word_and_spellings_of_a_name_are_the_same_terms() {
        assert_eq!(terms("merges, Merged: merging retries"), terms("merge merge merge retry"));
        assert_eq!(terms("readFile"), terms("read_file"));
        assert!(terms("缓存").iter().all(|term| terms("这是缓存层").contains(term)));
    }
}
