//! Finding what may be a secret in a word of a server's settings.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use stell_memory::Secrets;

use crate::setup::names_secret;

pub(super) static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| compile(r"\$\{(?<name>\w+)(?::-(?<default>[^}]*))?\}"));
static LOGIN: LazyLock<Regex> =
    LazyLock::new(|| compile(r"https?://(?<value>[^/\s]+)@|://(?<other>[^/\s:]*:[^/\s]+)@"));
/// `NAME=VALUE`, `Name: value`, the same in JSON, and `--name value`.
static NAMED: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r#"(?xi) (?<query>[?&])? (?: (?<flag>--[\w-]+) \x20+ | (?<name>[\w.-]+) "? [=:] \x20* ) ["']?
           (?: (?:bearer|basic|token) \x20+ )? (?<value>[^\s"'&]+)"#,
    )
});
/// A UUID, or a word with a long run of letters and digits. A pin names a commit or an image.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r"(?x) (?<pin>[@\#]|sha256:)? (?<value> [\w-]*? (?: (?<run>[[:alnum:]]{20,})
           | [[:xdigit:]]{8} (?:-[[:xdigit:]]{4}){3} - [[:xdigit:]]{12} ) [\w-]* )",
    )
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Rigour {
    /// Any value of a variable, a header or a query goes: settings were not written to be shared.
    AllValues,
    /// Only what looks secret goes.
    Suspects,
}

/// In order and apart, each with a word for it. The `known` values are secrets wherever they are.
pub(super) fn find<'a, 'k>(
    text: &'a str,
    known: impl Iterator<Item = &'k String>,
    rigour: Rigour,
) -> Vec<(Range<usize>, &'a str)> {
    let known = known.flat_map(|value| text.match_indices(value.as_str()));
    let mut found = Vec::from_iter(known.map(|(at, value)| (at..at + value.len(), "secret")));
    let logins = LOGIN.captures_iter(text).filter_map(|it| it.name("value").or(it.name("other")));
    found.extend(logins.map(|login| (login.range(), "login_secret")));
    let mut from = 0;
    while let Some(pair) = NAMED.captures_at(text, from) {
        let name = pair.name("flag").or(pair.name("name")).map_or("", |name| name.as_str());
        let Some(value) = pair.name("value") else { break };
        let is_query = pair.name("query").is_some() && text.contains("://");
        let is_named = match pair.name("flag") {
            Some(_) => is_secret_flag(name) && !value.as_str().starts_with('-'),
            None => names_secret(name),
        };
        let is_path = value.as_str().starts_with(['/', '.', '~']);
        if (is_named && !is_path) || (is_query && rigour == Rigour::AllValues) {
            found.push((value.range(), name));
        }
        // Its value may hold another pair.
        from = value.start();
    }
    found.extend(tokens(text).map(|token| (token, "token")));
    found.extend(redacted(text).map(|span| (span, "secret")));
    apart(text, found)
}

pub(super) fn is_secret_flag(word: &str) -> bool {
    let is_flag = word.starts_with('-') && !word.contains(['=', ' ']);
    is_flag && !word.starts_with("--no-") && names_secret(word)
}

/// Whether it is a secret, and one that would not turn up in other text by chance.
pub(super) fn is_secret(name: &str, value: &str) -> bool {
    let looks_so =
        names_secret(name) || tokens(value).next().is_some() || redacted(value).is_some();
    looks_so && is_telling(value)
}

/// Whether it is not short, and names no variable, file or address.
pub(super) fn is_telling(value: &str) -> bool {
    !value.contains("${") && Secrets::knowing([value.to_owned()]).are_in(value)
}

fn tokens(text: &str) -> impl Iterator<Item = Range<usize>> {
    TOKEN.captures_iter(text).filter_map(|token| {
        let is_random = |run: &str| run.bytes().filter(u8::is_ascii_digit).count() > 1;
        let is_token = token.name("run").is_none_or(|run| is_random(run.as_str()));
        let value = token.name("value").filter(|_| is_token && token.name("pin").is_none());
        value.map(|value| value.range())
    })
}

/// From the first to the last of what has the look of a key.
fn redacted(text: &str) -> Option<Range<usize>> {
    const MARK: &str = "[secret]";
    let marked = Some(Secrets::default().redact(text)).filter(|marked| marked != text)?;
    let after = marked.len() - marked.rfind(MARK)? - MARK.len();
    Some(marked.find(MARK)?..text.len() - after)
}

/// Joins the spans that overlap, and drops those that only name variables.
fn apart<'a>(text: &str, mut spans: Vec<(Range<usize>, &'a str)>) -> Vec<(Range<usize>, &'a str)> {
    let references = Vec::from_iter(REFERENCE.find_iter(text).map(|found| found.range()));
    let is_literal = |at: usize| !references.iter().any(|reference| reference.contains(&at));
    let is_content = |at: usize| is_literal(at) && !text.as_bytes()[at].is_ascii_punctuation();
    spans.retain(|(span, _)| span.clone().any(is_content));
    for (span, _) in &mut spans {
        for reference in &references {
            if reference.start < span.end && span.start < reference.end {
                *span = span.start.min(reference.start)..span.end.max(reference.end);
            }
        }
    }
    spans.sort_by_key(|(span, _)| span.start);
    spans.dedup_by(|(later, _), (earlier, _)| {
        let overlaps = later.start < earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(later.end);
        }
        overlaps
    });
    spans
}

pub(super) fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is fixed")
}
