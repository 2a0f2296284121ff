//! `sed` and `awk`, whose scripts can write files and run commands.
//! Only simple ones are vouched for.

use super::options::{Argument, Syntax};
use crate::shell::Word;

pub(super) fn sed_only_prints(arguments: &[Word]) -> bool {
    const PLAIN: &str = "e n r s u z E expression quiet silent regexp-extended null-data";
    let (mut scripts, mut first_operand) = (Vec::new(), None);
    for argument in Syntax::new("e:", "expression").scan(arguments) {
        match argument {
            Argument::Operand(word) => first_operand = first_operand.or(Some(word)),
            Argument::Long("", _) => {}
            option if option.is_any(PLAIN) => scripts.extend(option.value().cloned()),
            _ => return false,
        }
    }
    if scripts.is_empty() {
        scripts.extend(first_operand.cloned());
    }
    scripts.iter().all(|script| script.literal().and_then(printing_commands).is_some())
}

/// Succeeds if the script holds nothing but addresses, printing commands and plain substitutions.
fn printing_commands(mut script: &str) -> Option<()> {
    while let Some(first) = script.chars().next() {
        script = &script[first.len_utf8()..];
        match first {
            '/' => script = past_regex(script, '/')?,
            's' => {
                let delimiter = script.chars().next().filter(|c| "/|#,:@!".contains(*c))?;
                script = past_replacement(past_regex(&script[1..], delimiter)?, delimiter)?;
                script = script.trim_start_matches(['g', 'i', 'I']);
            }
            '0'..='9' | ',' | '$' | '~' | '+' | '!' | ';' | ' ' | '\n' | '{' | '}' => {}
            'p' | 'P' | 'd' | 'q' | 'Q' | 'n' | 'N' | '=' => {}
            _ => return None,
        }
    }
    Some(())
}

/// Implementations differ on a delimiter inside `[…]`, so a regex that may end in one is refused.
fn past_regex(text: &str, delimiter: char) -> Option<&str> {
    let rest = past_replacement(text, delimiter)?;
    let regex = &text[..text.len() - rest.len()];
    let is_unclear = ["[]", "[^]", "\\]", "[.", "[="].iter().any(|odd| regex.contains(odd));
    let open = regex.chars().fold(0_usize, |open, character| match character {
        '[' => open + 1,
        ']' => open.saturating_sub(1),
        _ => open,
    });
    (open == 0 && !is_unclear).then_some(rest)
}

fn past_replacement(text: &str, delimiter: char) -> Option<&str> {
    let mut characters = text.chars();
    loop {
        match characters.next()? {
            '\\' => drop(characters.next()),
            character if character == delimiter => return Some(characters.as_str()),
            _ => {}
        }
    }
}

pub(super) fn awk_only_prints(arguments: &[Word]) -> bool {
    const REACHES_OUT: [&str; 6] = ["system", "getline", "|", ">", "@", "\\\n"];
    let (options, operands) = Syntax::new("F:v:", "").leading(arguments);
    let program = operands.first().and_then(Word::literal);
    options.iter().all(|option| option.is_any("F v"))
        && program.is_some_and(|program| !REACHES_OUT.iter().any(|way| program.contains(way)))
}
