//! A copy of an Office document that LibreOffice can draw without opening any other file.
//!
//! Its settings block a document's links, but not those within an SVG image, which could show a
//! picture that the agent may not read. Office keeps a PNG beside each SVG, so little is lost.

use std::io::{Cursor, Read};

use bstr::ByteSlice;
use zip::result::ZipResult;
use zip::{ZipArchive, ZipWriter};

/// More than LibreOffice looks at to tell an image's format, which it does whatever the name.
const SAMPLE_BYTES: u64 = 8 << 10;

pub(super) fn strip(document: &[u8]) -> ZipResult<Vec<u8>> {
    let mut archive = ZipArchive::new(Cursor::new(document))?;
    // LibreOffice would show any other file as text, or as whatever else it is.
    archive.by_name("[Content_Types].xml")?;
    let mut copy = ZipWriter::new(Cursor::new(Vec::new()));
    for index in 0..archive.len() {
        let mut start = Vec::new();
        archive.by_index(index)?.take(SAMPLE_BYTES).read_to_end(&mut start)?;
        if !may_be_svg(start) {
            copy.raw_copy_file(archive.by_index_raw(index)?)?;
        }
    }
    Ok(copy.finish()?.into_inner())
}

/// It may be packed with gzip, or in UTF-16.
fn may_be_svg(mut start: Vec<u8>) -> bool {
    start.retain(|&byte| byte != 0);
    start.make_ascii_lowercase();
    start.starts_with(b"\x1f\x8b") || ["<svg", "<!doctype"].iter().any(|it| start.contains_str(it))
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use zip::write::SimpleFileOptions;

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
        let parts: [(&str, &[u8]); 5] = [
            ("[Content_Types].xml", b"<Default Extension='svg'/>"),
            ("slide.xml", b"<asvg:svgBlip/>"),
            ("plain.png", b"<?xml version='1.0'?><svg/>"),
            ("wide.svg", b"<\0s\0v\0g\0"),
            ("packed.svgz", b"\x1f\x8b\x08"),
        ];
        let left = ZipArchive::new(Cursor::new(strip(&archive(&parts)).unwrap())).unwrap();
        assert!(left.len() == 2 && left.index_for_name("slide.xml").is_some());
        assert!(strip(&archive(&parts[1..])).is_err() && strip(b"text").is_err());
    }
}
