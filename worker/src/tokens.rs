//! Estimating tokens without a tokenizer. The provider's own count corrects it at every step.

use stell_proto::v1::Part;
use stell_proto::v1::part::Kind;

/// About what a screenshot costs.
const IMAGE: u64 = 1500;
/// The markers around a part.
const FRAME: u64 = 5;
/// Weights are in twelfths of a token.
const WHOLE: u64 = 12;

/// Counting bytes would be too low by half for CJK text, digits and the punctuation of code.
fn weight(character: char) -> u64 {
    match character {
        ' ' => 1,
        'a'..='z' | 'A'..='Z' => 3,
        '\0'..='\u{7f}' => 7,
        '\u{80}'..='\u{7ff}' => 6,
        '\u{800}'..='\u{ffff}' => WHOLE,
        _ => 2 * WHOLE,
    }
}

pub(crate) fn in_text(text: &str) -> u64 {
    text.chars().map(weight).sum::<u64>().div_ceil(WHOLE)
}

pub(crate) fn in_parts(parts: &[Part]) -> u64 {
    let in_part = |kind: &Kind| match kind {
        Kind::Text(text) | Kind::Reasoning(text) => in_text(text),
        Kind::Call(call) => in_text(&call.id) + in_text(&call.tool) + in_text(&call.arguments),
        Kind::Result(result) => in_text(&result.output) + IMAGE * result.images.len() as u64,
        Kind::Image(_) => IMAGE,
    };
    parts.iter().filter_map(|part| part.kind.as_ref()).map(|kind| FRAME + in_part(kind)).sum()
}

/// The text, or as much of its two ends as fits.
pub(crate) fn fit(text: &str, tokens: u64) -> String {
    if in_text(text) <= tokens {
        return text.to_owned();
    }
    let half = |characters: &mut dyn Iterator<Item = char>| {
        let mut left = tokens * WHOLE / 2;
        let fits = |character: &char| {
            left.checked_sub(weight(*character)).map(|rest| left = rest).is_some()
        };
        characters.take_while(fits).map(char::len_utf8).sum::<usize>()
    };
    let (head, tail) = (half(&mut text.chars()), half(&mut text.chars().rev()));
    format!("{}\n[…]\n{}", &text[..head], &text[text.len() - tail..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dense_text_counts_for_more_than_prose_of_the_same_length() {
        let prose = in_text("the quick brown fox jumps over the dog");
        assert!((7..=10).contains(&prose), "{prose}");
        assert!(in_text("x[i]=f(a,b)+g(&c[0..9])?;y.z(1_000)!=2") > 2 * prose);
        assert_eq!(in_text("敏捷的棕色狐狸"), 7);
    }

    #[test]
    fn a_long_text_keeps_both_ends_whole() {
        assert_eq!(fit("短い", 2), "短い");
        assert_eq!(fit("一二三四五六七八九🐑", 4), "一二\n[…]\n🐑");
    }
}
