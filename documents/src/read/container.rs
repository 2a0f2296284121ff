//! Tells what a file is from its signature and the names of its parts.

use bstr::ByteSlice;

use super::Refusal;
use super::package::Package;

/// What Office wrote before 2007, and still wraps an encrypted package in.
const COMPOUND_FILE: &[u8] = b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1";

/// A stream of a compound file, what that makes the file, and what to ask for instead.
const OLD_FORMATS: &[(&str, &str, &str)] = &[
    ("PowerPoint Document", "an old PowerPoint file (.ppt)", "PPTX"),
    ("WordDocument", "an old Word file (.doc)", "DOCX"),
    ("Workbook", "an old Excel file (.xls)", "XLSX"),
];

/// The same for the media type that an OpenDocument file stores first, uncompressed.
const OPEN_FORMATS: &[(&str, &str, &str)] = &[
    ("opendocument.text", "an OpenDocument text (.odt)", "DOCX"),
    ("opendocument.spreadsheet", "an OpenDocument spreadsheet (.ods)", "XLSX"),
    ("opendocument.presentation", "an OpenDocument presentation (.odp)", "PPTX"),
];

#[derive(Debug)]
pub(super) enum Format<'a> {
    Pdf,
    Docx(Package<'a>),
    Xlsx(Package<'a>),
    Pptx(Package<'a>),
}

pub(super) fn identify(file: &[u8]) -> Result<Option<Format<'_>>, Refusal> {
    if file.starts_with(b"PK\x03\x04") {
        return package(file);
    }
    if !file.starts_with(COMPOUND_FILE) {
        return Ok(Some(Format::Pdf));
    }
    // Each entry of the directory takes 128 bytes, and starts with its name in UTF-16.
    let has = |stream: &str| {
        let name = Vec::from_iter(stream.encode_utf16().chain([0]).flat_map(u16::to_le_bytes));
        file.chunks(128).any(|entry| entry.starts_with(&name))
    };
    if has("EncryptedPackage") {
        return Err(Refusal::Encrypted);
    }
    let known = OLD_FORMATS.iter().find(|(stream, ..)| has(stream));
    known.map_or(Ok(None), |&(_, format, instead)| Err(Refusal::OtherFormat { format, instead }))
}

fn package(file: &[u8]) -> Result<Option<Format<'_>>, Refusal> {
    let start = &file[..file.len().min(128)];
    let open = OPEN_FORMATS.iter().find(|(media_type, ..)| start.contains_str(media_type));
    if let Some(&(_, format, instead)) = open {
        return Err(Refusal::OtherFormat { format, instead });
    }
    let mut package = match Package::open(file) {
        Ok(package) => package,
        // The list of parts is at the end, but each part's name comes before it too.
        Err(error) => {
            let names = ["[Content_Types].xml", "_rels/.rels", "docProps/", "word/", "xl/", "ppt/"];
            let first_part = start.get(30..).unwrap_or_default();
            let is_office = names.iter().any(|name| first_part.starts_with_str(name));
            return if is_office { Err(Refusal::damaged(error)) } else { Ok(None) };
        }
    };
    let [is_text, is_book, is_deck] = ["word/", "xl/", "ppt/"].map(|folder| package.has(folder));
    if !package.has("_rels/.rels") || !(is_text || is_book || is_deck) {
        Ok(None)
    } else if package.has("xl/workbook.bin") {
        Err(Refusal::OtherFormat { format: "a binary workbook (.xlsb)", instead: "XLSX" })
    } else if package.unpacks_too_far() {
        Err(Refusal::UnpacksTooFar)
    } else if is_text {
        Ok(Some(Format::Docx(package)))
    } else if is_book {
        Ok(Some(Format::Xlsx(package)))
    } else {
        Ok(Some(Format::Pptx(package)))
    }
}
