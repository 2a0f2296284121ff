//! Finds command substitutions in text that the grammar leaves whole or reads unreliably:
//! here-documents, backticks, `${…}` and arithmetic.

use super::Doubt;

/// The source of each substitution in `text`, as a line of its own.
pub(super) fn substitutions(text: &str) -> Result<Vec<String>, Doubt> {
    let mut found = Vec::new();
    let mut rest = text;
    while let Some(start) = rest.find(['\\', '`', '$']) {
        rest = &rest[start..];
        let length = match rest.as_bytes() {
            [b'\\', b'\\' | b'`' | b'$', ..] => 2,
            // Bash joins the lines first, so what follows could open a substitution.
            [b'$', b'\\', b'\n', ..] => return Err(Doubt::Syntax),
            [b'$', b'(', ..] => {
                let length = past_closing_parenthesis(rest).ok_or(Doubt::Syntax)?;
                // Parentheses are only counted. Keeping them lets the parser catch a wrong count.
                found.push(format!(": {}", &rest[..length]));
                length
            }
            [b'`', ..] => {
                let (script, length) = between_backticks(rest).ok_or(Doubt::Syntax)?;
                found.push(script);
                length
            }
            _ => 1,
        };
        rest = &rest[length..];
    }
    Ok(found)
}

fn past_closing_parenthesis(text: &str) -> Option<usize> {
    let (mut depth, mut quote) = (0_usize, None);
    let mut bytes = text.bytes().enumerate();
    while let Some((index, byte)) = bytes.next() {
        match (byte, quote) {
            (_, Some(open)) if byte == open => quote = None,
            (b'\\', None | Some(b'"')) => drop(bytes.next()),
            (b'\'' | b'"', None) => quote = Some(byte),
            (b'(', None) => depth += 1,
            (b')', None) if depth == 1 => return Some(index + 1),
            (b')', None) => depth -= 1,
            _ => {}
        }
    }
    None
}

/// The script, less one level of escapes, and the length of its source with both backticks.
fn between_backticks(text: &str) -> Option<(String, usize)> {
    let mut script = String::new();
    let mut characters = text.char_indices().skip(1).peekable();
    while let Some((index, character)) = characters.next() {
        match character {
            '`' => return Some((script, index + 1)),
            '\\' => {
                let escaped = characters.next_if(|(_, next)| matches!(next, '`' | '\\' | '$'));
                script.push(escaped.map_or('\\', |(_, next)| next));
            }
            _ => script.push(character),
        }
    }
    None
}

/// Whether `text` has an expansion that may assign a variable or evaluate its value as code, as
/// `${x:=y}`, `${!x}`, `${x@P}`, `${a[x]}`, `${s:x}` and `$[x]` do.
pub(super) fn evaluates_variables(text: &str) -> bool {
    const PLAIN_OPERATORS: [&str; 11] = ["}", ":-", ":+", ":?", "-", "+", "#", "%", "/", "^", ","];
    let is_plain = |expansion: &str| {
        let operator = expansion
            .trim_start_matches('#')
            .trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        PLAIN_OPERATORS.iter().any(|plain| operator.starts_with(plain))
    };
    text.contains("$[") || !text.split("${").skip(1).all(is_plain)
}
