//! Counts paragraphs as Word does, since a text refers to its clauses as "4.2" or "(b)". The
//! library leaves a heading's number out, and counts every list in plain digits.

use std::collections::{HashMap, HashSet};

use office_oxide::docx::{NumberFormat, NumberingDefinitions, ParagraphProperties, StyleSheet};

use super::{labels, numerals};

pub(super) struct Numbering<'a> {
    lists: &'a NumberingDefinitions,
    styles: &'a StyleSheet,
    /// Down to the level last used. Lists that share a definition share its counts.
    counts: HashMap<u32, Vec<u32>>,
    /// A list's own start holds only for its first item of that level.
    started: HashSet<(u32, u8)>,
}

impl<'a> Numbering<'a> {
    pub(super) fn new(lists: &'a NumberingDefinitions, styles: &'a StyleSheet) -> Self {
        Self { lists, styles, counts: HashMap::new(), started: HashSet::new() }
    }

    /// Counts a paragraph, and gives its label for [`labels::place`] if it has one.
    pub(super) fn next(&mut self, paragraph: &ParagraphProperties) -> Option<String> {
        let place = self.styles.effective_paragraph_properties(Some(paragraph)).numbering_ref?;
        let (lists, list, depth) = (self.lists, place.num_id, place.ilvl);
        let (instance, level) = (lists.instances.get(&list)?, lists.resolve_level(list, depth)?);
        let counts = self.counts.entry(instance.abstract_num_id).or_default();
        let restart = instance.start_overrides.get(&depth);
        let restart = restart.filter(|_| self.started.insert((list, depth))).copied();
        let following = counts.get(usize::from(depth)).map(|count| count.saturating_add(1));
        counts.truncate(depth.into());
        let skipped = counts.len() as u8..depth;
        counts.extend(skipped.map(|above| lists.resolve_start(list, above).unwrap_or(1)));
        counts.push(restart.or(following).unwrap_or(level.start));

        let mut label = level.level_text.clone();
        for (above, &count) in (0..=depth).zip(&*counts) {
            let format = lists.resolve_level(list, above).map_or(&level.format, |it| &it.format);
            label = label.replace(&format!("%{}", u32::from(above) + 1), &spell(count, format));
        }
        match level.format {
            // Pandoc's way to write an item's second paragraph.
            NumberFormat::Bullet if label == " " => Some(labels::wrap(depth, "")),
            NumberFormat::Bullet => Some(labels::wrap(depth, "-")),
            _ => (!label.trim().is_empty()).then(|| labels::wrap(depth, label.trim())),
        }
    }
}

fn spell(count: u32, format: &NumberFormat) -> String {
    let format = match format {
        NumberFormat::Decimal | NumberFormat::Bullet => "decimal",
        NumberFormat::LowerLetter => "lowerLetter",
        NumberFormat::UpperLetter => "upperLetter",
        NumberFormat::LowerRoman => "lowerRoman",
        NumberFormat::UpperRoman => "upperRoman",
        NumberFormat::None => "none",
        NumberFormat::Other(format) => format,
    };
    numerals::spell(count, format)
}
