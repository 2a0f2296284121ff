//! An accessibility tree as a few lines: what a person would see and could use, and no more.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

use crate::{shorten, text};

const NAME_BYTES: usize = 1_000;
const MAX_INDENT: usize = 12;

/// They say nothing, and what is in them takes their place.
const WRAPPERS: &[&str] = &[
    "none",
    "generic",
    "RootWebArea",
    "paragraph",
    "LabelText",
    "MenuListPopup",
    "rowgroup",
    "strong",
    "emphasis",
    "code",
    "LayoutTable",
    "LayoutTableRow",
    "LayoutTableCell",
];
/// Nor does anything in these.
const NOISE: &[&str] = &["InlineTextBox", "LineBreak", "ListMarker"];
const STATES: &[&str] =
    &["checked", "pressed", "selected", "expanded", "disabled", "required", "invalid", "modal"];

/// The answer to `Accessibility.getFullAXTree`. The first node is the root.
#[derive(Debug, Default, Deserialize)]
pub(crate) struct Tree {
    nodes: Vec<Node>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Node {
    node_id: String,
    ignored: bool,
    role: Field,
    name: Field,
    value: Field,
    properties: Vec<Property>,
    child_ids: Vec<String>,
    #[serde(rename = "backendDOMNodeId")]
    element: Option<i64>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Field {
    value: Value,
}

#[derive(Debug, Deserialize)]
struct Property {
    name: String,
    value: Field,
}

#[derive(Debug)]
pub(crate) struct Line {
    pub(crate) depth: usize,
    pub(crate) element: Option<i64>,
    /// Its content is a tree of its own.
    pub(crate) is_frame: bool,
    words: String,
}

impl Line {
    pub(crate) fn render(&self, reference: Option<u32>) -> String {
        let reference = reference.map(|number| format!(" [e{number}]")).unwrap_or_default();
        format!("{}{}{reference}", " ".repeat(self.depth.min(MAX_INDENT)), self.words)
    }
}

impl Tree {
    /// Each node is visited once at most, so a tree that is none does no harm.
    pub(crate) fn lines(&self, depth: usize) -> Vec<Line> {
        let mut unseen: HashMap<_, _> = self.nodes.iter().map(|it| (&*it.node_id, it)).collect();
        // With each, the name of the line above it, which its text need not repeat.
        let mut stack = Vec::from_iter(self.nodes.first().map(|root| (&*root.node_id, depth, "")));
        let mut lines = Vec::new();
        while let Some((id, mut depth, mut said)) = stack.pop() {
            let Some(node) = unseen.remove(id).filter(|it| !NOISE.contains(&it.role())) else {
                continue;
            };
            if let Some(words) = node.words(said) {
                let is_frame = node.role().starts_with("Iframe");
                lines.push(Line { depth, element: node.element, is_frame, words });
                (depth, said) = (depth + 1, text(&node.name.value));
            }
            // A field's value is on its line.
            if node.property("editable") != "plaintext" {
                stack.extend(node.child_ids.iter().rev().map(|child| (&**child, depth, said)));
            }
        }
        lines
    }
}

impl Node {
    fn role(&self) -> &str {
        text(&self.role.value)
    }

    fn property(&self, name: &str) -> &Value {
        let property = self.properties.iter().find(|it| it.name == name);
        property.map_or(&Value::Null, |it| &it.value.value)
    }

    fn words(&self, said: &str) -> Option<String> {
        let (role, name) = (self.role(), text(&self.name.value).trim());
        let is_usable = role == "generic" && self.property("focusable") == true;
        if self.ignored || (WRAPPERS.contains(&role) && !is_usable) {
            return None;
        } else if role == "StaticText" {
            return (!said.contains(name)).then(|| quote(name));
        }
        let mut words = vec![shorten(role, 40).to_lowercase()];
        words.extend((!name.is_empty()).then(|| quote(name)));
        match &self.value.value {
            Value::String(value) if !value.is_empty() => words.push(format!("= {}", quote(value))),
            Value::Number(value) => words.push(format!("= {value}")),
            _ => {}
        }
        for &state in STATES {
            match self.property(state) {
                on if on == true || on == "true" => words.push(state.to_owned()),
                on if on == "mixed" => words.push(format!("partly {state}")),
                _ => {}
            }
        }
        if role == "link" {
            words.extend(
                self.property("url").as_str().map(|url| format!("to {}", shorten(url, 120))),
            );
        }
        Some(words.join(" "))
    }
}

fn quote(words: &str) -> String {
    Value::from(shorten(words, NAME_BYTES)).to_string()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn wrappers_and_repeated_text_are_left_out_and_a_cycle_ends() {
        let node = |id: u8, role: &str, name: &str, children: &[&str]| {
            json!({
                "nodeId": id.to_string(), "backendDOMNodeId": id, "childIds": children,
                "role": {"value": role}, "name": {"value": name},
            })
        };
        let mut agree = node(6, "checkbox", "Agree", &["1"]);
        agree["properties"] = json!([{"name": "checked", "value": {"value": "true"}}]);
        let tree = json!({"nodes": [
            node(1, "RootWebArea", "Shop", &["2"]),
            node(2, "form", "", &["3", "5", "6"]),
            node(3, "button", "Buy", &["4"]),
            node(4, "StaticText", "Buy", &[]),
            node(5, "StaticText", "two\nlines", &[]),
            agree,
        ]});

        let lines = serde_json::from_value::<Tree>(tree).unwrap().lines(0);

        let lines =
            Vec::from_iter(lines.iter().map(|it| it.render(it.element.map(|id| id as u32))));
        assert_eq!(
            lines,
            [
                "form [e2]",
                r#" button "Buy" [e3]"#,
                r#" "two\nlines" [e5]"#,
                r#" checkbox "Agree" checked [e6]"#
            ]
        );
    }
}
