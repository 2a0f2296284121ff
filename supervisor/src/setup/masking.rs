//! Showing settings and command lines without the secrets that are written into them.
//!
//! `stell trust` shows what is about to run, so no mask covers a variable that would be sent, and
//! none in a command line reaches across a shell's operator.

use serde_json::Value;
use stell_memory::Secrets;
use stell_sandbox::is_secret_variable;
use stell_settings::Entry;

const MASK: &str = "[secret]";
/// Those of a shell, and of a URL's query.
const SEPARATORS: [char; 11] = [';', '|', '&', '$', '`', '<', '>', '(', ')', '\n', '?'];
/// What has a name with one of these endings says where a secret is.
const POINTERS: [&str; 6] = ["command", "env", "file", "path", "url", "var"];

/// The entry's value, as TOML.
pub(crate) fn masked(entry: &Entry) -> String {
    // A server of another program's is JSON in a string.
    let foreign = entry.value.as_str().filter(|_| entry.path[0] == "mcpServers");
    if let Some(Ok(server)) = foreign.map(str::parse::<Value>) {
        return toml::Value::from(masked_value("", server).to_string()).to_string();
    }
    // Elsewhere a project chooses the name, as it does a hook's matcher.
    let name =
        entry.path.last().filter(|_| entry.path[0] == "providers").map_or("", String::as_str);
    let value = serde_json::to_value(&entry.value).map(|value| masked_value(name, value));
    let value = value.and_then(serde_json::from_value::<toml::Value>);
    value.map_or_else(|_| format!("{MASK:?}"), |value| value.to_string())
}

/// A program with its arguments, or a URL.
pub(crate) fn masked_words<'a>(words: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let mut flag = "";
    let mask = |word: &'a str| {
        let masked = masked_under(flag, word);
        flag = if word.starts_with("--") && !word.contains('=') { word } else { "" };
        masked
    };
    words.into_iter().map(mask).collect()
}

pub(crate) fn masked_text(text: &str) -> String {
    let mask = |piece: &str| {
        let (plain, separator) = piece.split_at(piece.trim_end_matches(SEPARATORS).len());
        match plain.split_once('=').filter(|_| !plain.contains(char::is_whitespace)) {
            Some((name, value)) if is_secret(name, value) => format!("{name}={MASK}{separator}"),
            _ => Secrets::default().redact(plain) + separator,
        }
    };
    text.split_inclusive(SEPARATORS).map(mask).collect()
}

fn masked_value(name: &str, value: Value) -> Value {
    match value {
        Value::String(text) => masked_under(name, &text).into(),
        Value::Array(items) if items.iter().all(Value::is_string) => {
            masked_words(items.iter().filter_map(Value::as_str)).into()
        }
        Value::Array(items) => items.into_iter().map(|item| masked_value(name, item)).collect(),
        Value::Object(fields) => {
            let mask = |(name, value): (String, Value)| (name.clone(), masked_value(&name, value));
            Value::Object(fields.into_iter().map(mask).collect())
        }
        other => other,
    }
}

fn masked_under(name: &str, text: &str) -> String {
    if is_secret(name, text) { MASK.to_owned() } else { masked_text(text) }
}

/// Whether what has this name is a secret, and not the place of one.
pub(crate) fn names_secret(name: &str) -> bool {
    let name = name.to_lowercase();
    is_secret_variable(&name) && !POINTERS.iter().any(|ending| name.ends_with(ending))
}

fn is_secret(name: &str, value: &str) -> bool {
    names_secret(name)
        && !value.contains("${")
        // It leaves alone a value that is short, or names a variable or a file.
        && Secrets::knowing([value.to_owned()]).are_in(value)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn shown(key: &str, value: impl Into<toml::Value>) -> String {
        let path = key.split('.').map(str::to_owned).collect();
        masked(&Entry { path, value: value.into(), origin: String::new() })
    }

    #[test]
    fn a_secret_is_masked_wherever_a_server_takes_one() {
        let server = json!({
            "args": ["--api-key", "opensesame", "-e", "A_TOKEN=opensesame", "db://me:opensesame@host"],
            "env": { "DB_PASSWORD": "opensesame", "REGION": "northern-lights" },
            "headers": { "Authorization": "Bearer opensesame" },
            "url": "https://example.test/mcp?key=opensesame&user=somebody",
        });
        let own = toml::Value::try_from([&server]).unwrap();

        for text in [shown("mcpServers.a", server.to_string()), shown("mcp_servers", own)] {
            assert!(!text.contains("opensesame"), "{text}");
            for kept in ["--api-key", "@host", "northern-lights", "example.test", "user=somebody"] {
                assert!(text.contains(kept), "{kept} in {text}");
            }
        }
    }

    #[test]
    fn what_would_run_or_be_sent_stays_in_sight() {
        for (key, value, kept) in [
            ("hooks.Stop", "token=abc123def456;rm -r notes", "token=[secret];rm -r notes"),
            ("hooks.Stop", "A_TOKEN=abc123def456 make clean", "[secret] make clean"),
            ("hooks.PreToolUse(Bash|key)", "make clean", "make clean"),
            ("providers.a.api_key_env", "OPENAIKEY", "OPENAIKEY"),
            ("providers.a.api_key_command", "pass show work", "pass show work"),
            ("providers.a.headers.Authorization", "Bearer ${GH_TOKEN}", "${GH_TOKEN}"),
            ("permissions.allow", "run_shell(cargo test *)", "run_shell(cargo test *)"),
        ] {
            assert!(shown(key, value).contains(kept), "{}", shown(key, value));
        }
    }
}
