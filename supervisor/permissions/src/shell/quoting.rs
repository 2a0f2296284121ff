//! The insides of `"…"` and `$'…'`.

use tree_sitter::Node;

use super::Piece;
use super::syntax::{children, text};

/// A stretch of a double-quoted string.
pub(super) enum Segment<'s, 't> {
    Text(&'s str),
    Expansion(Node<'t>),
}

pub(super) fn segments<'s, 't>(
    string: Node<'t>,
    source: &'s str,
) -> impl Iterator<Item = Segment<'s, 't>> {
    let between = |start, end| Segment::Text(source.get(start..end).unwrap_or_default());
    let mut position = true_start(string, source) + 1;
    let mut segments = Vec::new();
    for child in children(string) {
        if child.is_named() && child.kind() != "string_content" {
            segments.push(between(position, true_start(child, source)));
            segments.push(Segment::Expansion(child));
            position = child.end_byte();
        }
    }
    segments.push(between(position, string.end_byte().saturating_sub(1)));
    segments.into_iter()
}

/// Where a quotation or an expansion starts. Its node may include blank space before it.
pub(super) fn true_start(node: Node<'_>, source: &str) -> usize {
    node.end_byte() - text(node, source).trim_start().len()
}

pub(super) fn unescape_quoted(text: &str) -> Vec<Piece> {
    let mut pieces = vec![];
    let mut known = String::new();
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match (character, characters.peek()) {
            ('\\', Some('\n')) => drop(characters.next()),
            ('\\', Some('$' | '`' | '"' | '\\')) => known.extend(characters.next()),
            // An expansion that the grammar missed.
            ('$', Some(&next)) if next.is_ascii_alphanumeric() || "_{([@*".contains(next) => {
                pieces.extend([Piece::Text(std::mem::take(&mut known)), Piece::Words]);
            }
            _ => known.push(character),
        }
    }
    pieces.push(Piece::Text(known));
    pieces
}

/// The text that `$'…'` stands for, unless it uses a rare escape.
pub(super) fn decode_ansi_c(text: &str) -> Option<String> {
    let mut decoded = String::new();
    let mut rest = text;
    while let Some((plain, escape)) = rest.split_once('\\') {
        let (character, length) = match escape.chars().next()? {
            'n' => ('\n', 1),
            't' => ('\t', 1),
            'r' => ('\r', 1),
            itself @ ('\\' | '\'' | '"') => (itself, 1),
            'x' => ascii_code(&escape[1..], 16, 2).map(|(code, digits)| (code, digits + 1))?,
            _ => ascii_code(escape, 8, 3)?,
        };
        decoded.push_str(plain);
        decoded.push(character);
        rest = &escape[length..];
    }
    Some(decoded + rest)
}

/// The character whose code starts `text`, and the number of digits that it took.
fn ascii_code(text: &str, radix: u32, max_digits: usize) -> Option<(char, usize)> {
    let digits = text.chars().take(max_digits).take_while(|c| c.is_digit(radix)).count();
    let code = u8::from_str_radix(&text[..digits], radix).ok()?;
    (1..0x80).contains(&code).then_some((char::from(code), digits))
}
