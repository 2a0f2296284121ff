//! A DOCX file whose pictures fit its pages. Pandoc scales them only to the width, and a filter
//! cannot learn their sizes in pandoc 2.

use std::io::{Cursor, Write, read_to_string};

use zip::result::ZipResult;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

const BODY: &str = "word/document.xml";
/// 220 mm, in Office's units. It leaves room on the page of `body.xml` for a heading and a caption.
const TALLEST: u64 = 220 * 36_000;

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
    body.split_inclusive('<').map(|tag| scaled(tag).unwrap_or_else(|| tag.to_owned())).collect()
}

/// `tag` starts after its `<`. There is nothing unless it gives a size that is too tall.
fn scaled(tag: &str) -> Option<String> {
    let (name, rest) = tag.split_once(' ').filter(|it| matches!(it.0, "wp:extent" | "a:ext"))?;
    let (width, rest) = rest.strip_prefix("cx=\"")?.split_once("\" cy=\"")?;
    let (height, rest) = rest.split_once('"')?;
    let height = height.parse::<u64>().ok().filter(|&height| height > TALLEST)?;
    let width = width.parse::<u64>().ok()?.checked_mul(TALLEST)? / height;
    Some(format!(r#"{name} cx="{width}" cy="{TALLEST}"{rest}"#))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_picture_taller_than_the_page_is_scaled_and_it_keeps_its_shape() {
        let picture = |width: u64, height: u64| {
            let size = format!(r#"cx="{width}" cy="{height}""#);
            format!("<wp:extent {size} /><a:ext {size}/>")
        };
        assert_eq!(fitted(&picture(600, 2 * TALLEST)), picture(300, TALLEST));
        assert_eq!(fitted(&picture(600, 900)), picture(600, 900));
    }
}
