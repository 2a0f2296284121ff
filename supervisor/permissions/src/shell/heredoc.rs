//! Finds here-documents by bash's own rules.
//!
//! The grammar ends one at any line that starts with the delimiter, trips over a backslash at its
//! start, and knows few of the things that may follow `<<EOF`. So it is never shown one: it sees a
//! plain `<` redirect and blank lines, and its tree then tells whether the `<<` was an operator.

use std::ops::Range;

use tree_sitter::Node;

use super::syntax::descendants;
use crate::programs::listed;

/// Each `<<` that opens nothing costs a pass over the line, so only so many are looked into.
const MAX_FALSE_STARTS: usize = 64;

#[derive(Debug)]
pub(super) struct Heredoc {
    /// `<<` and the delimiter.
    pub(super) opening: Range<usize>,
    /// The line break that ends the command's line.
    line_end: usize,
    /// The lines of the document, with the closing one.
    pub(super) lines: Range<usize>,
    pub(super) body: Body,
}

#[derive(Clone, Debug)]
pub(super) enum Body {
    /// The delimiter is quoted, so nothing in the text is expanded.
    Verbatim(String),
    Expanded(String),
}

/// What looks like a here-document, in order, leaving out those that start at a `dismissed` offset.
pub(super) fn candidates(source: &str, dismissed: &[usize]) -> Vec<Heredoc> {
    let mut found: Vec<Heredoc> = Vec::new();
    let (mut position, mut false_starts) = (0, 0);
    while let Some(start) = source[position..].find("<<").map(|offset| position + offset)
        && false_starts < MAX_FALSE_STARTS
    {
        position = start + "<<".len();
        match found.last() {
            Some(last) if (last.line_end..last.lines.end).contains(&start) => {
                position = last.lines.end;
            }
            _ if source[position..].starts_with('<') => position += 1,
            last => {
                let on_the_same_line = last.filter(|last| start < last.line_end);
                match read(source, start, on_the_same_line).filter(|_| !dismissed.contains(&start))
                {
                    Some(heredoc) => {
                        position = heredoc.opening.end;
                        found.push(heredoc);
                    }
                    None => false_starts += 1,
                }
            }
        }
    }
    found
}

fn read(source: &str, start: usize, previous: Option<&Heredoc>) -> Option<Heredoc> {
    let rest = &source[start + "<<".len()..];
    let (indent, rest) = rest.strip_prefix('-').map_or((&[][..], rest), |rest| (&['\t'][..], rest));
    let (delimiter, is_quoted, rest) = delimiter(rest.trim_start_matches([' ', '\t']))?;
    let opening = start..source.len() - rest.len();
    let (line_end, first_line) = match previous {
        Some(previous) => (previous.line_end, previous.lines.end),
        None => {
            let end = opening.end + continued_line(rest).1;
            (end - 1, end)
        }
    };

    let (mut text, mut position) = (String::new(), first_line);
    loop {
        let rest = source.get(position..).filter(|rest| !rest.is_empty())?;
        let (line, length) = if is_quoted { plain_line(rest) } else { continued_line(rest) };
        position += length;
        match line.trim_start_matches(indent) {
            line if line == delimiter => break,
            // Inside `$(…)`, such a line ends the document too, in some versions of bash.
            line if line.starts_with(delimiter) && line.contains(')') => return None,
            line => text.extend([line, "\n"]),
        }
    }
    let body = if is_quoted { Body::Verbatim(text) } else { Body::Expanded(text) };
    (opening.end <= line_end).then_some(Heredoc {
        opening,
        line_end,
        lines: first_line..position,
        body,
    })
}

/// The delimiter that starts `text`, whether it is quoted, and what follows it.
fn delimiter(text: &str) -> Option<(&str, bool, &str)> {
    let is_plain = |c: char| c.is_alphanumeric() || "_-.+!@%".contains(c);
    let opening = text.chars().next().filter(|c| "'\"\\".contains(*c));
    let inside = &text[opening.map_or(0, char::len_utf8)..];
    let (delimiter, rest) = match opening {
        None | Some('\\') => inside.split_at(inside.find(|c| !is_plain(c))?),
        Some(quote) => inside.split_once(quote).filter(|(name, _)| !name.contains(['\\', '\n']))?,
    };
    let is_whole = !delimiter.is_empty() && rest.starts_with(|c| " \t\n;&|<>)".contains(c));
    is_whole.then_some((delimiter, opening.is_some(), rest))
}

/// The first line of `text`, and its length with the line break.
fn plain_line(text: &str) -> (String, usize) {
    let line = text.split_inclusive('\n').next().unwrap_or_default();
    (line.trim_end_matches('\n').to_owned(), line.len())
}

/// Like [`plain_line`], but a backslash at the end continues the line.
fn continued_line(text: &str) -> (String, usize) {
    let (mut joined, mut length) = (String::new(), 0);
    for line in text.split_inclusive('\n') {
        length += line.len();
        let content = line.trim_end_matches('\n');
        let continues = (content.len() - content.trim_end_matches('\\').len()) % 2 == 1;
        joined.push_str(&content[..content.len() - usize::from(continues)]);
        if !continues {
            break;
        }
    }
    (joined, length)
}

/// The offset of the first candidate that the tree does not have as a redirect, as when it stands
/// in quotes or is a shift.
pub(super) fn first_impostor(heredocs: &[Heredoc], root: Node<'_>) -> Option<usize> {
    heredocs.first()?;
    let mut operators: Vec<usize> = descendants(root)
        .filter(|node| node.kind() == "file_redirect")
        .filter_map(|redirect| {
            redirect.children(&mut redirect.walk()).find(|part| part.kind() == "<")
        })
        .map(|operator| operator.end_byte().saturating_sub(1))
        .collect();
    operators.sort_unstable();
    let mut starts = heredocs.iter().map(|heredoc| heredoc.opening.start);
    starts.find(|start| operators.binary_search(start).is_err())
}

/// Whether each document starts where it was taken to: at the next line break, which bash
/// passes over if it lies in a quotation or substitution that the `<<` does not.
pub(super) fn start_as_taken(heredocs: &[Heredoc], root: Node<'_>) -> bool {
    const ENCLOSURES: &str = "string raw_string ansi_c_string expansion arithmetic_expansion \
        command_substitution process_substitution array test_command";
    let on_the_line_at = |offset| {
        let index = heredocs.partition_point(|heredoc| heredoc.opening.start < offset);
        heredocs[..index].last().filter(|heredoc| offset <= heredoc.line_end)
    };
    let misleads = |node: Node<'_>| {
        let Range { start, end } = node.byte_range();
        match node.kind() {
            // A backslash at the end of a comment continues nothing.
            "comment" => on_the_line_at(start).is_some_and(|heredoc| end != heredoc.line_end),
            kind if listed(kind, ENCLOSURES) => {
                on_the_line_at(start).is_some_and(|heredoc| end > heredoc.line_end)
                    || on_the_line_at(end).is_some_and(|heredoc| start < heredoc.opening.start)
            }
            _ => false,
        }
    };
    heredocs.is_empty() || !descendants(root).any(misleads)
}
