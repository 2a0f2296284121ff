//! Finding what may be a secret in a word of a server's settings.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Match, Regex};
use serde::de::IgnoredAny;
use stell_memory::Secrets;

use super::names::{Rigour, Verdict};

pub(super) static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| compile(r"\$\{(?<name>\w+)(?::-(?<default>[^}]*))?\}"));
static LOGIN: LazyLock<Regex> =
    LazyLock::new(|| compile(r"https?://(?<value>[^/\s]+)@|://(?<other>[^/\s:]*:[^/\s]+)@"));
/// A login with `/` in its password, unless that reads as a port on the web or before a query. It
/// reaches to the first `@` before a domain and a path, or else to the last.
static SLASHED_LOGIN: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r#"(?x) (?:https?|ssh):// [^/\s:]* : [0-9]+ /
           | :// [^/\s:]+ : [0-9]+ / [^@\s]* \?
           | :// (?: (?<value> [^/\s:]* : [^\s"]+? ) @ [\w-]+ \. [\w.:-]+ /
                   | (?<other> [^/\s:]* : [^\s"]+ ) @ )"#,
    )
});
/// What stands before the value in `NAME=VALUE`, `Name: value`, the same in JSON, and `--name value`.
static LABEL: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r#"(?xi) (?: (?<flag>--[\w-]+) \x20+ | (?<name>[\w.-]+) (?:\\?["'])? [=:] \x20* ) (?<quote>\\?["'])?
           (?: (?:bearer|basic|token) \x20+ )?"#,
    )
});
/// What follows the name of a container's volume.
static MOUNT: LazyLock<Regex> = LazyLock::new(|| compile(r"^:/[a-z_./-]*(?::r[ow])?$"));
/// What a shell would fill in.
static EXPANSION: LazyLock<Regex> = LazyLock::new(|| compile(r"^(?:`|\$\(|\$[A-Z_]+\b)"));
static FLAG: LazyLock<Regex> = LazyLock::new(|| compile(r"^(?:-[A-Za-z]$|--[a-z-]*(?:=|$))"));
/// A UUID, or a word with a long run of letters and digits. A pin names a commit or an image.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r"(?x) (?<pin>[@\#]|sha256:)? (?<value> [\w-]*? (?: (?<run>[[:alnum:]]{20,})
           | [[:xdigit:]]{8} (?:-[[:xdigit:]]{4}){3} - [[:xdigit:]]{12} ) [\w-]* )",
    )
});

/// One argument, URL or value.
#[derive(Clone, Copy)]
pub(super) struct Word<'a> {
    pub(super) text: &'a str,
    /// A shell will split it.
    pub(super) is_script: bool,
}

/// Each with its name, or a word for it.
type Spans<'a> = Vec<(Range<usize>, &'a str)>;

impl<'a> Word<'a> {
    /// What should go, in order and apart, and the names whose values are [spared](Verdict::Spared).
    /// The `known` values are secrets wherever they are.
    pub(super) fn suspects<'k>(
        self,
        known: impl Iterator<Item = &'k String>,
        rigour: Rigour,
    ) -> (Spans<'a>, Vec<&'a str>) {
        let text = self.text;
        let is_json = json_length(text) == Some(text.trim_end().len());
        let known = known.flat_map(|value| text.match_indices(value.as_str()));
        let mut found = Vec::from_iter(known.map(|(at, value)| (at..at + value.len(), "secret")));
        let logins = LOGIN.captures_iter(text).chain(SLASHED_LOGIN.captures_iter(text));
        let logins = logins.filter_map(|it| it.name("value").or(it.name("other")));
        found.extend(logins.map(|login| (login.range(), "login secret")));
        let mut spared = Vec::new();
        // A value may hold another pair, so each is searched for labels too.
        for label in LABEL.captures_iter(text) {
            let Some((name, span)) = self.pair(&label, is_json) else { continue };
            let value = &text[span.clone()];
            let is_query = text[..name.start()].ends_with(['?', '&']) && text.contains("://");
            let verdict = match label.name("flag") {
                _ if is_query && rigour == Rigour::AllValues => Verdict::Secret,
                Some(flag) => after_flag(flag.as_str(), value, rigour),
                None => rigour.judge(name.as_str(), value),
            };
            match verdict {
                Verdict::Secret => found.push((span, name.as_str())),
                Verdict::Spared => spared.push((span.start, name.as_str())),
                Verdict::Plain => {}
            }
        }
        found.extend(tokens(text).map(|token| (token, "token")));
        let mut start = 0;
        for part in text.split_inclusive(|c| is_json && c == '"' || self.is_script && c == ';') {
            let inner = part.strip_suffix(['"', ';']).filter(|_| part.len() < text.len());
            let span = redacted(inner.unwrap_or(part));
            found.extend(span.map(|span| (start + span.start..start + span.end, "secret")));
            start += part.len();
        }
        let found = apart(text, found);
        spared.retain(|(at, _)| !found.iter().any(|(span, _)| span.contains(at)));
        (found, spared.into_iter().map(|(_, name)| name).collect())
    }

    /// A label's name, and where its value is. A password may hold any character, so that is all the
    /// rest of the word, unless what surrounds the pair shows its end.
    fn pair(self, label: &Captures<'a>, is_json: bool) -> Option<(Match<'a>, Range<usize>)> {
        let (flag, quote) = (label.name("flag"), label.name("quote"));
        let (name, start) = (flag.or(label.name("name"))?, label.get(0)?.end());
        let (before, after) = (&self.text[..name.start()], &self.text[name.end()..]);
        let (rest, quoted) = (&self.text[start..], quote.map(|quote| quote.as_str()));
        let is_mount = before.ends_with('/') && after.starts_with(":/") || MOUNT.is_match(after);
        let is_expanded = self.is_script && quoted != Some("'") && EXPANSION.is_match(rest);
        if is_mount || is_expanded || before.ends_with("${") {
            return None;
        }
        let follows_space = before.ends_with(char::is_whitespace) && !before.ends_with("; ");
        let is_among_words = self.is_script || flag.is_some() || follows_space;
        let enclosing = ["\"", "'"].into_iter().find(|quote| before.ends_with(quote));
        let is_json_key = enclosing.is_some() && after.starts_with(['"', '\'', '\\']);
        let length = match (quoted, enclosing) {
            _ if before.ends_with(['?', '&']) => up_to(rest, &["&", "\"", "'", " ", "\t", "\n"]),
            (None, _) if is_json_key => json_length(rest).unwrap_or(up_to(rest, &[",", "}", "]"])),
            (Some(end), Some(_)) | (None, Some(end)) => up_to(rest, &[end]),
            (Some(end), None) if is_among_words => up_to(rest, &[end]),
            _ if is_json => up_to(rest, &["\""]),
            _ if self.is_script => up_to(rest, &[";", " ", "\t", "\n"]),
            _ if is_among_words => up_to(rest, &[" ", "\t", "\n"]),
            _ => return Some((name, quote.map_or(start, |quote| quote.start())..self.text.len())),
        };
        Some((name, start..start + length))
    }
}

/// The length of `text` before the first of `ends` that is not escaped.
fn up_to(text: &str, ends: &[&str]) -> usize {
    let is_end = |at: &usize| {
        ends.iter().any(|end| text[*at..].starts_with(end)) && !text[..*at].ends_with('\\')
    };
    text.char_indices().map(|(at, _)| at).find(is_end).unwrap_or(text.len())
}

/// Of the value that `text` starts with.
fn json_length(text: &str) -> Option<usize> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    values.next()?.ok().map(|_| values.byte_offset())
}

/// Judges the word that follows `flag`, which may be no flag, or one that takes no value.
pub(super) fn after_flag(flag: &str, word: &str, rigour: Rigour) -> Verdict {
    if !flag.starts_with('-') || flag.contains(['=', ' ']) {
        return Verdict::Plain;
    }
    match rigour.judge(flag, word) {
        Verdict::Secret if FLAG.is_match(word) => Verdict::Spared,
        verdict => verdict,
    }
}

/// Whether it is a secret, and one that would not turn up in other text by chance.
pub(super) fn is_secret(name: &str, value: &str, rigour: Rigour) -> bool {
    let is_named = rigour.judge(name, value) == Verdict::Secret;
    (is_named || tokens(value).next().is_some() || redacted(value).is_some()) && is_telling(value)
}

/// Whether it is not short, and names no variable, file or address.
pub(super) fn is_telling(value: &str) -> bool {
    // Base64 may start as a path does.
    let value = if value.contains(['+', '=']) { value.trim_start_matches('/') } else { value };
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

/// Joins the spans that overlap, and drops those with only variables and what joins them.
fn apart<'a>(text: &str, mut spans: Spans<'a>) -> Spans<'a> {
    let references = Vec::from_iter(REFERENCE.find_iter(text).map(|found| found.range()));
    let is_literal = |at: usize| !references.iter().any(|reference| reference.contains(&at));
    let is_content = |at: usize| is_literal(at) && !text.as_bytes()[at].is_ascii_punctuation();
    spans.retain(|(span, _)| {
        span.clone().any(is_content)
            || span.clone().filter(|at| is_literal(*at)).count() > "://".len()
    });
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
