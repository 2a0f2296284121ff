//! Files that may be PDF or Office documents: knowing one, and keeping its text between pages.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bstr::ByteSlice;

use crate::converter::{self, Input};
use crate::disk::Version;
use crate::error::Failure;
use crate::{Workbench, binary, text};

const FILE_BYTES: u64 = 256 << 20;
const SHELF_BYTES: usize = 32 << 20;
const SHELF_TEXTS: usize = 16;
const OUTLINE_ENTRIES: usize = 20;

/// A ZIP archive, and the compound file of old or encrypted Office documents.
const CONTAINERS: [&[u8]; 2] = [b"PK\x03\x04", b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1"];

/// Whether content that starts so may be a document. Only the converter can tell for sure.
pub(crate) fn has_signature(start: &[u8]) -> bool {
    let is_pdf = start[..start.len().min(1_024)].find("%PDF-").is_some_and(|at| {
        // Viewers pass over what comes first, but a text or a tar file may only mention a PDF.
        let before = &start[..at];
        let junk = before.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(before).trim_ascii();
        let versioned = start.get(at + 5).is_some_and(u8::is_ascii_digit);
        let is_text = || !binary::is_binary(start) && start.utf8_chunks().nth(1).is_none();
        versioned
            && (junk.is_empty() || before.ends_with(b"\n") && !before.contains(&0) && !is_text())
    });
    is_pdf || CONTAINERS.iter().any(|signature| start.starts_with(signature))
}

/// [`has_signature`] for a file, which is left at its start.
pub(crate) fn is_candidate(mut file: &File) -> io::Result<bool> {
    let mut start = Vec::new();
    file.take(binary::SAMPLE_BYTES as u64).read_to_end(&mut start)?;
    file.rewind()?;
    Ok(has_signature(&start))
}

/// An open file that has the signature of a document.
#[derive(Debug)]
pub(crate) struct Candidate {
    pub(crate) path: PathBuf,
    pub(crate) version: Version,
    pub(crate) file: File,
}

impl Candidate {
    /// `None` if it is no document after all.
    pub(crate) async fn text(&self, bench: &Workbench) -> Result<Option<Arc<[u8]>>, Failure> {
        if let Some(text) = bench.shelf.find(&self.path, self.version) {
            return Ok(Some(text));
        }
        let unreadable = |problem| Failure::Document { path: self.path.clone(), problem };
        let file = self.file.try_clone().map_err(Failure::io("read", &self.path))?;
        if file.metadata().map_err(Failure::io("read", &self.path))?.len() > FILE_BYTES {
            return Err(unreadable(format!(
                "it is a document or an archive of more than {} MiB; work on it with run_shell",
                FILE_BYTES >> 20
            )));
        }
        let text = converter::convert(bench, "read", Input::File(file)).await;
        let text: Arc<[u8]> = text.map_err(|problem| unreadable(problem.to_string()))?.into();
        if text.is_empty() {
            return Ok(None);
        }
        bench.shelf.put(&self.path, self.version, text.clone());
        Ok(Some(text))
    }
}

/// The texts that were made last, so that going through a long document converts it once.
#[derive(Debug, Default)]
pub(crate) struct Shelf(Mutex<VecDeque<Shelved>>);

#[derive(Debug)]
struct Shelved {
    path: PathBuf,
    version: Version,
    text: Arc<[u8]>,
}

impl Shelf {
    fn find(&self, path: &Path, version: Version) -> Option<Arc<[u8]>> {
        let texts = self.texts();
        texts.iter().find(|it| it.path == path && it.version == version).map(|it| it.text.clone())
    }

    fn put(&self, path: &Path, version: Version, text: Arc<[u8]>) {
        let mut texts = self.texts();
        texts.retain(|it| it.path != path);
        texts.push_front(Shelved { path: path.to_owned(), version, text });
        texts.truncate(SHELF_TEXTS);
        while texts.iter().map(|it| it.text.len()).sum::<usize>() > SHELF_BYTES {
            texts.pop_back();
        }
    }

    fn texts(&self) -> MutexGuard<'_, VecDeque<Shelved>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// How long a document's text is, and at which lines its pages, sheets or slides start, or else
/// its headings. Of many it names some, evenly spaced.
pub(crate) fn outline(text: &[u8]) -> String {
    let mut marks = marked(text, |line| line.strip_prefix("--- ")?.strip_suffix(" ---"));
    if marks.is_empty() {
        marks = marked(text, |line| line.strip_prefix("# ").or(line.strip_prefix("## ")));
    }
    let length = format!("The text has {}.", text::count(ByteSlice::lines(text).count(), "line"));
    if marks.is_empty() {
        return length;
    }
    let some = marks.iter().step_by(marks.len().div_ceil(OUTLINE_ENTRIES));
    let entries = some.map(|(line, title)| format!("{} at {line}", text::head(title, 56)));
    format!("{length} Offsets: {}.", Vec::from_iter(entries).join("; "))
}

fn marked(text: &[u8], title: fn(&str) -> Option<&str>) -> Vec<(usize, &str)> {
    let lines = (1..).zip(ByteSlice::lines(text));
    lines.filter_map(|(number, line)| Some((number, title(line.to_str().ok()?)?))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pdf_is_known_behind_junk_but_not_where_it_is_only_mentioned() {
        assert!(has_signature(b"%PDF-1.4\n1 0 obj"));
        assert!(has_signature(b"\xEF\xBB\xBF\r\n%PDF-1.4\n1 0 obj"));
        assert!(has_signature(b"Warning: headers sent\n%PDF-1.7\n%\xE2\xE3\xCF\xD3\n"));
        assert!(!has_signature("Each starts with %PDF-1.7, voil\u{E0}.\n".as_bytes()));
        assert!(!has_signature(b"a.pdf\0\0\0ustar\0%PDF-1.7\n%\xE2\xE3\xCF\xD3\n"));
    }

    #[test]
    fn the_shelf_keeps_the_latest_version_of_the_latest_texts() {
        let (shelf, [a, b, c]) = (Shelf::default(), ["a", "b", "c"].map(Path::new));
        let half: Arc<[u8]> = vec![0; SHELF_BYTES / 2].into();
        for path in [a, b, c] {
            shelf.put(path, Version::Hashed(1), half.clone());
        }
        let kept = [a, b, c].map(|path| shelf.find(path, Version::Hashed(1)).is_some());
        assert_eq!(kept, [false, true, true]);
        assert!(shelf.find(c, Version::Hashed(2)).is_none());
    }

    #[test]
    fn the_outline_names_some_parts_or_else_headings() {
        let pages: String = (1..=100).map(|n| format!("--- Page {n} ---\n# Head\n")).collect();
        let of_pages = outline(pages.as_bytes());
        assert!(
            of_pages.starts_with("The text has 200 lines. Offsets: Page 1 at 1; Page 6 at 11;")
        );
        assert!(of_pages.ends_with("; Page 96 at 191."), "{of_pages}");
        assert!(outline(b"a\n# One\n### Deep\n## Two\n").ends_with("Offsets: One at 2; Two at 4."));
        assert_eq!(outline(b"a\n"), "The text has 1 line.");
    }
}
