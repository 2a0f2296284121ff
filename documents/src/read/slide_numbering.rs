//! Counts a slide's paragraphs as PowerPoint does, and writes each one's label into its text.

use quick_xml::Reader;
use quick_xml::events::Event;

use super::markup::value;
use super::{labels, numerals};

/// How the name of a scheme starts, and Word's name for its numerals.
const FORMATS: &[(&str, &str)] = &[
    ("alphaLc", "lowerLetter"),
    ("alphaUc", "upperLetter"),
    ("romanLc", "lowerRoman"),
    ("romanUc", "upperRoman"),
    ("circleNum", "decimalEnclosedCircle"),
    ("ea1Ch", "chineseCounting"),
    ("ea1Jpn", "ideographDigital"),
];

/// How it ends, and what stands before and after the number.
const PUNCTUATION: &[(&str, [&str; 2])] =
    &[("ParenBoth", ["(", ")"]), ("ParenR", ["", ")"]), ("Period", ["", "."])];

#[derive(PartialEq)]
struct Scheme {
    name: String,
    start: u32,
}

#[derive(Default)]
struct Paragraph {
    depth: u8,
    scheme: Option<Scheme>,
}

/// For each depth, the list that is under way and its last number.
type Counts = [Option<(Scheme, u32)>; 9];

pub(super) fn write_out(xml: &str) -> String {
    let (mut reader, mut copied, mut output) = (Reader::from_str(xml), 0, String::new());
    // A paragraph is counted at its first text, since an empty one has no number.
    let (mut counts, mut uncounted) = (Counts::default(), None);
    let mut is_in_cell = false;
    while let Ok(event) = reader.read_event() {
        let tag = match &event {
            Event::Start(tag) | Event::Empty(tag) => tag,
            Event::End(tag) if tag.name().into_inner() == "a:txBody" => {
                is_in_cell = false;
                continue;
            }
            Event::Eof => break,
            _ => continue,
        };
        let number = |name| value(tag, name).and_then(|it| it.parse::<u32>().ok());
        match (tag.name().into_inner(), &mut uncounted) {
            ("a:txBody", _) => is_in_cell = matches!(event, Event::Start(_)),
            ("a:bodyPr", _) => (counts, uncounted) = Default::default(),
            ("a:p", _) => uncounted = Some(Paragraph::default()),
            ("a:pPr", Some(paragraph)) => paragraph.depth = number("lvl").unwrap_or(0).min(8) as u8,
            ("a:buAutoNum", Some(paragraph)) => {
                let start = number("startAt").unwrap_or(1);
                paragraph.scheme = value(tag, "type").map(|name| Scheme { name, start });
            }
            ("a:t", _) if matches!(event, Event::Start(_)) => {
                if let Some((depth, label)) = uncounted.take().and_then(|it| it.count(&mut counts))
                {
                    // In a table the library gives an item no marker for the label to replace.
                    let label = if is_in_cell { label + " " } else { labels::wrap(depth, &label) };
                    let end = reader.buffer_position() as usize;
                    output.extend([&xml[copied..end], &label]);
                    copied = end;
                }
            }
            _ => {}
        }
    }
    output + &xml[copied..]
}

impl Paragraph {
    /// Its depth and its label. A list goes on past deeper paragraphs, and ends at any other.
    fn count(self, counts: &mut Counts) -> Option<(u8, String)> {
        let depth = usize::from(self.depth);
        let last = counts[depth].take();
        counts[depth..].fill_with(|| None);
        let scheme = self.scheme?;
        let last = last.filter(|(last, _)| *last == scheme);
        let count = last.map_or(scheme.start, |(_, count)| count.saturating_add(1));
        let label = scheme.spell(count);
        counts[depth] = Some((scheme, count));
        Some((self.depth, label))
    }
}

impl Scheme {
    fn spell(&self, count: u32) -> String {
        let format = FORMATS.iter().find(|(start, _)| self.name.starts_with(start));
        let marks = PUNCTUATION.iter().find(|(end, _)| self.name.ends_with(end));
        let [before, after] = marks.map_or([""; 2], |it| it.1);
        format!("{before}{}{after}", numerals::spell(count, format.map_or("decimal", |it| it.1)))
    }
}
