//! The pattern in `run_shell(…)` and `escalate(…)`.

use std::borrow::Cow;
use std::path::Path;

use super::Match;
use super::wildcard::{Holes, Token, Wildcard};
use crate::programs::{git, variables};
use crate::shell::{Invocation, Piece, Word};

const OPERATORS: &str = "|&;<>()`\n";

#[derive(Clone, Debug)]
pub(super) struct CommandPattern {
    text: String,
    form: Form,
}

#[derive(Clone, Debug)]
enum Form {
    /// The words of one simple command, and the places among the tokens where HOME belongs.
    Words { tokens: Wildcard, homes: Vec<usize> },
    /// Anything more, such as `curl * | sh`, which no single command could match.
    Line(Wildcard),
}

impl CommandPattern {
    pub(super) fn new(text: &str) -> Self {
        let form = simple_command(text).unwrap_or_else(|| {
            let mut tokens = vec![Token::Star, Token::Gap];
            for word in loosely_split(text) {
                tokens.extend(Wildcard::of_text(word.prefix()).0.into_iter().chain([Token::Gap]));
            }
            tokens.push(Token::Star);
            Form::Line(Wildcard(tokens))
        });
        Self { text: text.to_owned(), form }
    }

    /// Whether, as an allowance, the pattern covers more than its own text.
    pub(super) fn has_wildcard(&self) -> bool {
        matches!(&self.form, Form::Words { tokens, .. } if tokens.0.contains(&Token::Star))
    }

    pub(super) fn is_exactly(&self, line: &str) -> bool {
        self.text == line
    }

    pub(super) fn restricts_line(&self, line: &str) -> bool {
        let Form::Line(pattern) = &self.form else { return false };
        let words = pattern.start(Holes::MustMatch).words([&Word::default()]);
        words.words(&loosely_split(line)).is_complete()
    }

    pub(super) fn allows(&self, invocation: &Invocation, home: &Path) -> bool {
        let Some(pattern) = self.words(home) else { return false };
        let covers = |words| pattern.start(Holes::MustMatch).words(words).is_complete();
        covers(&invocation.words[..])
            || (variables::are_harmless(invocation) && covers(invocation.command()))
    }

    pub(super) fn restricts(&self, invocation: &Invocation, home: &Path) -> Match {
        let Some(pattern) = self.words(home) else { return Match::No };
        if in_any_spelling(&pattern, invocation, Holes::MustMatch)
            || past_options(&pattern, invocation)
        {
            Match::Yes
        } else if in_any_spelling(&pattern, invocation, Holes::MayMatch) {
            Match::Perhaps
        } else {
            Match::No
        }
    }

    fn words(&self, home: &Path) -> Option<Cow<'_, Wildcard>> {
        let Form::Words { tokens, homes } = &self.form else { return None };
        let mut pattern = Cow::Borrowed(tokens);
        for &place in homes.iter().rev() {
            pattern
                .to_mut()
                .0
                .splice(place..place, home.to_string_lossy().chars().map(Token::Char));
        }
        Some(pattern)
    }
}

/// With or without the assignments, the program's folder and git's global options.
fn in_any_spelling(pattern: &Wildcard, invocation: &Invocation, holes: Holes) -> bool {
    let start = || pattern.start(holes);
    let by_name = invocation.program().is_some_and(|(name, arguments)| {
        let named = || start().words([&name.into()]);
        named().words(arguments).is_complete()
            || (name == "git" && named().words(git::subcommand(arguments)).is_complete())
    });
    let by_unknown_name = invocation.command().split_first().is_some_and(|(program, arguments)| {
        program.file_name().is_none()
            && program.literal().is_none()
            && start().words([&Piece::Value.into()]).words(arguments).is_complete()
    });
    by_name
        || by_unknown_name
        || start().words(&invocation.words).is_complete()
        || start().words(invocation.command()).is_complete()
}

/// Lets `npm publish *` cover `npm --prefix app publish`. Any option may have a value, or not.
fn past_options(pattern: &Wildcard, invocation: &Invocation) -> bool {
    let Some((name, arguments)) = invocation.program().filter(|(name, _)| *name != "git") else {
        return false;
    };
    let named = pattern.start(Holes::MustMatch).words([&name.into()]);
    let mut progress = named.clone();
    let (mut is_leading, mut may_be_a_value) = (true, false);
    for word in arguments {
        if is_leading {
            progress.include(&named);
        }
        progress = progress.words([word]);
        let is_option = word.prefix().starts_with(['-', '+']);
        is_leading &= is_option || may_be_a_value;
        may_be_a_value = is_option && !word.prefix().contains('=');
    }
    progress.is_complete()
}

/// Reads shell words, unless there is more to `text` than that. Every word ends in a gap but a
/// final lone `*`, which can thus match no word at all.
fn simple_command(text: &str) -> Option<Form> {
    let (mut tokens, mut homes) = (Vec::new(), Vec::new());
    let (mut rest, mut quote, mut in_word) = (text, None, false);
    while let Some(character) = rest.chars().next() {
        let home = home_reference(rest).filter(|written| match *written {
            "~" => !in_word,
            _ => quote != Some('\''),
        });
        rest = &rest[home.map_or(character.len_utf8(), str::len)..];
        let was_in_word = std::mem::replace(&mut in_word, true);
        match (character, quote) {
            _ if home.is_some() => homes.push(tokens.len()),
            (_, Some(open)) if character == open => quote = None,
            ('\'' | '"', None) => quote = Some(character),
            ('\\', None) | ('\\', Some('"'))
                if quote.is_none() || rest.starts_with(['$', '`', '"', '\\']) =>
            {
                let escaped = rest.chars().next()?;
                rest = &rest[escaped.len_utf8()..];
                tokens.push(Token::Char(escaped));
            }
            (' ' | '\t', None) => {
                tokens.extend(was_in_word.then_some(Token::Gap));
                in_word = false;
            }
            ('$' | '`', None | Some('"')) => return None,
            (_, None) if OPERATORS.contains(character) => return None,
            ('*', None | Some('"')) => tokens.push(Token::Star),
            _ => tokens.push(Token::Char(character)),
        }
    }
    if !text.ends_with(" *") {
        tokens.push(Token::Gap);
    }
    quote.is_none().then_some(Form::Words { tokens: Wildcard(tokens), homes })
}

fn home_reference(text: &str) -> Option<&'static str> {
    let ends_there = |rest: &str| rest.is_empty() || rest.starts_with(['/', ' ', '"', '*']);
    ["~", "$HOME", "${HOME}"]
        .into_iter()
        .find(|home| text.strip_prefix(home).is_some_and(ends_there))
}

/// Splits at blanks and around operators, with no regard for quotes.
fn loosely_split(text: &str) -> Vec<Word> {
    let mut spaced = String::new();
    for character in text.chars() {
        if OPERATORS.contains(character) {
            spaced.extend([' ', character, ' ']);
        } else {
            spaced.push(character);
        }
    }
    spaced.split_whitespace().map(Word::from).collect()
}
