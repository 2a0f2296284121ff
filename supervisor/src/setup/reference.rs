//! Makes docs/reference/settings.md from the types of the settings, and checks that it is current.
//!
//! A field's comment is the meaning of its key. A default that the code supplies later than
//! `Default` does ends the comment, as `Default: WORDS.` In the heading of a map of tables, the
//! field's `#[schemars(title)]` takes the place of `NAME`.

use expect_test::expect_file;
use schemars::schema_for;
use serde_json::Value;

use super::Settings;

const OPENING: &str = "\
<!-- Generated from the settings' types by `UPDATE_EXPECT=1 cargo test -p stell-supervisor reference`. -->

# Settings reference

Every key of `config.toml`. [Settings](../settings.md) says where the files are and which one wins.
A key with no default is unset or empty. One that ends in `_s` is in seconds.
";
const COLUMNS: &str = "\n| Key | Type | Default | Meaning |\n|---|---|---|---|\n";

/// Types stay behind their `$ref`s, so that a type's comment cannot pass for that of a field.
struct Reference(Value);

impl Reference {
    fn new() -> Self {
        Self(schema_for!(Settings).to_value())
    }

    fn page(&self) -> String {
        format!("{OPENING}\n## Top level\n{}", self.section("", &self.0))
    }

    /// The keys of `table`, and then a section for each table within it.
    fn section(&self, prefix: &str, table: &Value) -> String {
        let (mut rows, mut sections) = (String::new(), String::new());
        for (key, field) in table["properties"].as_object().unwrap() {
            let path = format!("{prefix}{key}");
            let Some(comment) = field["description"].as_str() else {
                panic!("{path} has no description: give its field a doc comment");
            };
            let name = field["title"].as_str().unwrap_or("NAME");
            let own = self.resolve(field);
            let shapes = [
                (own, path.clone(), "[", "]"),
                (self.resolve(&own["items"]), path.clone(), "[[", "]]"),
                (self.resolve(&own["additionalProperties"]), format!("{path}.{name}"), "[", "]"),
            ];
            match shapes.into_iter().find(|(inner, ..)| inner["properties"].is_object()) {
                Some((inner, path, open, close)) => {
                    let body = self.section(&format!("{path}."), inner);
                    sections += &format!("\n## `{open}{path}{close}`\n\n{comment}\n{body}");
                }
                None => rows += &self.row(key, field, comment),
            }
        }
        if rows.is_empty() { sections } else { format!("{COLUMNS}{rows}{sections}") }
    }

    fn row(&self, key: &str, field: &Value, comment: &str) -> String {
        let comment = comment.replace('\n', " ").replace('|', "\\|");
        let (meaning, in_words) =
            comment.split_once(" Default: ").unwrap_or((comment.as_str(), ""));
        let default = match field["default"].to_string().as_str() {
            "null" | "[]" | "{}" | "\"\"" => in_words.trim_end_matches('.').to_owned(),
            value => format!("`{value}`"),
        };
        format!("| `{key}` | {} | {default} | {meaning} |\n", self.kind(field))
    }

    /// The allowed values, or else the type.
    fn kind(&self, schema: &Value) -> String {
        let schema = self.resolve(schema);
        let choices = choices(schema);
        // The type of an optional value is a list that ends in "null".
        match schema["type"].get(0).unwrap_or(&schema["type"]).as_str() {
            _ if !choices.is_empty() => choices.join(", "),
            Some("array") => format!("list of {}s", self.kind(&schema["items"])),
            Some("object") if schema["additionalProperties"].is_boolean() => "table".to_owned(),
            Some("object") => format!("table of {}s", self.kind(&schema["additionalProperties"])),
            Some(plain) => plain.to_owned(),
            None => panic!("the reference has no word for the type {schema}"),
        }
    }

    /// The type behind an `Option` and a `$ref`.
    fn resolve<'a>(&'a self, schema: &'a Value) -> &'a Value {
        let schema = schema["anyOf"].get(0).unwrap_or(schema);
        let pointer = schema["$ref"].as_str().map(|target| target.trim_start_matches('#'));
        pointer.map_or(schema, |pointer| self.0.pointer(pointer).unwrap())
    }
}

/// An enum's plain variants are in `enum`, and each that has a comment is a `const` in `oneOf`.
fn choices(schema: &Value) -> Vec<String> {
    let list = |key: &str| schema[key].as_array().into_iter().flatten();
    let own = list("enum").chain(schema.get("const")).filter_map(Value::as_str);
    own.map(|name| format!("`{name}`")).chain(list("oneOf").flat_map(choices)).collect()
}

#[test]
fn the_page_says_what_the_types_do() {
    expect_file!["../../../docs/reference/settings.md"].assert_eq(&Reference::new().page());
}

#[test]
#[should_panic(expected = "mode has no description")]
fn a_key_needs_a_description_of_its_own() {
    let mut reference = Reference::new();
    reference.0["properties"]["mode"]["description"] = Value::Null;
    reference.page();
}
