//! The `*** Begin Patch` form, whose hunks are placed by their context and not by line numbers.

use super::{Action, Line, Operation, SyntaxError, take_body};
use crate::edit::{Anchor, Hunk};

const END_OF_FILE: &str = "*** End of File";

pub(super) fn begins(line: &Line<'_>) -> bool {
    line.text.trim_end() == "*** Begin Patch"
}

/// Reads the lines that follow the opening one.
pub(super) fn parse(mut rest: &[Line<'_>]) -> Result<Vec<Operation>, SyntaxError> {
    let mut operations = Vec::new();
    while let Some(line) = rest.split_off_first() {
        let operation = match line.text.trim_end().split_once(": ") {
            Some(("*** Add File", path)) => add(path.trim(), &mut rest)?,
            Some(("*** Update File", path)) => update(path.trim(), &mut rest)?,
            Some(("*** Delete File", path)) => Operation::new(Action::Delete, path.trim()),
            _ if line.text.trim().is_empty() || begins(line) => continue,
            _ if line.text.trim_end() == "*** End Patch" => {
                if !rest.iter().any(begins) {
                    return Ok(operations);
                }
                continue;
            }
            _ => {
                return Err(line.unexpected(
                    "expected `*** Add File: `, `*** Update File: ` or `*** Delete File: ` with a \
                     path, or `*** End Patch`",
                ));
            }
        };
        operations.push(operation);
    }
    Err(SyntaxError::Unfinished)
}

fn add(path: &str, rest: &mut &[Line<'_>]) -> Result<Operation, SyntaxError> {
    let mut hunk = Hunk::default();
    for line in take_body(rest, |lines| lines[0].text.starts_with("*** ")) {
        let text = line.text.strip_prefix('+').or(line.text.is_empty().then_some(""));
        let text = text.ok_or_else(|| line.unexpected("each line of a new file starts with +"))?;
        hunk.new.extend([text, "\n"]);
    }
    Ok(Operation { hunks: vec![hunk], ..Operation::new(Action::Add, path) })
}

fn update(path: &str, rest: &mut &[Line<'_>]) -> Result<Operation, SyntaxError> {
    let mut operation = Operation::new(Action::Update, path);
    if let Some(destination) = take_marked(rest, "*** Move to:") {
        operation.action = Action::MoveTo(destination.to_owned());
    }
    while rest.first().is_some_and(|line| !line.text.starts_with("*** ")) {
        let headings: Vec<_> = std::iter::from_fn(|| take_marked(rest, "@@"))
            .filter(|heading| !heading.is_empty())
            .map(str::to_owned)
            .collect();
        let mut hunk = Hunk::default();
        let ends =
            |lines: &[Line<'_>]| ["@@", "*** "].iter().any(|it| lines[0].text.starts_with(it));
        let body = take_body(rest, ends);
        body.iter().try_for_each(|line| line.add_to(&mut hunk))?;
        if take_marked(rest, END_OF_FILE).is_some() {
            hunk.anchor = Anchor::End;
        } else if !headings.is_empty() {
            hunk.anchor = Anchor::Headings(headings);
        }
        if !body.is_empty() {
            operation.hunks.push(hunk);
        }
    }
    Ok(operation)
}

/// Takes the next line if it starts with `marker`, and returns the rest of it.
fn take_marked<'a>(rest: &mut &[Line<'a>], marker: &str) -> Option<&'a str> {
    let text = rest.first()?.text.strip_prefix(marker)?;
    *rest = &rest[1..];
    Some(text.trim())
}
