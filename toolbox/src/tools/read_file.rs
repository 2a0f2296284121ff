//! `read_file`: shows a page of a text or a document, attaches an image, or describes a binary.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};

use bstr::ByteSlice;
use encoding_rs_io::DecodeReaderBytesBuilder;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::disk::Version;
use crate::document::{self, Candidate};
use crate::error::Failure;
use crate::files::Files;
use crate::text::{self, PAGE_BYTES, Page};
use crate::tool::Tool;
use crate::workbench::Call;
use crate::{Inspection, Output, Work, binary};

const DEFAULT_LINES: usize = 2_000;
/// The longest piece of a line that fits on a page with its number.
const LINE_BYTES: usize = PAGE_BYTES - 32;
const BUFFER_BYTES: usize = 64 << 10;

#[derive(Clone, Deserialize, JsonSchema)]
pub(super) struct ReadFile {
    path: String,
    /// The first line to show, counted from 1.
    offset: Option<usize>,
    /// How many lines to show; by default 2000.
    limit: Option<usize>,
    /// Bytes of the first line to skip, to go on in a very long one.
    skip_bytes: Option<u64>,
}

impl Tool for ReadFile {
    const NAME: &str = "read_file";
    const DESCRIPTION: &str = "Read a text, PDF, DOCX, XLSX or PPTX file, or see a PNG, JPEG, GIF \
        or WebP image. Each line comes after its number and a tab, which are not part of the file.";
    const WORK: Work = Work::Reads;

    fn inspect(&self) -> Inspection {
        Inspection::reading(&self.path)
    }

    async fn run(self, call: Call<'_>) -> Result<Output, Failure> {
        let request = self.clone();
        let candidate = match call.with_files(move |files| request.open(files)).await? {
            Opened::Shown(output) => return Ok(output),
            Opened::Candidate(candidate) => candidate,
        };
        let text = candidate.text(call.bench).await?;
        call.with_files(move |files| {
            let mut file = &candidate.file;
            let shown = match text {
                Some(text) => self.show_document(&text),
                None => file.rewind().and_then(|()| self.show(files, file)),
            };
            shown.map_err(Failure::io("read", &candidate.path))
        })
        .await
    }
}

enum Opened {
    Shown(Output),
    Candidate(Candidate),
}

impl ReadFile {
    fn open(&self, files: &Files) -> Result<Opened, Failure> {
        let target = files.target(&self.path)?;
        let (file, failure) = (files.open_to_show(target)?, Failure::io("read", target));
        if !document::is_candidate(&file).map_err(&failure)? {
            return self.show(files, &file).map(Opened::Shown).map_err(failure);
        }
        let version = Version::of(&file).map_err(failure)?;
        Ok(Opened::Candidate(Candidate { path: target.to_owned(), version, file }))
    }

    fn show_document(&self, text: &[u8]) -> io::Result<Output> {
        let mut rest = text;
        let mut page = self.page(&mut rest)?;
        if self.offset.unwrap_or(1) <= 1 && !rest.is_empty() {
            page.note(&document::outline(text));
        }
        Ok(page.into())
    }

    fn show(&self, files: &Files, mut file: &File) -> io::Result<Output> {
        let decoded = DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(files.while_wanted(file));
        let mut reader = BufReader::with_capacity(BUFFER_BYTES, decoded);
        let mut start = Vec::new();
        reader.by_ref().take(binary::SAMPLE_BYTES as u64).read_to_end(&mut start)?;
        if binary::is_binary(&start) {
            file.rewind()?;
            return binary::present(&self.path, file);
        }
        Ok(self.page(start.chain(reader))?.into())
    }

    /// Holds one page at a time, and reads no further than its end.
    fn page(&self, mut reader: impl BufRead) -> io::Result<Page> {
        let mut page = Page::new(self.limit.filter(|&limit| limit > 0).unwrap_or(DEFAULT_LINES));
        let first = self.offset.unwrap_or(1).max(1);
        let mut before = 0;
        while before + 1 < first && reader.skip_until(b'\n')? > 0 {
            before += 1;
        }
        let skipped = self.skip_bytes.unwrap_or(0);
        if !skip_within_line(&mut reader, skipped)? {
            page.note(&format!("Line {first} is shorter than {skipped} bytes."));
            return Ok(page);
        }

        let (mut line, mut all_utf8) = (Vec::new(), true);
        for number in before + 1.. {
            line.clear();
            // A little more than fits, so that the cut can fall between characters.
            if reader.by_ref().take(LINE_BYTES as u64 + 4).read_until(b'\n', &mut line)? == 0 {
                match (page.lines(), before) {
                    (0, 0) => page.note("The file is empty."),
                    (0, _) => page.note(&format!("The file ends at line {before}.")),
                    _ => {}
                }
                break;
            }
            let whole = ByteSlice::lines(&*line).next().unwrap_or_default();
            let shown = &whole[..text::fitting(whole, LINE_BYTES)];
            if page.push(&format!("{number}\t{}", shown.to_str_lossy())).is_err() {
                page.note(&format!("The file goes on. Continue with offset={number}."));
                break;
            }
            all_utf8 &= shown.is_utf8();
            if shown.len() < whole.len() {
                let done = shown.len() as u64 + if number == first { skipped } else { 0 };
                page.note(&format!(
                    "Line {number} goes on. Continue with offset={number}, skip_bytes={done}, or \
                     pass over it with offset={}.",
                    number + 1
                ));
                break;
            }
        }
        if !all_utf8 {
            page.note("Bytes that are not UTF-8 are shown as \u{FFFD}. Edits elsewhere keep them.");
        }
        Ok(page)
    }
}

/// Returns whether the line had that many bytes.
fn skip_within_line(reader: &mut impl BufRead, bytes: u64) -> io::Result<bool> {
    let mut rest = reader.take(bytes);
    while rest.limit() > 0 {
        let buffered = rest.fill_buf()?;
        if buffered.is_empty() || buffered.contains(&b'\n') {
            return Ok(false);
        }
        let count = buffered.len();
        rest.consume(count);
    }
    Ok(true)
}
