//! The images and style sheets that a document refers to, read under the rules that bind a search.
//!
//! What the pattern here misses is left out of the document, since no program may fetch it itself.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use bstr::ByteSlice;
use imagesize::ImageType;
use percent_encoding::percent_decode_str;
use regex::{Match, Regex};

use super::{Format, Problem};
use crate::disk::{self, nofollow};
use crate::error::Failure;
use crate::files::{Files, read_whole};
use crate::text;

const TOTAL_BYTES: usize = 48 << 20;

static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?isx) <!--.*?--> |
        <(?<tag>img|link)\b (?:"[^"]*"|'[^']*'|[^>"'])*? \s (?:src|href) \s*=\s*
        (?<value>"[^"]*"|'[^']*'|[^\s>]+)"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// A document's HTML, with the files that belong to it.
#[derive(Debug)]
pub(crate) struct Manuscript {
    /// Without the addresses of its enclosures, and of images on the web.
    html: String,
    pub(super) enclosures: Vec<Enclosure>,
    /// What is left out, a line each.
    pub(super) warnings: String,
}

#[derive(Debug)]
pub(super) struct Enclosure {
    /// Where in the HTML its address belongs.
    place: usize,
    pub(super) media_type: &'static str,
    pub(super) extension: &'static str,
    pub(super) content: Vec<u8>,
}

#[derive(Debug, PartialEq, Eq)]
enum Address {
    Embedded,
    Remote,
    File(PathBuf),
}

impl Manuscript {
    /// Relative names start at `base`.
    pub(crate) fn gather(
        html: &str,
        base: &Path,
        format: Format,
        files: &Files,
    ) -> Result<Self, Problem> {
        let (mut enclosures, mut warnings, mut total) = (Vec::new(), String::new(), 0);
        let (mut kept, mut done) = (String::new(), 0);
        // Empties an attribute's value, and says where that is.
        let mut blank = |value: Match<'_>| {
            kept.extend([&html[done..value.start()], r#""""#]);
            done = value.end();
            kept.len() - 1
        };
        for found in REFERENCE.captures_iter(html) {
            let (Some(tag), Some(value)) = (found.name("tag"), found.name("value")) else {
                continue;
            };
            let is_image = tag.as_str().eq_ignore_ascii_case("img");
            let name = value.as_str().trim_matches(['"', '\'']).trim();
            let refusal =
                |why: &str| Problem::Reference { name: text::headline(name), why: why.to_owned() };
            let is_style = |path: &Path| path.extension().is_some_and(|it| it == "css");
            let path = match Address::of(name) {
                Address::File(path) if is_image || (format == Format::Pdf && is_style(&path)) => {
                    path
                }
                Address::Remote if is_image => {
                    blank(value);
                    let name = text::headline(name);
                    warnings += &format!("Left out, since nothing is fetched: {name}\n");
                    continue;
                }
                _ => continue,
            };
            let content = read(&base.join(path), files).map_err(|why| refusal(&why))?;
            total += content.len();
            if total > TOTAL_BYTES {
                let most = TOTAL_BYTES >> 20;
                return Err(refusal(&format!(
                    "which takes its files past {most} MiB; shrink them"
                )));
            }
            let kind = if is_image { kind_of_image(&content) } else { Some(("text/css", "css")) };
            let (media_type, extension) =
                kind.ok_or_else(|| refusal("which is not a PNG, JPEG, GIF, WebP or SVG image"))?;
            enclosures.push(Enclosure { place: blank(value), media_type, extension, content });
        }
        Ok(Self { html: kept + &html[done..], enclosures, warnings })
    }

    /// The HTML, with the address that `address` gives each enclosure by its index.
    pub(super) fn html(&self, address: impl Fn(usize, &Enclosure) -> String) -> String {
        let (mut html, mut done) = (String::new(), 0);
        for (index, enclosure) in self.enclosures.iter().enumerate() {
            html.extend([&self.html[done..enclosure.place], &address(index, enclosure)]);
            done = enclosure.place;
        }
        html + &self.html[done..]
    }
}

impl Address {
    fn of(value: &str) -> Self {
        let value = value.replace("&#x27;", "'").replace("&#39;", "'").replace("&amp;", "&");
        let value = value.strip_prefix("file://").unwrap_or(&value);
        if value.is_empty() || value.starts_with("data:") {
            return Self::Embedded;
        }
        let path = value.split(['?', '#']).next().unwrap_or_default();
        if path.starts_with("//") || path.contains("://") {
            return Self::Remote;
        }
        Self::File(percent_decode_str(path).decode_utf8_lossy().into_owned().into())
    }
}

/// An error reads on from the file's name.
fn read(named: &Path, files: &Files) -> Result<Vec<u8>, String> {
    let real = disk::resolve(named);
    let is_barred = |path: &Path| files.hides(path) || files.bench.walls.bars_search(path);
    if is_barred(named) || is_barred(&real) {
        return Err("which this agent may not read; go on without it, or ask the user".to_owned());
    }
    files
        .still_wanted()
        .and_then(|()| nofollow::read(&real).map_err(Failure::io("open", &real)))
        .and_then(|file| read_whole(&file, &real))
        .map_err(|failure| format!("but {failure}"))
}

/// The media type and the extension, by the content alone.
fn kind_of_image(content: &[u8]) -> Option<(&'static str, &'static str)> {
    match imagesize::image_type(content) {
        Ok(ImageType::Png) => Some(("image/png", "png")),
        Ok(ImageType::Jpeg) => Some(("image/jpeg", "jpg")),
        Ok(ImageType::Gif) => Some(("image/gif", "gif")),
        Ok(ImageType::Webp) => Some(("image/webp", "webp")),
        _ => content.contains_str("<svg").then_some(("image/svg+xml", "svg")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn references_are_found_however_they_are_written_but_not_in_comments() {
        let html = r#"<IMG alt="a > src=b" data-src=no SRC = 'one'> <!-- <img src="no"> -->
            <img
            src=two> <link rel="stylesheet" href="three"> <a href="no">"#;
        let found = REFERENCE.captures_iter(html).filter_map(|found| found.name("value"));
        assert_eq!(Vec::from_iter(found.map(|it| it.as_str())), ["'one'", "two", "\"three\""]);
    }

    #[test]
    fn an_address_is_a_file_only_if_it_names_no_host() {
        assert_eq!(Address::of("my%20R&amp;D.png?raw=1"), Address::File("my R&D.png".into()));
        assert_eq!(Address::of("file:///a/b.png"), Address::File("/a/b.png".into()));
        assert_eq!(Address::of("https://example.invalid/a.png"), Address::Remote);
        assert_eq!(Address::of("//example.invalid/a.png"), Address::Remote);
        assert_eq!(Address::of("data:image/png;base64,AA//"), Address::Embedded);
    }
}
