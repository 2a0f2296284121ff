//! A DOCX file as one run of text, since it does not know its pages, and a PPTX file by slide.

use std::io::Cursor;

use office_oxide::docx::{NumberingDefinitions, StyleSheet};
use office_oxide::ir::{
    DocumentIR, Element, Heading, InlineContent, List, Note, Section, TextSpan,
};
use office_oxide::{Document, DocumentFormat};

use super::numbering::Numbering;
use super::package::Package;
use super::text::{Text, excerpt, unescape};
use super::{Refusal, labels, markup, slide_numbering};

pub(super) fn read_docx(package: Package) -> Result<Text, Refusal> {
    let (mut text, sections) = sections_of(&open(package, "word/", DocumentFormat::Docx)?);
    for section in sections {
        text.paragraph(&markdown(section));
    }
    Ok(text)
}

pub(super) fn read_pptx(package: Package) -> Result<Text, Refusal> {
    let deck = open(package, "ppt/", DocumentFormat::Pptx)?;
    let (mut text, sections) = sections_of(&deck);
    let count = deck.as_pptx().map_or(0, |deck| deck.slides.len());
    for (number, mut section) in (1..).zip(sections) {
        if number <= count {
            let hidden = if section.hidden { " (hidden)" } else { "" };
            text.part(&format!("Slide {number} of {count}{hidden}"));
        } else {
            section.title = None;
            text.part("Text of the slides' layouts");
        }
        text.paragraph(&markdown(section));
    }
    Ok(text)
}

fn open(mut package: Package, folder: &str, format: DocumentFormat) -> Result<Document, Refusal> {
    let [lists, styles] = ["word/numbering.xml", "word/styles.xml"].map(|name| package.xml(name));
    let lists = NumberingDefinitions::parse(lists.as_bytes()).unwrap_or_default();
    let styles = StyleSheet::parse(styles.as_bytes()).unwrap_or_default();
    let file = package.repack(folder, |xml| {
        let xml = markup::write_out(xml, Numbering::new(&lists, &styles));
        if format == DocumentFormat::Pptx { slide_numbering::write_out(&xml) } else { xml }
    })?;
    Document::from_reader(Cursor::new(file), format).map_err(Refusal::damaged)
}

fn sections_of(document: &Document) -> (Text, Vec<Section>) {
    let DocumentIR { metadata, sections } = document.to_ir();
    let mut text = Text::default();
    for warning in &metadata.warnings {
        text.remark(format!("The file may be damaged: {}", excerpt(warning)));
    }
    (text, sections)
}

fn markdown(mut section: Section) -> String {
    section.elements.iter_mut().for_each(spell_out);
    let document = DocumentIR { sections: vec![section], ..DocumentIR::default() };
    labels::place(&unescape(&document.to_markdown()))
}

/// Keeps what the library's Markdown would drop: a title's rank, and where each note belongs.
fn spell_out(element: &mut Element) {
    match element {
        Element::Paragraph(paragraph) => {
            mark_notes(&mut paragraph.content);
            if paragraph.style.as_deref() == Some("Title") {
                let content = std::mem::take(&mut paragraph.content);
                *element = Element::Heading(Heading { level: 1, content, ..Heading::default() });
            }
        }
        Element::Heading(heading) => mark_notes(&mut heading.content),
        Element::Table(table) => {
            let cells = table.rows.iter_mut().flat_map(|row| &mut row.cells);
            cells.flat_map(|cell| &mut cell.content).for_each(spell_out);
        }
        Element::List(list) => spell_out_list(list),
        Element::TextBox(text_box) => text_box.content.iter_mut().for_each(spell_out),
        Element::Footnote(note) => label(note, ""),
        // A comment is an endnote with an author.
        Element::Endnote(note) if note.author.is_none() => label(note, "e"),
        _ => {}
    }
}

fn spell_out_list(list: &mut List) {
    for item in &mut list.items {
        item.content.iter_mut().for_each(spell_out);
        if let Some(nested) = &mut item.nested {
            // On a slide the library numbers whatever is under a number. A true one has its label.
            nested.ordered = false;
            spell_out_list(nested);
        }
    }
}

fn label(note: &mut Note, series: &str) {
    if let Some(Element::Paragraph(first)) = note.content.first_mut() {
        let label = TextSpan::plain(format!("[^{series}{}]:", note.id));
        first.content.insert(0, InlineContent::Text(label));
    }
}

fn mark_notes(content: &mut [InlineContent]) {
    for piece in content {
        let mark = match piece {
            InlineContent::FootnoteRef(note) => format!("[^{}]", note.note_id),
            InlineContent::EndnoteRef(note) => format!("[^e{}]", note.note_id),
            _ => continue,
        };
        *piece = InlineContent::Text(TextSpan::plain(mark));
    }
}
