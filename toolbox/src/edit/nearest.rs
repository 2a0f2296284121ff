//! Shows the model the lines that it probably meant, so that it can quote them again.
//!
//! Resemblance only chooses what to show. It never decides where an edit goes.

use std::collections::HashSet;

use super::Document;
use crate::text;

const MARGIN_LINES: usize = 2;
const MAX_LINES: usize = 40;
const LINE_BYTES: usize = 400;

/// A sentence and the numbered lines that share the most words with `quoted`.
pub(super) fn nearest_lines(document: &Document<'_>, quoted: &str) -> String {
    let wanted: HashSet<_> = words(quoted).collect();
    let mut totals = vec![0];
    for line in document.lines() {
        totals.push(totals[totals.len() - 1] + resemblance(&line, &wanted));
    }
    let height = quoted.lines().count().min(document.line_count());
    let score = |start: &usize| totals[start + height] - totals[*start];
    let best = (0..=document.line_count() - height).rev().max_by_key(score);
    let Some(start) = best.filter(|start| score(start) > 0) else {
        return "Nothing like it is there; read the file again.".to_owned();
    };

    let end = document.line_count().min(start + height + MARGIN_LINES);
    let shown = (start.saturating_sub(MARGIN_LINES)..end).take(MAX_LINES).map(|index| {
        format!("\n{}\t{}", index + 1, text::abridge(&document.line(index), LINE_BYTES))
    });
    format!("The nearest lines are:{}", shown.collect::<String>())
}

/// The bytes in shared words, weighted by their share, so that a long line does not win by length.
fn resemblance(line: &str, wanted: &HashSet<&str>) -> usize {
    let (mut shared, mut all) = (0, 1);
    for word in words(line) {
        all += word.len();
        shared += if wanted.contains(word) { word.len() } else { 0 };
    }
    (shared * shared).div_ceil(all)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}
