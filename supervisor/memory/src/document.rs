//! The text of a memory's file: optional front matter, and the memory.
//!
//! Front matter is read line by line and not as YAML, because people write what YAML forbids
//! (`description: Use for: deploys`), and because an edit must leave their lines as they are.

use crate::Kind;

const VERSION: &str = "1";
const MAX_SUMMARY_CHARS: usize = 120;

#[derive(Debug)]
pub(crate) struct Document<'a> {
    /// With its two rules.
    head: &'a str,
    body: &'a str,
    pub(crate) kind: Option<Kind>,
    pub(crate) description: String,
}

impl<'a> Document<'a> {
    /// The error is why the file is no memory.
    pub(crate) fn parse(content: &'a str) -> Result<Self, String> {
        let (head, body) = split(content.trim_start()).ok_or("its front matter has no end")?;
        if let Some(version) = field(head, "version").filter(|version| version != VERSION) {
            return Err(format!("this stell reads `version: {VERSION}`, not {version}"));
        }
        let kind = field(head, "type").and_then(|name| Kind::named(name.split(' ').next()?));
        let description = field(head, "description").unwrap_or_default();
        let document = Self { head, body: body.trim(), kind, description };
        if document.text().is_empty() { Err("it has no text".into()) } else { Ok(document) }
    }

    pub(crate) fn compose(kind: Kind, text: &str) -> String {
        format!("---\nversion: {VERSION}\ntype: {}\n---\n{text}\n", kind.name())
    }

    /// The same file with another text.
    pub(crate) fn reworded(&self, text: &str, plain_kind: Kind) -> String {
        match self.head.trim_end() {
            "" => Self::compose(plain_kind, text),
            head => format!("{head}\n{text}\n"),
        }
    }

    pub(crate) fn text(&self) -> &str {
        if self.body.is_empty() { &self.description } else { self.body }
    }

    /// One short line.
    pub(crate) fn summary(&self) -> String {
        let text = if self.description.is_empty() { self.body } else { &self.description };
        let mut letters = text.split_whitespace().flat_map(|word| " ".chars().chain(word.chars()));
        let start: String = letters.by_ref().skip(1).take(MAX_SUMMARY_CHARS).collect();
        start + letters.next().map_or("", |_| "…")
    }
}

fn split(content: &str) -> Option<(&str, &str)> {
    let mut lines = content.split_inclusive('\n');
    let Some(first) = lines.next().filter(|line| line.trim_end() == "---") else {
        return Some(("", content));
    };
    let mut end = first.len();
    lines.find_map(|line| {
        end += line.len();
        matches!(line.trim_end(), "---" | "...").then(|| content.split_at(end))
    })
}

/// A value on one line, however many it was written on.
fn field(head: &str, key: &str) -> Option<String> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut lines = head.lines();
    let (depth, first) = lines.find_map(|line| {
        let (name, value) = line.split_once(':')?;
        name.trim().eq_ignore_ascii_case(key).then(|| (indent(line), value.trim()))
    })?;
    let first = if matches!(first, ">" | ">-" | ">+" | "|" | "|-" | "|+") { "" } else { first };
    let rest = lines.take_while(|line| line.trim().is_empty() || indent(line) > depth);
    let words: Vec<_> = [first].into_iter().chain(rest).flat_map(str::split_whitespace).collect();
    let value = words.join(" ");
    let unquoted =
        ['"', '\''].iter().find_map(|&mark| value.strip_prefix(mark)?.strip_suffix(mark));
    Some(unquoted.unwrap_or(&value).to_owned())
}

/// Text with the line breaks of any system, as it is kept.
pub(crate) fn with_plain_breaks(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// One memory's change as a unified diff. `None` is a memory that is not there.
pub(crate) fn diff(name: &str, before: Option<&str>, after: Option<&str>) -> String {
    let whole = |text: Option<&str>| text.map_or(String::new(), |text| format!("{text}\n"));
    let label = |text: Option<&str>| text.map_or("/dev/null", |_| name);
    let (old, new) = (whole(before), whole(after));
    let lines = similar::TextDiff::from_lines(&old, &new);
    lines.unified_diff().header(label(before), label(after)).to_string()
}
