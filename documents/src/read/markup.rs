//! Writes into a part's XML, as text, what the library would drop or get wrong: the number that
//! Word works out for a paragraph, that a run is raised, and the structure of an equation.

use office_oxide::docx::ParagraphProperties;
use office_oxide::docx::formatting::NumberingRef;
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::baseline::Baseline;
use super::numbering::Numbering;

/// What stands before and after a piece of an equation. Without it, x² would read as x2.
const NOTATION: &[(&str, [&str; 2])] = &[
    ("m:sup", ["^(", ")"]),
    ("m:sub", ["_(", ")"]),
    ("m:num", ["(", ")/"]),
    ("m:den", ["(", ")"]),
    ("m:rad", ["√(", ")"]),
    ("m:deg", ["[", "]"]),
    ("m:d", ["(", ")"]),
    ("m:mr", ["[", "]"]),
    ("m:nary", ["∫", ""]),
    ("m:e", ["", " "]),
];

/// An element whose end is still to come.
struct Open {
    name: String,
    /// Where its content starts in the output.
    at: usize,
    notation: [String; 2],
}

pub(super) fn write_out(xml: &str, mut numbering: Numbering) -> String {
    let xml = xml.trim_start_matches('\u{FEFF}');
    let (mut reader, mut copied, mut output) = (Reader::from_str(xml), 0, String::new());
    let (mut path, mut paragraph) = (Vec::<Open>::new(), ParagraphProperties::default());
    let (mut is_deleted, mut baseline) = (false, Baseline::default());
    // What is malformed goes on as it is, for the library to report.
    while let Ok(event) = reader.read_event() {
        let end = reader.buffer_position() as usize;
        let (source, mut label) = (&xml[copied..end], None);
        copied = end;
        match event {
            Event::Start(ref tag) | Event::Empty(ref tag) => {
                let name = tag.name().into_inner();
                let above = |steps| path.iter().rev().nth(steps).map_or("", |it| it.name.as_str());
                match (above(1), above(0), name) {
                    (_, _, "w:p") => baseline = Baseline::default(),
                    ("w:r", "w:rPr", _) => {
                        baseline.note(name, &value(tag, "w:val").unwrap_or_default())
                    }
                    (_, "w:p", "w:pPr") => (paragraph, is_deleted) = Default::default(),
                    ("w:p", "w:pPr", "w:pStyle") => paragraph.style_id = value(tag, "w:val"),
                    ("w:pPr", "w:rPr", "w:del" | "w:moveFrom") => is_deleted = true,
                    ("w:pPr", "w:numPr", _) if above(2) == "w:p" => refer(&mut paragraph, tag),
                    ("m:d" | "m:nary", _, "m:begChr" | "m:chr" | "m:endChr") => {
                        let (owner, side) = (path.len() - 2, usize::from(name == "m:endChr"));
                        path[owner].notation[side] = value(tag, "m:val").unwrap_or_default();
                    }
                    _ => {}
                }
                if matches!(event, Event::Start(_)) {
                    let notation = NOTATION.iter().find(|(known, _)| *known == name);
                    let notation = notation.map_or([""; 2], |it| it.1).map(str::to_owned);
                    path.push(Open {
                        name: name.into(),
                        at: output.len() + source.len(),
                        notation,
                    });
                }
            }
            Event::End(_) => {
                let Some(Open { name, at, notation: [before, after] }) = path.pop() else {
                    output += source;
                    break;
                };
                if output.len() > at && !(before.is_empty() && after.is_empty()) {
                    let run = |text| format!("<m:r><m:t>{text}</m:t></m:r>");
                    output.insert_str(at, &run(before));
                    output += &run(after);
                }
                // A fallback repeats what stands before it.
                let is_repeat = || path.iter().any(|it| it.name.ends_with(":Fallback"));
                match (path.last().map_or("", |it| it.name.as_str()), name.as_str()) {
                    ("w:p", "w:pPr") if !is_deleted && !is_repeat() => {
                        label = numbering.next(&paragraph);
                    }
                    ("w:r", "w:rPr") => output += baseline.missing_mark(),
                    (_, "w:r") => baseline.end_run(),
                    _ => {}
                }
            }
            Event::Eof => break,
            _ => {}
        }
        output += source;
        if let Some(label) = label {
            output += &format!("<w:r><w:t>{}</w:t></w:r>", quick_xml::escape::escape(label));
        }
    }
    output + &xml[copied..]
}

/// Still escaped.
pub(super) fn value(tag: &BytesStart, attribute: &str) -> Option<String> {
    Some(tag.try_get_attribute(attribute).ok()??.value.into_owned())
}

fn refer(paragraph: &mut ParagraphProperties, tag: &BytesStart) {
    let Some(number) = value(tag, "w:val").and_then(|it| it.parse::<u32>().ok()) else { return };
    let list = paragraph.numbering_ref.get_or_insert(NumberingRef { num_id: 0, ilvl: 0 });
    match tag.name().into_inner() {
        "w:numId" => list.num_id = number,
        "w:ilvl" => list.ilvl = number.min(8) as u8,
        _ => {}
    }
}
