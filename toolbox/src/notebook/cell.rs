//! One cell: how it is shown, and how it is changed so that it stays valid.

use std::hash::{BuildHasher, RandomState};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::text;

const SOURCE_BYTES: usize = 36_000;
/// For all of a cell's outputs together.
const OUTPUT_BYTES: usize = 4_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum CellType {
    Code,
    Markdown,
    Raw,
}

/// Untyped, so that the fields which this crate does not know are kept, and in their order.
#[derive(Debug, Default, Deserialize, Serialize)]
pub(crate) struct Cell(Map<String, Value>);

impl Cell {
    pub(super) fn with_new_id() -> Self {
        let id = format!("{:016x}", RandomState::new().hash_one(()));
        Self(Map::from_iter([("id".to_owned(), id.into())]))
    }

    /// Drops the outputs, which belonged to the old source. A cell without a type becomes code.
    pub(crate) fn rewrite(&mut self, source: &str, cell_type: Option<CellType>) {
        let fields = &mut self.0;
        let was_sorted = fields.keys().is_sorted();
        let source = source.replace("\r\n", "\n");
        let source = match fields.get("source") {
            Some(Value::String(_)) => source.into(),
            _ => source.split_inclusive('\n').collect(),
        };
        fields.insert("source".into(), source);
        fields.entry("metadata").or_insert_with(|| json!({}));
        if let Some(cell_type) = cell_type {
            fields.insert("cell_type".into(), json!(cell_type));
        }
        if *fields.entry("cell_type").or_insert(json!(CellType::Code)) == "code" {
            fields.insert("execution_count".into(), Value::Null);
            fields.insert("outputs".into(), json!([]));
            fields.shift_remove("attachments");
        } else {
            fields.shift_remove("execution_count");
            fields.shift_remove("outputs");
        }
        // Jupyter sorts them, and would show a difference on its next save.
        if was_sorted {
            fields.sort_keys();
        }
    }

    pub(crate) fn show(&self, number: usize) -> String {
        let field = |name| self.0.get(name).unwrap_or(&Value::Null);
        let (cell_type, source) = (joined(field("cell_type")), joined(field("source")));
        let mut shown = format!("[cell {number}, {}]\n", text::headline(&cell_type));
        shown.push_str(&text::abridge(&source, SOURCE_BYTES));
        let outputs: Vec<_> =
            field("outputs").as_array().into_iter().flatten().map(output).collect();
        let outputs = outputs.join("\n");
        if !outputs.is_empty() {
            shown.extend(["\n[output]\n", &text::abridge(&outputs, OUTPUT_BYTES)]);
        }
        if source.len() > SOURCE_BYTES || outputs.len() > OUTPUT_BYTES {
            shown.push_str("\n[read_file shows what was left out of this cell.]");
        }
        shown
    }
}

fn output(output: &Value) -> String {
    let shown = match (&output["output_type"], &output["data"]) {
        (kind, _) if kind == "error" => {
            format!("{}: {}", joined(&output["ename"]), joined(&output["evalue"]))
        }
        (_, Value::Object(forms)) => {
            let others = forms.keys().filter(|form| *form != "text/plain");
            let others: String = others.map(|form| format!(" [{form} not shown]")).collect();
            joined(&output["data"]["text/plain"]) + &others
        }
        _ => joined(&output["text"]),
    };
    shown.trim_end().to_owned()
}

/// The format lets any text be one string or a list of lines.
fn joined(text: &Value) -> String {
    match text {
        Value::Array(lines) => lines.iter().filter_map(Value::as_str).collect(),
        text => text.as_str().unwrap_or_default().to_owned(),
    }
}
