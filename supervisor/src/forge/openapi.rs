//! The user's OpenAPI document. It is for the agent to read, so stell only sees that it is one: a
//! parser would refuse much that an agent reads well, such as odd escapes, keys and aliases.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;
use serde_json::Value;
use stell_proto::Problem;

const MAX_MIB: usize = 3;
/// Tools that read by the line are of no use on JSON with longer ones.
const LONGEST_LINE: usize = 2_000;
/// A checkpoint holds no file of twice this size.
const MAX_INDENTED_BYTES: usize = 8 << 20;

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Document {
    pub(super) file_name: &'static str,
    /// In UTF-8, with no BOM, and with its lines ended by line feeds.
    pub(super) text: String,
}

impl Document {
    pub(super) fn read(bytes: &[u8]) -> Result<Self, Problem> {
        let wrong = |fault: &str| Problem::invalid(format!("the OpenAPI document {fault}"));
        if bytes.len() > MAX_MIB << 20 {
            return Err(wrong(&format!("is over {MAX_MIB} MiB"))
                .hint("cut it down to the paths that the server needs"));
        }
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        if is_malformed {
            return Err(wrong("is not text in UTF-8 or UTF-16"));
        } else if text.trim().is_empty() {
            return Err(wrong("is empty"));
        }
        let is_json = text.trim_start().starts_with('{');
        let keys = match is_json {
            true => json_keys(&text).map_err(|why| wrong(&format!("is not valid JSON: {why}")))?,
            false => yaml_keys(&text),
        };
        let has = |key: &str| keys.iter().any(|it| it == key);
        if !has("openapi") && !has("swagger") {
            return Err(wrong("has neither an `openapi` nor a `swagger` field"));
        } else if !has("paths") {
            return Err(wrong("has no `paths`, and so nothing to make tools of"));
        }
        let is_minified = is_json && text.lines().any(|line| line.len() > LONGEST_LINE);
        let json = is_minified.then(|| serde_json::from_str::<Value>(&text).ok()).flatten();
        let indented = json.map(|json| format!("{json:#}\n"));
        let text = indented.filter(|it| it.len() <= MAX_INDENTED_BYTES).unwrap_or(text);
        Ok(Self { file_name: if is_json { "openapi.json" } else { "openapi.yaml" }, text })
    }
}

fn json_keys(text: &str) -> serde_json::Result<Vec<String>> {
    serde_json::from_str::<BTreeMap<String, IgnoredAny>>(text).map(|top| top.into_keys().collect())
}

/// Those that start a line, at any depth.
fn yaml_keys(text: &str) -> Vec<String> {
    let key =
        |line: &str| Some(line.split_once(':')?.0.trim().trim_matches(['"', '\'']).to_owned());
    text.lines().filter_map(key).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const YAML: &str =
        "openapi: 3.1.0\npaths:\n  /pets:\n    get:\n      responses:\n        200: {}\n";
    const JSON: &str = "{\n\"swagger\": \"2.0\",\n\"paths\": {\"/pets\": {}}\n}\n";

    #[test]
    fn a_document_reads_the_same_however_it_was_saved() {
        for (clean, file_name) in [(YAML, "openapi.yaml"), (JSON, "openapi.json")] {
            let saved = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
            let wide: Vec<u8> = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
            let old = clean.replace('\n', "\r");
            for bytes in [clean.as_bytes(), saved.as_bytes(), wide.as_slice(), old.as_bytes()] {
                assert_eq!(Document::read(bytes), Ok(Document { file_name, text: clean.into() }));
            }
        }
    }

    #[test]
    fn what_a_parser_would_balk_at_is_left_to_the_agent() {
        let yaml = format!("a: &a 1\n{YAML}        null: [{}]\n", "*a,".repeat(600));
        let json = r#"{"openapi": "3.0.0", "paths": {"/": {"pattern": "[\ud800]", "max": 1e999}}}"#;
        for text in [yaml.as_str(), json] {
            assert_eq!(Document::read(text.as_bytes()).unwrap().text, text);
        }
    }

    #[test]
    fn minified_json_is_given_lines() {
        let paths = Vec::from_iter((0..400).map(|number| format!(r#""/{number}":{{}}"#))).join(",");
        let minified = format!(r#"{{"openapi":"3.0.0","paths":{{{paths}}}}}"#);
        assert!(Document::read(minified.as_bytes()).unwrap().text.lines().count() > 400);
    }

    #[test]
    fn what_is_no_document_is_refused_with_its_cause() {
        let huge = vec![b' '; (MAX_MIB << 20) + 1];
        let cases: [(&[u8], &str); 7] = [
            (huge.as_slice(), "over 3 MiB"),
            (b" \n", "is empty"),
            (b"%PDF\xff\xfe", "is not text"),
            (b"{\"openapi\": ", "not valid JSON"),
            (b"<!DOCTYPE html>\n<title>Swagger UI</title>\n", "neither an `openapi`"),
            (b"name: CI\n", "neither an `openapi`"),
            (b"openapi: 3.1.0\nwebhooks: {}\n", "no `paths`"),
        ];
        for (bytes, cause) in cases {
            let refusal = Document::read(bytes).unwrap_err().message;
            assert!(refusal.contains(cause), "{refusal}");
        }
    }
}
