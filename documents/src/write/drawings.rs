//! A copy of an Office document that LibreOffice can draw without opening any other file.
//!
//! Its settings block a document's links, but not those within an SVG image, which could show a
//! picture that the agent may not read. Office keeps a PNG beside each SVG, so little is lost.

use std::io::{Cursor, Read, Write};

use bstr::ByteSlice;
use zip::result::ZipResult;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

/// More than LibreOffice looks at to tell an image's format, which it does whatever the name.
const SAMPLE_BYTES: usize = 8 << 10;
/// The marks of a ZIP archive's directory, which is found whatever comes before it.
const ARCHIVE_MARKS: [&[u8]; 2] = [b"PK\x01\x02", b"PK\x05\x06"];

pub(super) fn strip(document: &[u8]) -> ZipResult<Vec<u8>> {
    let mut archive = ZipArchive::new(Cursor::new(document))?;
    // LibreOffice would show any other file as text, or as whatever else it is.
    archive.by_name("[Content_Types].xml")?;
    let mut copy = ZipWriter::new(Cursor::new(Vec::new()));
    for index in 0..archive.len() {
        let mut content = Vec::new();
        archive.by_index(index)?.read_to_end(&mut content)?;
        let part = archive.by_index_raw(index)?;
        let name = String::from_utf8_lossy(part.name_raw()).into_owned();
        if ARCHIVE_MARKS.iter().all(|mark| content.contains_str(mark)) {
            // A document may include another, which is drawn as a part of it.
            if let Ok(included) = strip(&content) {
                copy.start_file(name, SimpleFileOptions::default())?;
                copy.write_all(&included)?;
            }
        } else if !may_be_svg(&content) && !marks_open_document(&name) {
            copy.raw_copy_file(part)?;
        }
    }
    Ok(copy.finish()?.into_inner())
}

/// With these parts the file would be read as OpenDocument, which can hold an SVG within its text.
fn marks_open_document(name: &str) -> bool {
    name == "mimetype" || name.starts_with("META-INF")
}

/// It may be packed with gzip, or in UTF-16.
fn may_be_svg(content: &[u8]) -> bool {
    let mut start = content[..content.len().min(SAMPLE_BYTES)].to_vec();
    start.retain(|&byte| byte != 0);
    start.make_ascii_lowercase();
    start.starts_with(b"\x1f\x8b") || ["<svg", "<!doctype"].iter().any(|it| start.contains_str(it))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn archive(parts: &[(&str, &[u8])]) -> Vec<u8> {
        let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
        for (name, content) in parts {
            archive.start_file(*name, SimpleFileOptions::default()).unwrap();
            archive.write_all(content).unwrap();
        }
        archive.finish().unwrap().into_inner()
    }

    #[test]
    fn an_svg_image_goes_whatever_its_name_and_the_rest_stays() {
        let parts: [(&str, &[u8]); 7] = [
            ("[Content_Types].xml", b"<Default Extension='svg'/>"),
            ("slide.xml", b"<asvg:svgBlip/>"),
            ("plain.png", b"<?xml version='1.0'?><svg/>"),
            ("wide.svg", b"<\0s\0v\0g\0"),
            ("packed.svgz", b"\x1f\x8b\x08"),
            ("mimetype", b"application/vnd.oasis.opendocument.text"),
            ("META-INF/manifest.xml", b"<manifest/>"),
        ];
        let left = ZipArchive::new(Cursor::new(strip(&archive(&parts)).unwrap())).unwrap();
        assert!(left.len() == 2 && left.index_for_name("slide.xml").is_some());
        assert!(strip(&archive(&parts[1..])).is_err() && strip(b"text").is_err());
    }

    #[test]
    fn an_included_document_loses_its_svg_images_too() {
        let types: (&str, &[u8]) = ("[Content_Types].xml", b"<Types/>");
        let svg: (&str, &[u8]) = ("a.svg", b"<svg/>");
        let (included, other) = (archive(&[types, svg]), archive(&[svg]));
        let whole = archive(&[types, ("in.docx", &included[..]), ("in.odt", &other[..])]);

        let mut left = ZipArchive::new(Cursor::new(strip(&whole).unwrap())).unwrap();
        assert_eq!(left.len(), 2);
        let mut included = Vec::new();
        left.by_name("in.docx").unwrap().read_to_end(&mut included).unwrap();
        assert_eq!(ZipArchive::new(Cursor::new(included)).unwrap().len(), 1);
    }
}
