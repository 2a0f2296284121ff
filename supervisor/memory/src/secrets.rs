//! Telling a secret from talk about one.

use std::fmt;
use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex, RegexBuilder};

const MARK: &str = "[secret]";
/// A shorter value, such as `true`, would be found in harmless text.
const MIN_KNOWN_BYTES: usize = 8;

/// Keys that their issuers have given a shape.
static SHAPED: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r"(?x) -----BEGIN[A-Z\x20]*PRIVATE\x20KEY (?s:.*?) (?: -----END[A-Z\x20]*----- | \z )
        | \b(?: (?:sk-|glpat-|gh[pousr]_|github_pat_|[sr]k_live_|[sr]k_test_|whsec_) [\w-]{20,}
              | (?:hf_|npm_|gsk_|xai-) [[:alnum:]]{30,}
              | (?:AIza|pypi-AgE) [\w-]{35,}
              | xox[abprs]- [\w-]{10,}
              | (?:AKIA|ASIA) [A-Z0-9]{16}
              | eyJ [\w-]{8,} \. [\w-]{8,} \. [\w-]{8,}
              | hooks\.slack\.com/services/ [\w/]{20,} )",
    )
});

/// A value that is a secret by what stands before it.
static LABELLED: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r#"(?xi) :// [^\s:/@]* : (?<login> [^\s/@]+ ) @
        | (?: \bcurl\b [^\n]{0,200}? \x20 (?:-u|--user) \x20 ["']? [\w.@-]+ :
            | \bmysql\w* \b [^\n]{0,200}? \x20 (?-i:-p) ["']? ) (?<flag> [^\s"'`]+ )
        | (?: \b(?:bearer|basic) \s+ | --(?:password|token|api-key) \s+
            | (?: pass(?:word|wd|phrase|code) | \bpwd | _pass | (?-i:_KEY) | secret | token
                | (?:api|access|private|secret|signing|license)[\x20_-]?key
                | (?u:密码|密碼|密钥|口令|令牌|パスワード|비밀번호) )
              ["'`*]*
              (?: (?: \x20 (?:for|of|to) (?: \x20 [\w.-]+ ){1,4}? )? \x20*
                  (?: (?<sign> [=:] | (?u:：) ) \** | \b is \b :? (?: \x20now\b )? | (?u:[是为為は는]：?) )
                | \x20 ) \x20* )
          (?<quote> ["'`] )? (?<value> [[:graph:]&&[^"'`]]+ )"#,
    )
});

static LONG: LazyLock<Regex> = LazyLock::new(|| compile(r"[\w+/=.:?&%#-]{31,}[\w+/=-]"));

/// Finds secrets by their look, and those whose values are known by those.
#[derive(Clone, Default)]
pub struct Secrets {
    known: Vec<String>,
}

impl Secrets {
    pub fn knowing(values: impl IntoIterator<Item = String>) -> Self {
        let is_telling = |value: &String| value.len() >= MIN_KNOWN_BYTES && !is_pointer(value);
        Self { known: values.into_iter().filter(is_telling).collect() }
    }

    pub fn are_in(&self, text: &str) -> bool {
        !self.find(text).is_empty()
    }

    /// The text with a mark in the place of each secret.
    pub fn redact(&self, text: &str) -> String {
        let (mut clean, mut done) = (String::new(), 0);
        for Range { start, end } in self.find(text) {
            if start >= done {
                clean.extend([&text[done..start], MARK]);
            }
            done = done.max(end);
        }
        clean + &text[done..]
    }

    /// By their starts. They may overlap.
    fn find(&self, text: &str) -> Vec<Range<usize>> {
        let bytes = text.as_bytes();
        let known = self.known.iter().flat_map(|value| text.match_indices(value));
        let mut found: Vec<_> = known.map(|(at, value)| at..at + value.len()).collect();
        found.extend(SHAPED.find_iter(bytes).map(|key| key.range()));
        let long = LONG.find_iter(bytes).map(|run| run.range());
        found.extend(long.filter(|run| looks_random(&text[run.clone()])));
        let mut from = 0;
        while let Some(captures) = LABELLED.captures_at(bytes, from) {
            let value = ["login", "flag", "value"].into_iter().find_map(|it| captures.name(it));
            let Some(value) = value else { break };
            let secret = labelled(text, value.range(), &captures);
            // What is no secret may be the label of one, as in `secret token: …`. A label is short.
            from = match secret.is_none() && value.len() < 32 {
                true => value.start(),
                false => value.end(),
            };
            found.extend(secret);
        }
        found.sort_by_key(|range| range.start);
        found
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Secrets").finish_non_exhaustive()
    }
}

/// Its classes are those of ASCII, so that a key may stand right beside a Chinese word.
fn compile(pattern: &str) -> Regex {
    RegexBuilder::new(pattern).unicode(false).build().expect("the pattern is fixed")
}

fn labelled(text: &str, place: Range<usize>, captures: &Captures<'_>) -> Option<Range<usize>> {
    let value = text[place.clone()].trim_end_matches(['.', ',', ';', ')', ':']);
    let has = |group| captures.name(group).is_some();
    let label = text[captures.get(0)?.start()..place.start].to_lowercase();
    let is_secret = has("login") || has("flag") || {
        let (digits, letters) =
            (count(value, u8::is_ascii_digit), count(value, u8::is_ascii_alphabetic));
        // A label of a password, unlike `token`, has no other meaning.
        let is_password = label.contains("pass") || label.contains("pwd") || !label.is_ascii();
        let ends_line = text[place.end..].chars().next().is_none_or(|next| next == '\n');
        let is_assigned = label.ends_with('=') || (has("sign") && ends_line);
        let is_set_off = has("quote") || (is_assigned && !value.contains(['(', '.']));
        match is_password {
            true => value.len() >= 6 && (digits > 0 || is_set_off),
            false => value.len() >= 10 && digits > 1 && letters > 0,
        }
    };
    (is_secret && !is_pointer(value)).then(|| place.start..place.start + value.len())
}

/// Whether a value only says where a secret is: a variable, a path, an address or a blank.
fn is_pointer(value: &str) -> bool {
    let is_variable =
        value.contains('_') && value.chars().all(|c| matches!(c, 'A'..='Z' | '0'..='9' | '_'));
    let is_expansion = value.strip_prefix('$').is_some_and(|name| {
        let is_mixed = name.contains(char::is_uppercase) && name.contains(char::is_lowercase);
        name.starts_with(['{', '(']) || !(is_mixed && name.contains(|c: char| c.is_ascii_digit()))
    });
    let starts = ["<", "{", "[", "***", "/", "~/", "./", ".env", "op://", "1Password"];
    let is_address = value.starts_with("http") && value.contains("://") && !value.contains('@');
    is_variable || is_expansion || is_address || starts.iter().any(|start| value.starts_with(start))
}

/// Random letters change between capitals, small letters and digits far more often than names do.
/// The ids in addresses and digests in hex are no secrets.
fn looks_random(run: &str) -> bool {
    let class = |byte: &u8| (byte.is_ascii_uppercase(), byte.is_ascii_digit());
    let classes: Vec<_> =
        run.bytes().filter(u8::is_ascii_alphanumeric).map(|b| class(&b)).collect();
    let changes = classes.windows(2).filter(|pair| pair[0] != pair[1]).count();
    let is_mixed = [u8::is_ascii_uppercase, u8::is_ascii_lowercase, u8::is_ascii_digit]
        .into_iter()
        .all(|class| count(run, class) > 0);
    is_mixed && !run.contains("://") && changes * 100 > classes.len() * 45
}

fn count(text: &str, class: fn(&u8) -> bool) -> usize {
    text.bytes().filter(class).count()
}
