//! The parts of an Office file, packed again in the one spelling that the library reads right.

use std::io::{self, Cursor, Write};

use zip::result::ZipError;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::Refusal;

pub(super) const UNPACKED_BYTES: u64 = 512 << 20;

const STRICT_DRAWING: &str = "\"http://purl.oclc.org/ooxml/drawingml/";
const DRAWING: &str = "\"http://schemas.openxmlformats.org/drawingml/2006/";

/// The library knows attributes by these prefixes, but Python's ElementTree, for one, writes `ns0`.
const PREFIXES: &[(&str, &str)] = &[
    ("w", "http://schemas.openxmlformats.org/wordprocessingml/2006/main"),
    ("a", "http://schemas.openxmlformats.org/drawingml/2006/main"),
    ("m", "http://schemas.openxmlformats.org/officeDocument/2006/math"),
    ("r", "http://schemas.openxmlformats.org/officeDocument/2006/relationships"),
];

#[derive(Debug)]
pub(super) struct Package<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    /// By index, with slashes where some Windows programs write backslashes.
    names: Vec<String>,
}

impl<'a> Package<'a> {
    pub(super) fn open(file: &'a [u8]) -> Result<Self, ZipError> {
        let archive = ZipArchive::new(Cursor::new(file))?;
        let names = archive.file_names_raw().map(String::from_utf8_lossy);
        let names = names.map(|name| name.replace('\\', "/")).collect();
        Ok(Self { archive, names })
    }

    pub(super) fn has(&self, prefix: &str) -> bool {
        self.names.iter().any(|name| name.starts_with(prefix))
    }

    /// A part that is larger than it says fails as it is unpacked.
    pub(super) fn unpacks_too_far(&mut self) -> bool {
        // The archive's own total is unknown for one that was streamed, as LibreOffice's are.
        let size = |index| self.archive.by_index_raw(index).map_or(0, |part| part.size());
        (0..self.names.len()).map(size).fold(0, u64::saturating_add) > UNPACKED_BYTES
    }

    /// Empty if the part is missing or unreadable, which the library will report.
    pub(super) fn xml(&mut self, name: &str) -> String {
        let index = self.names.iter().position(|it| it == name);
        index.and_then(|index| self.xml_at(index)).unwrap_or_default()
    }

    fn xml_at(&mut self, index: usize) -> Option<String> {
        let xml = io::read_to_string(self.archive.by_index(index).ok()?).ok()?;
        Some(respell(&xml))
    }

    /// The whole file, with what `rewrite` makes of each XML part whose name starts with `prefix`.
    pub(super) fn repack(
        mut self,
        prefix: &str,
        rewrite: impl Fn(&str) -> String,
    ) -> Result<Vec<u8>, Refusal> {
        // Of this it gives a share to the packages that this one embeds.
        office_oxide::limits::set_max_package_bytes(UNPACKED_BYTES);
        let mut packed = ZipWriter::new(Cursor::new(Vec::new()));
        let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        for (index, name) in self.names.clone().into_iter().enumerate() {
            let is_chosen = name.starts_with(prefix) && name.ends_with(".xml");
            match is_chosen.then(|| self.xml_at(index)).flatten() {
                Some(xml) => {
                    packed.start_file(name, stored)?;
                    packed.write_all(rewrite(&xml).as_bytes()).map_err(ZipError::from)?;
                }
                None => packed.raw_copy_file_rename(self.archive.by_index_raw(index)?, name)?,
            }
        }
        Ok(packed.finish()?.into_inner())
    }
}

fn respell(xml: &str) -> String {
    let mut xml = xml.replace(STRICT_DRAWING, DRAWING);
    for (usual, namespace) in PREFIXES {
        let declared = xml.split_once(&format!("=\"{namespace}\""));
        let declared = declared.and_then(|(before, _)| before.rsplit_once("xmlns:"));
        let Some((_, own)) = declared.filter(|(_, own)| own != usual && !own.contains('=')) else {
            continue;
        };
        let swaps = [("xmlns:", '='), ("<", ':'), ("</", ':'), (" ", ':')]
            .map(|(before, after)| [own, usual].map(|prefix| format!("{before}{prefix}{after}")));
        let pieces = xml.split_inclusive('>').map(|piece| {
            let (text, tag) = piece.split_at(piece.find('<').unwrap_or(piece.len()));
            text.to_owned() + &swaps.iter().fold(tag.to_owned(), |tag, [a, b]| tag.replace(a, b))
        });
        xml = pieces.collect();
    }
    xml
}
