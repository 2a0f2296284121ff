//! Recall for an agent, and search for the user.

use super::{Library, Listing, warnings};
use crate::ranking::{self, Widespread};
use crate::shelf::{Check, OpenShelf};
use crate::words::{self, Term};
use crate::{Embedding, Error, Memory};

const MAX_RECALLED: usize = 5;
/// A memory that scores less than this share of the best is there by chance.
const SHARE_OF_BEST: f64 = 0.35;

impl Library {
    /// The few memories that bear on a prompt, the best first, and each as its file is now.
    pub fn recall(&self, prompt: &str, meaning: Option<&Embedding>) -> Result<Vec<Memory>, Error> {
        let terms = words::topic(prompt);
        if terms.is_empty() {
            return Ok(Vec::new());
        }
        self.with_all(Check::Quick, |shelves| {
            let memories = best(shelves, &terms, meaning)?;
            let mut is_current = true;
            for shelf in shelves {
                for memory in memories.iter().filter(|memory| memory.id.scope == shelf.scope) {
                    if !shelf.is_current(&memory.id.file)? {
                        shelf.catch_up()?;
                        is_current = false;
                        break;
                    }
                }
            }
            if is_current { Ok(memories) } else { best(shelves, &terms, meaning) }
        })
    }

    /// Every memory that has something of a query, the best first.
    pub fn search(
        &self,
        query: &str,
        meaning: Option<&Embedding>,
        limit: usize,
    ) -> Result<Listing<Memory>, Error> {
        let terms = Some(words::topic(query)).filter(|terms| !terms.is_empty());
        let terms = terms.unwrap_or_else(|| words::literal(query));
        self.with_all(Check::Thorough, |shelves| {
            let hits = ranking::by_words(shelves, &terms, Widespread::Count, limit)?;
            let by_words = hits.into_iter().map(|hit| hit.memory).collect();
            let items = with_meaning(shelves, by_words, meaning, limit)?;
            Ok(Listing { items, warnings: warnings(shelves)? })
        })
    }
}

fn best(
    shelves: &[OpenShelf<'_>],
    terms: &[Term],
    meaning: Option<&Embedding>,
) -> Result<Vec<Memory>, Error> {
    let hits = ranking::by_words(shelves, terms, Widespread::Ignore, MAX_RECALLED)?;
    let bar = hits.first().map_or(0.0, |best| best.score * SHARE_OF_BEST);
    let by_words = hits.into_iter().filter(|hit| hit.score >= bar).map(|hit| hit.memory).collect();
    with_meaning(shelves, by_words, meaning, MAX_RECALLED)
}

fn with_meaning(
    shelves: &[OpenShelf<'_>],
    by_words: Vec<Memory>,
    meaning: Option<&Embedding>,
    limit: usize,
) -> Result<Vec<Memory>, Error> {
    let by_meaning = meaning.map(|query| ranking::by_meaning(shelves, query, limit)).transpose()?;
    let mut memories = ranking::fuse([by_words].into_iter().chain(by_meaning));
    memories.truncate(limit);
    Ok(memories)
}
