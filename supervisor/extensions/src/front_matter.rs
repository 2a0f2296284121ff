//! The fields at the top of a Markdown file: YAML, or what people write in the belief that it is.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};

use crate::words::{one_line, pattern};

const MAX_BYTES: usize = 24 << 10;

/// Enough of a file to hold its front matter.
pub(crate) const HEAD_BYTES: u64 = 64 << 10;

/// Splits a file into its front matter, which may be empty, and its body.
pub(crate) fn split(text: &str) -> Result<(&str, &str), String> {
    let text = text.trim_start();
    let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
    if first.trim_end() != "---" {
        return Ok(("", text.trim_end()));
    }
    let mut end = 0;
    for line in rest.split_inclusive('\n') {
        if line.trim_end() == "---" {
            return Ok((&rest[..end], rest[end + line.len()..].trim()));
        }
        end += line.len();
        if end > MAX_BYTES {
            return Err(format!("its front matter does not end within {} KiB", MAX_BYTES >> 10));
        }
    }
    Err("its front matter has no closing `---`".into())
}

/// Keys are the same whether written as `maxTurns`, `max-turns` or `max_turns`.
pub(crate) struct Fields(BTreeMap<String, Value>);

impl Fields {
    pub(crate) fn parse(header: &str) -> Result<Self, String> {
        let entries = match yaml(header) {
            Some(entries) => entries.into_iter().collect(),
            None => one_by_one(header)?,
        };
        let mut fields = BTreeMap::new();
        for (key, value) in entries {
            if fields.insert(plain(&key), value).is_some() {
                return Err(format!("its front matter has `{key}` twice"));
            }
        }
        Ok(Self(fields))
    }

    pub(crate) fn contains(&self, key: &str) -> bool {
        self.0.contains_key(&plain(key))
    }

    fn get(&self, key: &str) -> Option<&Value> {
        let is_blank = |value: &Value| value.as_str().is_some_and(|text| text.trim().is_empty());
        self.0.get(&plain(key)).filter(|value| !value.is_null() && !is_blank(value))
    }

    /// On one line. YAML takes `[file]` for a list, which is turned back into that text.
    pub(crate) fn text(&self, key: &str) -> Option<String> {
        self.get(key).map(|value| one_line(&written(value)))
    }

    pub(crate) fn flag(&self, key: &str) -> Result<Option<bool>, String> {
        let flag = |text: String| match text.to_lowercase().as_str() {
            "true" | "yes" | "on" | "1" => Ok(true),
            "false" | "no" | "off" | "0" => Ok(false),
            _ => Err(format!("`{key}` must be true or false, not `{text}`")),
        };
        self.text(key).map(flag).transpose()
    }

    /// The items of a list, or of a text. Both are split at separators outside brackets.
    pub(crate) fn list(
        &self,
        key: &str,
        is_separator: fn(char) -> bool,
    ) -> Result<Option<Vec<String>>, String> {
        let Some(value) = self.get(key) else { return Ok(None) };
        let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        if values.iter().any(|value| value.is_object() || value.is_array()) {
            return Err(format!("`{key}` must be a list of words, or words with commas between"));
        }
        // In `[Bash(a, b)]` YAML splits at the comma, so the pieces are joined again first.
        let text = values.iter().map(written).collect::<Vec<_>>().join(", ");
        let mut depth = 0_usize;
        let items = text.split(|character| {
            match character {
                '(' | '{' => depth += 1,
                ')' | '}' => depth = depth.saturating_sub(1),
                _ => {}
            }
            depth == 0 && is_separator(character)
        });
        let items = items.map(|item| item.trim().trim_matches(['"', '\'']));
        Ok(Some(items.filter(|item| !item.is_empty()).map(str::to_owned).collect()))
    }

    pub(crate) fn words(&self, key: &str) -> Result<Option<Vec<String>>, String> {
        self.list(key, |character| is_comma(character) || character.is_whitespace())
    }

    /// The model that is named, unless it is the caller's.
    pub(crate) fn model(&self) -> Option<String> {
        self.text("model").filter(|model| !model.eq_ignore_ascii_case("inherit"))
    }

    /// Those of Claude Code's fields that are here, and that stell does not act on.
    pub(crate) fn unsupported(&self, keys: &[&'static str]) -> Vec<&'static str> {
        keys.iter().copied().filter(|key| self.get(key).is_some()).collect()
    }
}

pub(crate) fn is_comma(character: char) -> bool {
    matches!(character, ',' | '，' | '、' | '\n')
}

/// Whether a user can type this after a slash.
pub(crate) fn is_name(name: &str) -> bool {
    name.len() <= 200
        && name.starts_with(|first: char| first.is_alphanumeric() || first == '_')
        && !name.contains(|c: char| c.is_whitespace() || c.is_control() || c == '/')
}

fn plain(key: &str) -> String {
    key.replace(['-', '_'], "").to_lowercase()
}

fn written(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(written).collect::<Vec<_>>().join(", "))
        }
        other => other.to_string(),
    }
}

fn yaml(text: &str) -> Option<Map<String, Value>> {
    let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
    serde_saphyr::from_str_with_options(text, options).ok()
}

/// The second reading: each field is YAML if it can be, and else the text after its colon.
fn one_by_one(header: &str) -> Result<Vec<(String, Value)>, String> {
    static KEY: LazyLock<Regex> = LazyLock::new(|| pattern(r"^([A-Za-z][A-Za-z0-9_-]*)[ \t]*:"));
    // Claude Code writes example dialogues into a description, without indenting them.
    const SPEAKERS: [&str; 3] = ["Context", "user", "assistant"];

    let mut entries: Vec<(&str, String)> = Vec::new();
    for (line, number) in header.lines().zip(2..) {
        let key = KEY.captures(line).map(|found| found.extract::<1>());
        match (key.filter(|(_, [key])| !SPEAKERS.contains(key)), entries.last_mut()) {
            (Some((lead, [key])), _) => entries.push((key, line[lead.len()..].to_owned())),
            _ if line.starts_with('#') || line.trim().is_empty() => {}
            (None, Some((_, text))) => *text += &format!("\n{}", line.replace('\t', "  ")),
            (None, None) => return Err(format!("line {number} is not of the form `key: value`")),
        }
    }
    let field = |(key, text): (&str, String)| {
        let alone = yaml(&format!("value: {text}\n")).filter(|map| map.len() == 1);
        let value = alone.and_then(|map| map.into_values().next());
        (key.to_owned(), value.unwrap_or_else(|| text.trim().into()))
    };
    Ok(entries.into_iter().map(field).collect())
}
