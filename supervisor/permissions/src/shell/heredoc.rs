//! Here-documents, checked against bash's own rule for where one ends.
//!
//! The grammar stops at any line that starts with the delimiter, indented or not. Where the two
//! disagree, text would pass for commands, and a quote in that text could hide real ones.

use tree_sitter::Node;

use super::Doubt;
use super::syntax::{children, text};

pub(super) enum Body {
    /// The delimiter is quoted, so nothing in the text is expanded.
    Verbatim(String),
    Expanded(String),
}

pub(super) fn body(redirect: Node<'_>, source: &str) -> Result<Body, Doubt> {
    read(redirect, source).ok_or(Doubt::Syntax)
}

fn read(redirect: Node<'_>, source: &str) -> Option<Body> {
    let parts = children(redirect);
    let part = |kind: &str| parts.iter().copied().find(|part| part.kind() == kind);
    let indent: &[char] = if part("<<-").is_some() { &['\t'] } else { &[] };
    let start = part("heredoc_start")?;
    let written = text(start, source);
    let delimiter = delimiter(written)?;
    let is_whole = source.get(start.end_byte()..)?.starts_with(|c| " \t\n;&|<>".contains(c));

    // The grammar leaves blank space at the start out of the body.
    let header = source.get(..part("heredoc_body")?.start_byte())?.trim_end().len();
    let first_line = header + source[header..].find('\n')? + 1;
    let end = part("heredoc_end")?.end_byte();
    let ends_its_line = matches!(source.as_bytes().get(end), None | Some(b'\n'));

    let is_quoted = delimiter != written;
    let raw = source.get(first_line..end)?;
    let joined = if is_quoted { raw.to_owned() } else { join_continued_lines(raw) };
    let mut lines: Vec<_> =
        joined.split('\n').map(|line| line.trim_start_matches(indent)).collect();
    let agrees =
        is_whole && ends_its_line && lines.pop()? == delimiter && !lines.contains(&delimiter);
    agrees.then(|| if is_quoted { Body::Verbatim } else { Body::Expanded }(lines.join("\n")))
}

/// The delimiter without its quotes, if it is written in one of the usual ways.
fn delimiter(written: &str) -> Option<&str> {
    let quoted_by = |quote| written.strip_prefix(quote)?.strip_suffix(quote);
    let (bare, forbidden) = match quoted_by('\'').or_else(|| quoted_by('"')) {
        Some(bare) => (bare, "'\"\\"),
        None => (written.strip_prefix('\\').unwrap_or(written), "'\"\\$`;&|<>() "),
    };
    (!bare.is_empty() && !bare.contains(|c| forbidden.contains(c))).then_some(bare)
}

fn join_continued_lines(text: &str) -> String {
    let joined = text.split_inclusive('\n').map(|line| {
        let content = line.strip_suffix('\n').unwrap_or_default();
        let backslashes = content.len() - content.trim_end_matches('\\').len();
        if backslashes % 2 == 1 { &content[..content.len() - 1] } else { line }
    });
    joined.collect()
}
