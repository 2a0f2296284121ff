//! `find`, whose expression may write files and run any number of commands.

use super::wrappers::{Start, Wrapping, command};
use crate::shell::{Piece, Word};

const RUNS: &str = "-exec -execdir -ok -okdir";
const WRITES: &str = "-delete -fls -fprint -fprint0 -fprintf";

pub(super) fn unwrap(arguments: &[Word]) -> Wrapping {
    // Any word counts, even among a command's own: an `-exec` may itself be a `-name` to look for.
    let may_write = |word: &Word| {
        let may_be_an_action = word.may_be_anything() || word.prefix().starts_with('-');
        word.is_any(WRITES) || (word.literal().is_none() && may_be_an_action)
    };
    let mut is_transparent = !arguments.iter().any(may_write);
    let (mut inner, mut start) = (Vec::new(), Start::Child);

    let mut rest = arguments;
    while let Some(position) = rest.iter().position(|word| word.is_any(RUNS)) {
        if rest[position].prefix().ends_with("dir") {
            start = Start::Elsewhere;
        }
        let words;
        (words, rest) = split_command(&rest[position + 1..]);
        is_transparent &= !words.iter().any(|word| word.is_any(RUNS));
        inner.push(command(words.iter().map(with_found_path).collect()));
    }
    Wrapping { inner, start, is_transparent }
}

/// Splits at the `;` or the `+` of `{} +` that ends a command.
fn split_command(words: &[Word]) -> (&[Word], &[Word]) {
    let ends = |pair: &[Word]| pair[1].is(";") || (pair[0].is("{}") && pair[1].is("+"));
    words.split_at(words.windows(2).position(ends).map_or(words.len(), |before| before + 1))
}

fn with_found_path(word: &Word) -> Word {
    if word.is("{}") {
        // Any number of paths, each of which begins with a starting point and so is no option.
        Word::from_iter([Piece::Text("./".into()), Piece::Glob('?')])
    } else {
        word.with_holes_at("{}")
    }
}
