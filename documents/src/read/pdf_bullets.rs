//! Keeps the bullets of a PDF from Word or LibreOffice. Their fonts map them to Unicode's private
//! use area, which the library drops before it looks for lists, so that the items run together.

use std::io::Write;

use bstr::ByteSlice;
use unpdf::parser::raw::tokenizer::dict_get;
use unpdf::parser::raw::{RawDocument, stream, xref};

/// Those that Word offers, from Symbol and Wingdings.
const PRIVATE_BULLETS: [&str; 5] = ["<F0B7>", "<F0A7>", "<F076>", "<F0D8>", "<F0FC>"];
const BULLET: &str = "<2022>";

/// Whether a font is one that the bullets of lists come from.
pub(super) fn is_ornament(font: &str) -> bool {
    ["Symbol", "dings", "Dingbats"].iter().any(|name| font.contains(name))
}

/// The file with an update at its end that maps them to •, if it needs one and can take one.
pub(super) fn mend(file: &[u8]) -> Option<Vec<u8>> {
    let (objects, _) = xref::parse_xref_chain(file).ok()?;
    // The update would have to be encrypted too.
    let document = RawDocument::load(file).ok().filter(|it| !it.is_encrypted())?;
    let (mut update, mut table) = (Vec::new(), String::new());
    let maps = objects.entries.keys().filter_map(|id| mended_map(&document, *id));
    for ((number, generation), map) in maps {
        let (at, length) = (file.len() + update.len() + 1, map.len());
        table += &format!("{number} 1\n{at:010} {generation:05} n \n");
        write!(update, "\n{number} {generation} obj\n<< /Length {length} >>\nstream\n").ok()?;
        update.extend(map);
        update.extend(b"\nendstream\nendobj\n");
    }
    let (root, generation) = dict_get(document.trailer(), b"Root")?.as_reference()?;
    let (previous, start) = (xref::find_startxref(file).ok()?, file.len() + update.len());
    let end = format!(
        "xref\n{table}trailer\n<< /Root {root} {generation} R /Prev {previous} >>\n\
         startxref\n{start}\n%%EOF\n"
    );
    (!update.is_empty()).then(|| [file, &update, end.as_bytes()].concat())
}

/// If `object` is a font with such bullets, the id of its map to Unicode, and a better map.
fn mended_map(document: &RawDocument, object: (u32, u16)) -> Option<((u32, u16), Vec<u8>)> {
    let font = document.get_object(object)?.as_dict()?;
    dict_get(font, b"BaseFont")?.as_name().filter(|name| is_ornament(&name.to_str_lossy()))?;
    let id = dict_get(font, b"ToUnicode")?.as_reference()?;
    let map = stream::decompress(document.get_object(id)?.as_stream()?).ok()?;
    let mended = PRIVATE_BULLETS.iter().fold(map.clone(), |map, private| {
        map.replace(private, BULLET).replace(private.to_ascii_lowercase(), BULLET)
    });
    (mended != map).then_some((id, mended))
}
