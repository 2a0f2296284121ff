//! Which memories fit a text best.
//!
//! FTS5 finds the memories that hold a term, and BM25 is worked out here. FTS5's own cannot span
//! two shelves, and gives no weight to a word of a shelf's only memory. Memories are short, so a
//! term counts once however often it stands in one.

use std::collections::HashMap;
use std::time::SystemTime;

use crate::index::Key;
use crate::shelf::OpenShelf;
use crate::words::Term;
use crate::{Embedding, Error, Memory, meaning};

const K1: f64 = 1.2;
const B: f64 = 0.75;
/// What a memory of today gains over a very old one, and the days in which it loses half of that.
const FRESHNESS: f64 = 0.25;
const HALF_LIFE_DAYS: f64 = 60.0;
/// How many of the best by their terms alone are weighed in full, at least.
const SHORTLIST: usize = 64;
/// Of reciprocal rank fusion. The larger, the more it takes both rankings to come first.
const DAMPING: f64 = 10.0;

/// Whether a term that most memories hold is worth the time that it takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Widespread {
    Count,
    Ignore,
}

#[derive(Debug)]
pub(crate) struct Hit {
    pub(crate) memory: Memory,
    pub(crate) score: f64,
}

/// The best first.
pub(crate) fn by_words(
    shelves: &[OpenShelf<'_>],
    terms: &[Term],
    widespread: Widespread,
    limit: usize,
) -> Result<Vec<Hit>, Error> {
    let (mut count, mut length) = (0, 0);
    for shelf in shelves {
        let totals = shelf.index().totals()?;
        (count, length) = (count + totals.count, length + totals.length);
    }
    let too_many = match widespread {
        Widespread::Count => u32::MAX,
        Widespread::Ignore => (count / 2).clamp(50, 2000),
    };
    let mut weights: HashMap<(usize, Key), f64> = HashMap::new();
    for term in terms {
        let mut holders = Vec::new();
        for (place, shelf) in shelves.iter().enumerate() {
            let keys = shelf.index().holding(&term.text, too_many)?;
            holders.extend(keys.into_iter().map(|key| (place, key)));
        }
        let held = holders.len() as f64;
        if held < f64::from(too_many) {
            let rarity = ((f64::from(count) - held + 0.5) / (held + 0.5)).ln_1p();
            for holder in holders {
                *weights.entry(holder).or_default() += term.weight * rarity;
            }
        }
    }

    let mut weights = Vec::from_iter(weights);
    weights.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0)));
    let (usual_length, mut hits) = (f64::from(length) / f64::from(count), Vec::new());
    for ((place, key), weight) in weights.into_iter().take(limit.max(SHORTLIST)) {
        let Some(entry) = shelves[place].index().get(key)? else { continue };
        let bulk = 1.0 - B + B * f64::from(entry.length) / usual_length;
        let score = weight * (K1 + 1.0) / (1.0 + K1 * bulk) * recency(entry.updated);
        hits.push(Hit { memory: shelves[place].memory(entry), score });
    }
    hits.sort_by(|a, b| b.score.total_cmp(&a.score));
    hits.truncate(limit);
    Ok(hits)
}

fn recency(updated: SystemTime) -> f64 {
    let days = updated.elapsed().unwrap_or_default().as_secs_f64() / 86_400.0;
    1.0 + FRESHNESS * (-days / HALF_LIFE_DAYS).exp2()
}

/// The nearest first.
pub(crate) fn by_meaning(
    shelves: &[OpenShelf<'_>],
    query: &Embedding,
    limit: usize,
) -> Result<Vec<Memory>, Error> {
    let mut scored = Vec::new();
    for shelf in shelves {
        let vectors = shelf.index().vectors(&query.model, |vector| query.likeness(vector))?;
        scored.extend(vectors.into_iter().map(|(key, likeness)| ((shelf, key), likeness)));
    }
    let mut memories = Vec::new();
    for (shelf, key) in meaning::outstanding(scored).take(limit) {
        memories.extend(shelf.index().get(key)?.map(|entry| shelf.memory(entry)));
    }
    Ok(memories)
}

/// One ranking from several. Of equals, that from the earlier ranking is first.
pub(crate) fn fuse(rankings: impl IntoIterator<Item = Vec<Memory>>) -> Vec<Memory> {
    let (mut hits, mut places) = (Vec::new(), HashMap::new());
    for (rank, memory) in rankings.into_iter().flat_map(|ranking| ranking.into_iter().enumerate()) {
        let place = *places.entry(memory.id.clone()).or_insert_with(|| {
            hits.push(Hit { memory, score: 0.0 });
            hits.len() - 1
        });
        hits[place].score += 1.0 / (DAMPING + rank as f64);
    }
    hits.sort_by(|a, b| b.score.total_cmp(&a.score));
    hits.into_iter().map(|hit| hit.memory).collect()
}
