//! Shells, and where each call of one gets its script from.

use super::options::{Argument, Syntax};
use super::wrappers::{Inner, Start, Wrapping};
use crate::shell::{Piece, Word};

pub(super) fn unwrap(name: &str, arguments: &[Word]) -> Wrapping {
    // A shell also takes its options with `+`, which is all the same here.
    let dashed = |word: &Word| match word.literal().and_then(|text| text.strip_prefix('+')) {
        Some(letters) => format!("-{letters}").as_str().into(),
        None => word.clone(),
    };
    let arguments: Vec<Word> = arguments.iter().filter(|word| !word.is("-")).map(dashed).collect();
    let (options, operands) = Syntax::new("o:O:", "rcfile init-file").leading(&arguments);
    let given = |names| options.iter().any(|option| option.is_any(names));

    let inner = match operands {
        [line, ..] if given("c") => vec![Inner::Line(line.clone())],
        _ if given("version help") => vec![],
        // With an argument after it, what is unknown could be `-c`.
        [first, rest @ ..]
            if first.may_split() || (first.may_be_anything() && !rest.is_empty()) =>
        {
            vec![Inner::Line(Piece::Words.into())]
        }
        [file, ..] if !given("s") => script_file(Some(file)),
        _ => vec![Inner::StandardInput],
    };
    let is_plain = |option: &Argument<'_>| {
        option.is_any("c e l u x") || option.value().is_some_and(|value| value.is("pipefail"))
    };
    // Other shells are read as bash, which is good enough to deny a line but not to vouch for it.
    let is_transparent = name == "bash" && given("c") && options.iter().all(is_plain);
    Wrapping { inner, start: Start::Child, is_transparent }
}

/// A script on disk is a program like any other, but one from a pipe is code that the line made.
pub(super) fn script_file(file: Option<&Word>) -> Vec<Inner> {
    match file {
        Some(file) if file.is("/dev/stdin") => vec![Inner::StandardInput],
        Some(file) if file.prefix().starts_with("/dev/fd/") => {
            vec![Inner::Line(Piece::Words.into())]
        }
        _ => vec![],
    }
}
