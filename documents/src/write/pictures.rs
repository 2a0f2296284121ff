//! A DOCX file whose pictures fit its pages and cells. Pandoc scales them only to the page's width,
//! and a filter cannot learn their sizes in pandoc 2.

use std::io::{Cursor, Write, read_to_string};

use zip::result::ZipResult;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

const BODY: &str = "word/document.xml";
/// 220 mm, in Office's units. It leaves room on the page of `body.xml` for a heading and a caption.
const TALLEST: u64 = 220 * 36_000;
const POINT: u64 = 12_700;
/// Starts the note that our filter puts before a picture in a table: the cell's width, in points.
const ROOM: &str = "<!--room ";

pub(super) fn fit(document: &[u8]) -> ZipResult<Vec<u8>> {
    let mut archive = ZipArchive::new(Cursor::new(document))?;
    let body = read_to_string(archive.by_name(BODY)?)?;
    let mut copy = ZipWriter::new(Cursor::new(Vec::new()));
    for index in 0..archive.len() {
        let part = archive.by_index_raw(index)?;
        if part.name_raw() == BODY.as_bytes() {
            copy.start_file(BODY, SimpleFileOptions::default())?;
            copy.write_all(fitted(&body).as_bytes())?;
        } else {
            copy.raw_copy_file(part)?;
        }
    }
    Ok(copy.finish()?.into_inner())
}

fn fitted(body: &str) -> String {
    let mut parts = body.split(ROOM);
    let mut whole = within(parts.next().unwrap_or_default(), u64::MAX);
    for (points, part) in parts.filter_map(|part| part.split_once("-->")) {
        let (cell, rest) = part.split_at(part.find("</w:tc>").unwrap_or(part.len()));
        whole += &within(cell, points.parse().unwrap_or(u64::MAX).saturating_mul(POINT));
        whole += &within(rest, u64::MAX);
    }
    whole
}

fn within(xml: &str, widest: u64) -> String {
    let fit = |tag: &str| scaled(tag, widest).unwrap_or_else(|| tag.to_owned());
    xml.split_inclusive('<').map(fit).collect()
}

/// `tag` starts after its `<`. There is nothing unless it gives a size.
fn scaled(tag: &str, widest: u64) -> Option<String> {
    let (name, rest) = tag.split_once(' ').filter(|it| matches!(it.0, "wp:extent" | "a:ext"))?;
    let (width, rest) = rest.strip_prefix("cx=\"")?.split_once("\" cy=\"")?;
    let (height, rest) = rest.split_once('"')?;
    let (width, height) = (width.parse::<f64>().ok()?, height.parse::<f64>().ok()?);
    let scale = (widest as f64 / width).min(TALLEST as f64 / height).min(1.0);
    Some(format!(r#"{name} cx="{:.0}" cy="{:.0}"{rest}"#, width * scale, height * scale))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_picture_too_large_for_its_page_or_cell_is_scaled_and_it_keeps_its_shape() {
        let picture = |width: u64, height: u64| {
            let size = format!(r#"cx="{width}" cy="{height}""#);
            format!("<wp:extent {size} /><a:ext {size}/>")
        };
        assert_eq!(fitted(&picture(600, 2 * TALLEST)), picture(300, TALLEST));
        assert_eq!(fitted(&picture(600, 900)), picture(600, 900));
        let (wide, narrow) = (picture(20 * POINT, 900), picture(10 * POINT, 450));
        let in_and_after_cell = format!("<!--room 10-->{wide}</w:tc>{wide}");
        assert_eq!(fitted(&in_and_after_cell), format!("{narrow}</w:tc>{wide}"));
    }
}
