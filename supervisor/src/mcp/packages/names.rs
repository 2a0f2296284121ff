//! What the name of a variable, a header or a flag says of its value.
//!
//! The sandbox withholds each variable whose name mentions a secret, which costs little. In an
//! export that would lose `SORT_KEY` and `AUTH_MODE`, so names are read more closely here.

use std::sync::LazyLock;

use regex::Regex;
use stell_sandbox::is_secret_variable;

use super::suspects::{REFERENCE, compile};
use crate::setup::names_secret;

static HUMP: LazyLock<Regex> = LazyLock::new(|| compile(r"([a-z])([A-Z])"));
static SHORT_FOR_PASSWORD: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r"(?x) (?:^|_)
           (?: admin|db|ftp|key|ldap|login|mail|mongo|mysql|pg|proxy|redis|root|smtp|sql|ssh|store|user )?
           (?: creds|pass|pass_word|passcode|pwd? ) _?[0-9]* $",
    )
});
/// A secret's word ends the name, or has no other meaning.
static SECRET_NAME: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r"(?x) passw | passphrase | secret | credential | (?:access|api|private)_?key
           | (?:auth|authorization|cookie|dsn|headers?|jwt|keys?|pat|token|webhook) _?[0-9]* $",
    )
});
/// Names that say how a secret is used or where it is, and the keys of data.
static SETTING_NAME: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r"(?x) ^(?:max|min|num)_
           | _(?: algorithm|dir|encoding|endpoint|field|folder|format|key_header|length|limit|method
                | mode|model|name|policy|prefix|provider|scheme|scopes?|size|stdin|timeout|ttl|type )$
           | (?:^|_) (?: cache|foreign|group|id|index|join|lookup|object|order|partition|primary
                       | project|public|range|row|sort|unique ) _keys?$",
    )
});
/// A switch, or a path that starts at a known folder.
static SETTING_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    compile(r"^(?i:0|1|false|no|none|off|on|true|yes)$|^\$\{(?:HOME|STELL_\w+_DIR)\}(?:/|$)")
});
static KIND_OF_AUTH: LazyLock<Regex> = LazyLock::new(|| {
    compile(r"^(?i:auto|basic|bearer|disabled|jwt|oauth2?|oidc|optional|required|token)$")
});
static WORDS_OR_NUMBER: LazyLock<Regex> =
    LazyLock::new(|| compile(r"^(?:[A-Za-z_./ -]+|[0-9.]{1,8}[a-z]{0,2})$"));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Rigour {
    /// Any value of a variable, a header or a query goes: settings were not written to be shared.
    AllValues,
    /// Only what looks secret goes.
    Suspects,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    Secret,
    /// The name mentions a secret, and yet this seems none. The user is told, since it may be one.
    Spared,
    Plain,
}

impl Rigour {
    pub(super) fn judge(self, name: &str, value: &str) -> Verdict {
        let name = in_words(name);
        let is_literal = !REFERENCE.replace_all(value, "").is_empty();
        let is_negated = name.starts_with("no_") && !name.starts_with("no_reply");
        if !is_literal || !is_secret_variable(&name) || is_negated {
            return Verdict::Plain;
        }
        let is_setting = !names_secret(&name)
            || SETTING_NAME.is_match(&name)
            || SETTING_VALUE.is_match(value)
            || (name.ends_with("auth") && KIND_OF_AUTH.is_match(value));
        // Nothing but its value tells `TOKEN_BUDGET` from `TOKEN_GITHUB`.
        let may_be_setting = !SECRET_NAME.is_match(&name) && WORDS_OR_NUMBER.is_match(value);
        match is_setting || (may_be_setting && self == Self::Suspects) {
            true => Verdict::Spared,
            false => Verdict::Secret,
        }
    }
}

/// `--db-pass` and `dbPass` are both `db_password`.
fn in_words(name: &str) -> String {
    let name = HUMP.replace_all(name, "${1}_${2}").to_lowercase();
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    SHORT_FOR_PASSWORD.replace(&name, "_password").trim_matches('_').to_owned()
}

#[cfg(test)]
mod tests {
    use super::Verdict::{Plain, Secret, Spared};
    use super::*;

    #[test]
    fn a_weak_password_is_a_secret_and_a_setting_about_secrets_is_none() {
        for (verdicts, pairs) in [
            ([Secret; 2], "KEY=sesame WEATHER_KEY=sunshine PGPASSWORD=postgres PASSWORD_PROD=a"),
            ([Secret; 2], "--db-pass=a dbPass=a Pwd=a --pw=1234 --auth=bob:a --password=basic"),
            ([Secret; 2], "SECRET_KEY_BASE=a API_KEY_2=a TOKEN_GITHUB=hunter2 --secret=/a/b"),
            ([Secret; 2], "NO_REPLY_PASSWORD=a SMTPPASS=a PGPASS=a"),
            ([Spared; 2], "SORT_KEY=created_at sortKey=id TOKEN_ENCODING=cl100k_base MAX_KEYS=9"),
            ([Spared; 2], "AUTH_MODE=bearer --auth=none --auth=oauth2 REQUIRE_API_KEY=false"),
            ([Spared; 2], "--token-file=a.txt --secrets-dir=/run --key=${HOME}/a.pem"),
            ([Secret, Spared], "TOKEN_BUDGET=4096 KEY_COLUMN=user_id"),
            ([Plain; 2], "REGION=north MAX_TOKENS=9 --bypass=a --no-auth=a.py TOKEN=${MINE}"),
        ] {
            for (name, value) in pairs.split(' ').filter_map(|pair| pair.split_once('=')) {
                let judged = [Rigour::AllValues, Rigour::Suspects].map(|it| it.judge(name, value));
                assert_eq!(judged, verdicts, "{name}={value}");
            }
        }
    }
}
