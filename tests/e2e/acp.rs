//! Editors, through ACP: a client that works line by line, and the real `acpx`.

mod acpx;
pub(crate) mod editor;
mod menus;
mod prompts;
mod questions;
mod sessions;
mod tools;
mod wire;

use self::editor::Editor;
use crate::harness::*;

/// The texts in a tool call's content.
fn texts(call: &Value) -> String {
    let content = call["content"].as_array().into_iter().flatten();
    Vec::from_iter(content.filter_map(|it| it["content"]["text"].as_str())).join("\n")
}

/// The diffs in a tool call's content, each as its path, its old text and its new text.
fn diffs(call: &Value) -> Value {
    let diffs = call["content"].as_array().into_iter().flatten().filter(|it| it["type"] == "diff");
    diffs.map(|it| json!([it["path"], it["oldText"], it["newText"]])).collect()
}
