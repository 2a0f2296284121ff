//! Unified diffs, with git's extended headers.
//!
//! Patch libraries trust the line counts in `@@` headers, which models rarely get right. Here a
//! hunk runs up to the next header.

use bstr::{ByteSlice, ByteVec};

use super::{Action, Line, Operation, SyntaxError, take_body};
use crate::edit::{Anchor, FinalEnding, Hunk};

const NO_FILE: &str = "/dev/null";

pub(super) fn parse(mut rest: &[Line<'_>]) -> Result<Vec<Operation>, SyntaxError> {
    let mut operations = Vec::new();
    while let Some(line) = rest.first() {
        let mut operation = if line.text.starts_with("diff --git ") {
            git_header(&mut rest)?
        } else if let Some(operation) = file_header(&mut rest) {
            operation
        } else if line.text.starts_with("@@") {
            return Err(line.unexpected("a hunk needs `--- a/PATH` and `+++ b/PATH` above it"));
        } else {
            // A commit message, a code fence or the like.
            refuse_binary(line)?;
            rest = &rest[1..];
            continue;
        };
        while let [header, after @ ..] = rest
            && header.text.starts_with("@@")
        {
            rest = after;
            operation.hunks.push(hunk(header.text, take_body(&mut rest, ends_hunk))?);
        }
        operations.push(operation);
    }
    Ok(operations)
}

/// A rename, a change of mode or an empty file has no `---` and `+++` lines, only these.
fn git_header(rest: &mut &[Line<'_>]) -> Result<Operation, SyntaxError> {
    // Unless the file is renamed, the line holds the same name twice.
    let names = rest[0].text.trim_start_matches("diff --git ");
    let (old, new) = names.split_at_checked(names.len() / 2).unwrap_or_default();
    let mut operation = between(&unquote(old), &unquote(new.trim_start()));
    *rest = &rest[1..];

    let ends = |lines: &[Line<'_>]| ends_hunk(lines) || names_files(lines).is_some();
    for line in take_body(rest, ends) {
        refuse_binary(line)?;
        let field = |name: &str| line.text.strip_prefix(name);
        if let Some(mode) = field("new file mode ").or(field("new mode ")) {
            if !mode.starts_with("100") {
                return Err(line.unexpected("only regular files can be patched; use run_shell"));
            }
            operation.executable = Some(mode.ends_with("755"));
        }
        if field("new file mode ").is_some() {
            operation.action = Action::Add;
        } else if field("deleted file mode ").is_some() {
            operation.action = Action::Delete;
        } else if let Some(path) = field("rename from ") {
            operation.path = unquote(path);
        } else if let Some(path) = field("rename to ") {
            operation.action = Action::MoveTo(unquote(path));
        } else if field("copy from ").is_some() {
            return Err(line.unexpected("copy the file with run_shell, then patch the copy"));
        }
    }
    Ok(match file_header(rest) {
        Some(named) if !matches!(operation.action, Action::MoveTo(_)) => {
            Operation { executable: operation.executable, ..named }
        }
        _ => operation,
    })
}

/// Takes a `---` and a `+++` line, if they come next.
fn file_header(rest: &mut &[Line<'_>]) -> Option<Operation> {
    let (old, new) = names_files(rest)?;
    *rest = &rest[2..];
    // A tab sets off the time stamp.
    let name = |text: &str| unquote(text.split('\t').next().unwrap_or(text).trim());
    Some(between(&name(old), &name(new)))
}

fn names_files<'a>(lines: &[Line<'a>]) -> Option<(&'a str, &'a str)> {
    let [old, new, ..] = lines else { return None };
    old.text.strip_prefix("--- ").zip(new.text.strip_prefix("+++ "))
}

fn between(old: &str, new: &str) -> Operation {
    match (old, new) {
        (NO_FILE, new) => Operation::new(Action::Add, new.strip_prefix("b/").unwrap_or(new)),
        (old, NO_FILE) => Operation::new(Action::Delete, old.strip_prefix("a/").unwrap_or(old)),
        // Without `a/` on the other side, `b/` is a real folder.
        (old, new) => {
            let unprefixed = old.strip_prefix("a/").and(new.strip_prefix("b/"));
            Operation::new(Action::Update, unprefixed.unwrap_or(new))
        }
    }
}

fn ends_hunk(lines: &[Line<'_>]) -> bool {
    let text_at = |index: usize| lines.get(index).map_or("", |line| line.text);
    let starts = ["@@", "diff ", "Index: ", "Only in ", "Binary files ", "```"];
    let is_signature = text_at(0) == "-- " && text_at(1).starts_with(|c: char| c.is_ascii_digit());
    starts.iter().any(|start| text_at(0).starts_with(start))
        || names_files(lines).is_some() && text_at(2).starts_with("@@")
        || is_signature
}

fn hunk(header: &str, body: &[Line<'_>]) -> Result<Hunk, SyntaxError> {
    let mut hunk = Hunk::default();
    let mut previous = "";
    for line in body {
        // `\ No newline at end of file`, in any language, is about the line before it.
        if !line.text.starts_with('\\') {
            line.add_to(&mut hunk)?;
        } else if !previous.starts_with('-') {
            hunk.final_ending = FinalEnding::Absent;
        } else if hunk.final_ending == FinalEnding::AsBefore {
            hunk.final_ending = FinalEnding::Present;
        }
        previous = line.text;
    }
    let number = header.strip_prefix("@@ -").and_then(|range| range.split([',', ' ']).next());
    hunk.anchor = match number.and_then(|number| number.parse::<usize>().ok()) {
        _ if hunk.final_ending != FinalEnding::AsBefore => Anchor::End,
        // An empty range is numbered by the line before it.
        Some(number) if hunk.old.is_empty() => Anchor::Line(number),
        Some(number) => Anchor::Line(number.saturating_sub(1)),
        None => Anchor::None,
    };
    Ok(hunk)
}

fn refuse_binary(line: &Line<'_>) -> Result<(), SyntaxError> {
    if line.text.starts_with("Binary files ") || line.text == "GIT binary patch" {
        return Err(line.unexpected("binary files cannot be patched; use `git apply` in run_shell"));
    }
    Ok(())
}

/// Git writes a name with unusual bytes as a C string, such as `"caf\303\251"`.
fn unquote(name: &str) -> String {
    let Some(quoted) = name.strip_prefix('"').and_then(|name| name.strip_suffix('"')) else {
        return name.to_owned();
    };
    let (mut rest, mut bytes) = (quoted, Vec::new());
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.push_str(plain);
        let octal = escape.get(..3).and_then(|digits| u8::from_str_radix(digits, 8).ok());
        let (byte, width) = match (octal, escape.bytes().next()) {
            (Some(byte), _) => (byte, 3),
            (_, Some(b't')) => (b'\t', 1),
            (_, Some(b'n')) => (b'\n', 1),
            (_, Some(byte @ (b'"' | b'\\'))) => (byte, 1),
            _ => (b'\\', 0),
        };
        bytes.push(byte);
        rest = &escape[width..];
    }
    bytes.push_str(rest);
    bytes.to_str_lossy().into_owned()
}
