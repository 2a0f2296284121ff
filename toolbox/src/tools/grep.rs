//! `grep`: finds lines by their content.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::ops::ControlFlow;
use std::path::Path;

use bstr::ByteSlice;
use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, Sink, SinkContext, SinkMatch};
use schemars::JsonSchema;
use serde::Deserialize;

use super::given;
use crate::disk::nofollow;
use crate::error::Failure;
use crate::files::Files;
use crate::text::{self, Page};
use crate::tool::Tool;
use crate::walk::{PathPattern, Skipped, walk};
use crate::workbench::Call;
use crate::{Inspection, Output, Risk, Work};

const MAX_LINES: usize = 500;
const MAX_CONTEXT: usize = 50;
/// How much of a long line is shown, around the match.
const EXCERPT_BYTES: usize = 400;
/// The searcher holds whole lines, so this is also the longest line that can be searched.
const BUFFER_BYTES: usize = 16 << 20;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Grep {
    /// A Rust regex, matched within lines. Start it with (?i) to ignore case.
    #[schemars(with = "String")]
    pattern: LinePattern,
    /// A file or folder; by default the working directory.
    path: Option<String>,
    /// Search only the files that match this, such as *.rs.
    #[schemars(with = "Option<String>")]
    glob: Option<PathPattern>,
    /// Lines to show around each match.
    context: Option<usize>,
    /// List the matching files, not their lines.
    #[serde(default)]
    files_only: bool,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct LinePattern {
    source: String,
    matcher: RegexMatcher,
}

impl TryFrom<String> for LinePattern {
    type Error = String;

    fn try_from(source: String) -> Result<Self, String> {
        let mut builder = RegexMatcherBuilder::new();
        builder.multi_line(true).crlf(true).line_terminator(Some(b'\n'));
        match builder.build(&source) {
            Ok(matcher) => Ok(Self { source, matcher }),
            Err(error) => Err(format!(
                "{error}\nA match lies within one line; a backslash makes punctuation literal."
            )),
        }
    }
}

impl Tool for Grep {
    const NAME: &str = "grep";
    const DESCRIPTION: &str = "Search the content of files; returns path:line:text. Skips binary \
        files and what .gitignore excludes.";
    const WORK: Work = Work::Reads;

    fn inspect(&self) -> Inspection {
        let summary = format!("{} in {}", self.pattern.source, self.path());
        Inspection::new(&summary, Risk::Read(vec![self.path().to_owned()]))
    }

    async fn run(self, call: Call<'_>) -> Result<Output, Failure> {
        call.with_files(move |files| self.search(files)).await
    }
}

impl Grep {
    fn path(&self) -> &str {
        given(self.path.as_deref()).unwrap_or(".")
    }

    fn search(&self, files: &Files) -> Result<Output, Failure> {
        let root = files.target(self.path())?;
        let mut search = Search::new(self, files);
        match nofollow::read(root) {
            Err(error) if error.kind() == ErrorKind::IsADirectory => search.folder(root),
            file => _ = search.file(root, file.map_err(Failure::io("search", root))?),
        }
        Ok(search.skipped.conclude(files, search.page)?.into())
    }
}

struct Search<'a> {
    grep: &'a Grep,
    files: &'a Files,
    searcher: Searcher,
    page: Page,
    skipped: Skipped,
}

impl<'a> Search<'a> {
    fn new(grep: &'a Grep, files: &'a Files) -> Self {
        let context = if grep.files_only { 0 } else { grep.context.unwrap_or(0).min(MAX_CONTEXT) };
        let searcher = SearcherBuilder::new()
            .before_context(context)
            .after_context(context)
            .binary_detection(BinaryDetection::quit(0))
            .heap_limit(Some(BUFFER_BYTES))
            .build();
        Self { grep, files, searcher, page: Page::new(MAX_LINES), skipped: Skipped::default() }
    }

    fn folder(&mut self, root: &Path) {
        for entry in walk(self.files, root, self.grep.glob.as_ref()) {
            match entry {
                Ok(entry) if entry.file_type().is_some_and(|kind| !kind.is_file()) => {}
                Ok(entry) if self.files.bench.walls.bars_search(entry.path()) => {}
                Ok(entry) => match nofollow::read(entry.path()) {
                    Ok(file) => {
                        if self.file(entry.path(), file).is_break() {
                            break;
                        }
                    }
                    Err(error) => self.skip(entry.path(), &error),
                },
                Err(error) => self.skipped.add(error),
            }
        }
    }

    /// Breaks when the page is full.
    fn file(&mut self, path: &Path, file: File) -> ControlFlow<()> {
        let name = self.files.display(path).to_string();
        let mut hits = Hits { grep: self.grep, name, page: &mut self.page, overflowed: false };
        let reader = self.files.while_wanted(&file);
        let searched = self.searcher.search_reader(&self.grep.pattern.matcher, reader, &mut hits);
        if hits.overflowed {
            self.page.note("There are more matches. Narrow `pattern`, `path` or `glob`.");
            return ControlFlow::Break(());
        }
        if let Err(error) = searched {
            self.skip(path, &error);
        }
        ControlFlow::Continue(())
    }

    fn skip(&mut self, path: &Path, error: &io::Error) {
        self.skipped.add(format_args!("{}: {error}", self.files.display(path)));
    }
}

/// Puts one file's matches on the page.
struct Hits<'a> {
    grep: &'a Grep,
    name: String,
    page: &'a mut Page,
    overflowed: bool,
}

impl Hits<'_> {
    /// Returns whether the search should go on.
    fn show(&mut self, number: Option<u64>, separator: char, line: &[u8]) -> bool {
        let (name, number) = (&self.name, number.unwrap_or_default());
        let line = self.excerpt(line.trim_end_with(|c| matches!(c, '\r' | '\n')));
        let shown = format!("{name}{separator}{number}{separator}{line}");
        self.overflowed = self.page.push(&shown).is_err();
        !self.overflowed
    }

    fn excerpt(&self, line: &[u8]) -> String {
        if line.len() <= EXCERPT_BYTES {
            return line.to_str_lossy().into_owned();
        }
        let found = self.grep.pattern.matcher.find(line).ok().flatten();
        let (before, after) = line.split_at(found.map_or(0, |found| found.start()));
        let (before, after) = (before.to_str_lossy(), after.to_str_lossy());
        let before = text::tail(&before, EXCERPT_BYTES / 4);
        let after = text::head(&after, EXCERPT_BYTES - before.len());
        format!("{before}{after} [part of a line of {} bytes]", line.len())
    }
}

impl Sink for Hits<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch<'_>) -> io::Result<bool> {
        if self.grep.files_only {
            self.overflowed = self.page.push(&self.name).is_err();
            return Ok(false);
        }
        Ok(self.show(found.line_number(), ':', found.bytes()))
    }

    fn context(&mut self, _: &Searcher, line: &SinkContext<'_>) -> io::Result<bool> {
        Ok(self.show(line.line_number(), '-', line.bytes()))
    }
}
