//! Schemas, argument errors and inspection: the parts without I/O.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::assert_has;
use crate::{Error, Risk, Work, inspect, parse_arguments, schema_of, specs};

/// Not for the model.
#[derive(Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
struct Sample {
    /// Two
    /// lines.
    title: Option<String>,
    format: Option<Format>,
    flag: bool,
    items: Vec<Item>,
    free: Value,
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
enum Format {
    Short,
    Long,
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
struct Item {
    count: u32,
    #[serde(default)]
    flag: bool,
}

fn complaint(tool: &str, arguments: &str) -> String {
    inspect(tool, arguments).unwrap_err().to_string()
}

#[test]
fn a_schema_is_inline_and_plain() {
    let item = json!({
        "type": "object",
        "properties": {"count": {"type": "integer"}, "flag": {"type": "boolean"}},
        "required": ["count"],
    });
    let expected = json!({"type": "object", "properties": {
        "title": {"description": "Two lines.", "type": "string"},
        "format": {"type": "string", "enum": ["Short", "Long"]},
        "flag": {"type": "boolean"},
        "items": {"type": "array", "items": item},
        "free": {},
    }});
    assert_eq!(serde_json::from_str::<Value>(&schema_of::<Sample>()).unwrap(), expected);
}

#[test]
fn the_listed_tools_are_brief() {
    let listed = specs().filter(|spec| spec.listed);
    let bytes: usize =
        listed.map(|it| it.name.len() + it.description.len() + (it.schema)().len()).sum();
    assert!(bytes < 4_500, "{bytes} bytes");
    for spec in specs() {
        let schema = (spec.schema)();
        assert!(!schema.contains("null") && !schema.contains('$'), "{schema}");
    }
}

#[test]
fn only_tools_that_read_are_read_only() {
    let names: Vec<_> = specs().filter(|it| it.work == Work::Reads).map(|it| it.name).collect();
    assert_eq!(
        names.join(" "),
        "read_file list_dir glob grep read_notebook render_page git_status git_diff git_log"
    );
}

#[test]
fn empty_arguments_are_an_empty_object() {
    assert_eq!(parse_arguments("t", " "), Ok(Sample::default()));
    assert_has(&complaint("read_file", ""), "missing field `path`");
}

#[test]
fn null_is_absence_except_in_a_free_value() {
    let arguments =
        json!({"flag": null, "items": [{"count": 1, "flag": null}], "free": {"a": null}});
    let items = vec![Item { count: 1, flag: false }];
    assert_eq!(
        parse_arguments("t", &arguments.to_string()),
        Ok(Sample { items, free: json!({"a": null}), ..Sample::default() })
    );
}

#[test]
fn bad_arguments_are_explained() {
    assert_has(&complaint("read_file", r#"{"path": "a"#), "not valid JSON");
    assert_has(&complaint("read_file", r#"["a"]"#), "one JSON object");
    assert_has(&complaint("read_file", r#"{"path": null}"#), "path: invalid type: null");
    assert_has(&complaint("read_file", r#"{"path": "a", "limit": "9"}"#), "limit: invalid type");
    assert_has(
        &complaint("write_file", r#"{"file": "a"}"#),
        "`file`; the fields are path, content",
    );
    assert_has(&complaint("grep", r#"{"pattern": "f("}"#), "a backslash makes punctuation literal");
    assert_has(&complaint("glob", r#"{"pattern": "/etc/*"}"#), "relative to `path`");
    let nested = parse_arguments::<Sample>("t", r#"{"items": [{"count": 1, "size": 2}]}"#);
    assert_has(&nested.unwrap_err().to_string(), "unknown field `size`");
    assert_eq!(inspect("fly", "{}"), Err(Error::UnknownTool("fly".into())));
}

#[test]
fn a_complaint_does_not_repeat_a_huge_argument() {
    let arguments = json!({"path": "a", "limit": "漢".repeat(100_000)});
    assert!(complaint("read_file", &arguments.to_string()).len() < 3_000);
}

#[test]
fn a_risk_names_the_paths_as_given() {
    let risk = |tool, arguments: Value| inspect(tool, &arguments.to_string()).unwrap().risk;
    assert_eq!(risk("grep", json!({"pattern": "x"})), Risk::Read(vec![".".into()]));
    assert_eq!(risk("read_file", json!({"path": "~/a"})), Risk::Read(vec!["~/a".into()]));
    let patch = "*** Begin Patch\n*** Update File: a\n*** Move to: ../b\n*** End Patch";
    assert_eq!(
        risk("apply_patch", json!({"patch": patch})),
        Risk::Write(vec!["a".into(), "../b".into()])
    );
    for (given, escalate) in [("", None), ("to push", Some("to push".to_owned()))] {
        assert_eq!(
            risk("run_shell", json!({"command": "ls", "escalate": given})),
            Risk::Command { line: "ls".into(), escalate }
        );
    }
}

#[test]
fn a_summary_is_one_short_line_cut_between_characters() {
    let command = format!("echo \x1b\n {}", "🐑".repeat(100));
    let summary = inspect("run_shell", &json!({"command": command}).to_string()).unwrap().summary;
    assert_eq!(summary, format!("echo {}…", "🐑".repeat(28)));
}
