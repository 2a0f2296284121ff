//! Counts paragraphs as Word does, since a text refers to its clauses as "4.2" or "(b)". The
//! library leaves a heading's number out, and counts every list in plain digits.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use office_oxide::docx::{NumberFormat, NumberingDefinitions, ParagraphProperties, StyleSheet};

/// Noncharacters, between which a label passes through the library.
const START: char = '\u{FDD0}';
const END: char = '\u{FDD1}';

const NUMERALS: [(u32, &str); 13] = [
    (1_000, "m"),
    (900, "cm"),
    (500, "d"),
    (400, "cd"),
    (100, "c"),
    (90, "xc"),
    (50, "l"),
    (40, "xl"),
    (10, "x"),
    (9, "ix"),
    (5, "v"),
    (4, "iv"),
    (1, "i"),
];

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

    /// Counts a paragraph, and gives its label for [`place_labels`] if it has one.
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
        let is_shown = !matches!(level.format, NumberFormat::Bullet) && !label.trim().is_empty();
        is_shown.then(|| format!("{START}{}{END}", label.trim()))
    }
}

fn spell(count: u32, format: &NumberFormat) -> String {
    match format {
        NumberFormat::None => String::new(),
        NumberFormat::UpperLetter => spell(count, &NumberFormat::LowerLetter).to_uppercase(),
        NumberFormat::UpperRoman => spell(count, &NumberFormat::LowerRoman).to_uppercase(),
        // After z come aa and bb.
        NumberFormat::LowerLetter if (1..1_000).contains(&count) => {
            let letter = char::from(b'a' + ((count - 1) % 26) as u8);
            letter.to_string().repeat(count.div_ceil(26) as usize)
        }
        NumberFormat::LowerRoman if (1..4_000).contains(&count) => {
            let take = |(roman, rest): (String, u32), (value, numeral): (u32, &str)| {
                (roman + &numeral.repeat((rest / value) as usize), rest % value)
            };
            NUMERALS.into_iter().fold((String::new(), count), take).0
        }
        _ => count.to_string(),
    }
}

/// Puts each label in place of the marker that the library gave its item.
pub(super) fn place_labels(markdown: &str) -> String {
    let mut pieces = markdown.split(START);
    let mut placed = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (label, rest) = piece.split_once(END).unwrap_or(("", piece));
        let marker = last_marker(&placed).unwrap_or(placed.len()..placed.len());
        placed.replace_range(marker, &format!("{label} "));
        placed += rest;
    }
    placed
}

/// The "- " or "2. " at the end of `markdown`, where only the marks of emphasis may follow.
fn last_marker(markdown: &str) -> Option<Range<usize>> {
    let marked = markdown.trim_end_matches(['*', '~']).strip_suffix(' ')?;
    let numbered =
        || Some(marked.strip_suffix('.')?.trim_end_matches(|it: char| it.is_ascii_digit()));
    Some(marked.strip_suffix('-').or_else(numbered)?.len()..marked.len() + 1)
}
