//! A DOCX file as one run of text, since it does not know its pages, and a PPTX file by slide.

use std::io::Cursor;

use office_oxide::ir::{
    DocumentIR, Element, Heading, InlineContent, List, Note, Section, TextSpan,
};
use office_oxide::{Document, DocumentFormat};

use super::Refusal;
use super::text::{Text, excerpt, unescape};

pub(super) fn read_docx(file: Vec<u8>) -> Result<Text, Refusal> {
    let (mut text, sections) = open(file, DocumentFormat::Docx)?;
    for section in sections {
        text.paragraph(&markdown(section));
    }
    Ok(text)
}

pub(super) fn read_pptx(file: Vec<u8>) -> Result<Text, Refusal> {
    let (mut text, slides) = open(file, DocumentFormat::Pptx)?;
    let count = slides.len();
    for (number, slide) in (1..).zip(slides) {
        let hidden = if slide.hidden { " (hidden)" } else { "" };
        text.part(&format!("Slide {number} of {count}{hidden}"));
        text.paragraph(&markdown(slide));
    }
    Ok(text)
}

fn open(file: Vec<u8>, format: DocumentFormat) -> Result<(Text, Vec<Section>), Refusal> {
    let document = Document::from_reader(Cursor::new(file), format).map_err(Refusal::damaged)?;
    let DocumentIR { metadata, sections } = document.to_ir();
    let mut text = Text::default();
    for warning in &metadata.warnings {
        text.remark(format!("The file may be damaged: {}", excerpt(warning)));
    }
    Ok((text, sections))
}

fn markdown(mut section: Section) -> String {
    section.elements.iter_mut().for_each(spell_out);
    unescape(&DocumentIR { sections: vec![section], ..DocumentIR::default() }.to_markdown())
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
        item.nested.iter_mut().for_each(spell_out_list);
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
