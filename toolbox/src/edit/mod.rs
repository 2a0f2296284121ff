//! Changes text the way a model describes it, and keeps every byte that it did not mean to change.
//!
//! A model sees a file as UTF-8 with `\n` endings, whatever is on disk. So its text is used to
//! find a place and to tell which lines differ; lines that do not are copied from the file. There
//! is no I/O here.

mod document;
mod hunk;
mod indentation;
mod nearest;
mod replace;
mod rewrite;

pub(crate) use document::Document;
pub(crate) use hunk::{Anchor, Hunk, apply_hunks};
pub(crate) use replace::{Occurrences, replace};
pub(crate) use rewrite::FinalEnding;

/// Why an edit cannot be made.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Problem {
    #[error(
        "it is a document or an archive, which text would destroy; make it anew with \
         create_document, or change it with a script in run_shell"
    )]
    Document,
    #[error("it is binary or UTF-16, not text that can be edited in place; use run_shell")]
    NotText,
    #[error("old_string is empty; quote the text to replace, or use write_file for a whole file")]
    NothingToFind,
    #[error("the edit would change nothing; make new_string differ from old_string")]
    NoChange,
    #[error("old_string is not in the file. {nearest}")]
    NotFound { nearest: String },
    #[error("old_string matches more than once, at {lines}; quote more of the text around it{or}")]
    Ambiguous { lines: String, or: &'static str },
    #[error("the context and removed lines of hunk {number} are not where it says. {nearest}")]
    HunkNotFound { number: usize, nearest: String },
    #[error("hunk {number} matches more than once, at {lines}; give it more context")]
    HunkAmbiguous { number: usize, lines: String },
    #[error("hunk {number} overlaps another; make them one")]
    HunksOverlap { number: usize },
}

/// Names the first few of some lines, given by index.
fn name_lines(indices: impl IntoIterator<Item = usize>) -> String {
    const SHOWN: usize = 10;
    let mut numbers: Vec<String> = Vec::new();
    for number in indices.into_iter().map(|index| (index + 1).to_string()) {
        if numbers.len() == SHOWN {
            numbers.push("…".to_owned());
            break;
        }
        if numbers.last() != Some(&number) {
            numbers.push(number);
        }
    }
    format!("line{} {}", if numbers.len() == 1 { "" } else { "s" }, numbers.join(", "))
}
