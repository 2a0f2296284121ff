//! Patches in the two forms that models write, read into one list of operations on files.

mod changeset;
mod envelope;
mod unified;

use std::collections::HashSet;

use serde::Deserialize;

pub(crate) use changeset::Changeset;

use crate::edit::Hunk;

#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Patch(pub(crate) Vec<Operation>);

#[derive(Debug)]
pub(crate) struct Operation {
    pub(crate) path: String,
    pub(crate) action: Action,
    pub(crate) hunks: Vec<Hunk>,
    /// Whether the file is to be executable, if the patch says.
    pub(crate) executable: Option<bool>,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Add,
    Update,
    Delete,
    MoveTo(String),
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum SyntaxError {
    #[error("line {number} ({line:?}): {expected}")]
    Line { number: usize, line: String, expected: &'static str },
    #[error("it ends without `*** End Patch`, so it may have been cut off")]
    Unfinished,
    #[error("it has no change for {0}")]
    NoChangeFor(String),
    #[error("it names no file; start with `*** Begin Patch`, or with `---` and `+++` lines")]
    Empty,
}

impl TryFrom<String> for Patch {
    type Error = SyntaxError;

    fn try_from(text: String) -> Result<Self, SyntaxError> {
        let lines: Vec<_> =
            text.lines().zip(1..).map(|(text, number)| Line { text, number }).collect();
        let operations = match lines.iter().position(envelope::begins) {
            Some(begin) => envelope::parse(&lines[begin + 1..])?,
            None => unified::parse(&lines)?,
        };
        if let Some(idle) = operations.iter().find(|operation| operation.is_idle()) {
            return Err(SyntaxError::NoChangeFor(idle.path.clone()));
        }
        if operations.is_empty() { Err(SyntaxError::Empty) } else { Ok(Self(operations)) }
    }
}

impl Patch {
    /// Every path that the patch names, once.
    pub(crate) fn paths(&self) -> Vec<String> {
        let mut seen = HashSet::new();
        let named = self.0.iter().flat_map(|operation| match &operation.action {
            Action::MoveTo(destination) => vec![&operation.path, destination],
            _ => vec![&operation.path],
        });
        named.filter(|path| seen.insert(*path)).cloned().collect()
    }
}

impl Operation {
    fn new(action: Action, path: &str) -> Self {
        Self { path: path.to_owned(), action, hunks: Vec::new(), executable: None }
    }

    fn is_idle(&self) -> bool {
        self.action == Action::Update && self.hunks.is_empty() && self.executable.is_none()
    }
}

#[derive(Debug, Clone, Copy)]
struct Line<'a> {
    text: &'a str,
    number: usize,
}

impl Line<'_> {
    fn unexpected(&self, expected: &'static str) -> SyntaxError {
        SyntaxError::Line { number: self.number, line: crate::text::headline(self.text), expected }
    }

    /// Adds a line of context, a removal or an addition to `hunk`.
    fn add_to(&self, hunk: &mut Hunk) -> Result<(), SyntaxError> {
        let (sides, text) = match self.text.split_at_checked(1) {
            Some((" ", text)) => (vec![&mut hunk.old, &mut hunk.new], text),
            Some(("-", text)) => (vec![&mut hunk.old], text),
            Some(("+", text)) => (vec![&mut hunk.new], text),
            // Editors and models both drop the space of a blank line of context.
            _ if self.text.is_empty() => (vec![&mut hunk.old, &mut hunk.new], ""),
            _ => return Err(self.unexpected("each line of a hunk starts with a space, - or +")),
        };
        for side in sides {
            side.extend([text, "\n"]);
        }
        Ok(())
    }
}

/// Takes the lines up to the first at which `ends` holds, less the empty ones that only separate.
fn take_body<'a, 'b>(
    rest: &mut &'b [Line<'a>],
    ends: impl Fn(&[Line<'a>]) -> bool,
) -> &'b [Line<'a>] {
    let end = (0..rest.len()).find(|&index| ends(&rest[index..])).unwrap_or(rest.len());
    let (body, after) = rest.split_at(end);
    *rest = after;
    &body[..body.iter().rposition(|line| !line.text.is_empty()).map_or(0, |last| last + 1)]
}
