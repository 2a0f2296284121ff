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
    "LayoutTable",
    "LayoutTableRow",
    "LayoutTableCell",
];
/// Wrappers that do not even break a sentence.
const INLINE: &[&str] = &["strong", "emphasis", "code"];
/// They say nothing, and nor does anything in them.
const NOISE: &[&str] = &["InlineTextBox", "ListMarker"];
/// Their parts are the browser's own.
const PICKERS: &[&str] = &["Date", "DateTime", "InputTime", "ColorWell"];
/// One that holds a single thing gives way to it.
const SLOTS: &[&str] = &["cell", "gridcell", "listitem"];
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
    /// Its name or its text, whole.
    name: String,
    kind: Kind,
}

#[derive(Debug, PartialEq, Eq)]
enum Kind {
    /// With a number for the node that it is in.
    Text {
        block: usize,
    },
    Slot,
    Other,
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
        // With each, the block that it is in, and the name of the line above it.
        let root = self.nodes.first().map(|root| (&*root.node_id, depth, 0, ""));
        let (mut stack, mut lines) = (Vec::from_iter(root), Vec::<(Line, &str)>::new());
        while let Some((id, mut depth, mut block, mut said)) = stack.pop() {
            let Some(node) = unseen.remove(id).filter(|it| !NOISE.contains(&it.role())) else {
                continue;
            };
            let (role, name) = (node.role(), text(&node.name.value));
            let line = |words, kind| {
                let (element, is_frame) = (node.element, role.starts_with("Iframe"));
                Line { depth, element, is_frame, words, name: name.to_owned(), kind }
            };
            if matches!(role, "StaticText" | "LineBreak") && !node.ignored {
                let kind = Kind::Text { block };
                match lines.last_mut() {
                    Some((last, _))
                        if last.kind == kind && last.name.len() + name.len() <= NAME_BYTES =>
                    {
                        last.name.push_str(name)
                    }
                    _ if name.trim().is_empty() => {}
                    _ => lines.push((line(String::new(), kind), said)),
                }
            } else if !INLINE.contains(&role) {
                block = unseen.len();
                if let Some(words) = node.words() {
                    let kind = if SLOTS.contains(&role) { Kind::Slot } else { Kind::Other };
                    lines.push((line(words, kind), said));
                    // Only so much of it is shown.
                    (depth, said) = (depth + 1, &name[..name.floor_char_boundary(NAME_BYTES)]);
                }
            }
            // A field's value is on its line.
            if node.property("editable") != "plaintext" && !PICKERS.contains(&role) {
                stack.extend(node.child_ids.iter().rev().map(|it| (&**it, depth, block, said)));
            }
        }
        without_repeats(lines)
    }
}

/// Goes from the last line up, since what follows a line decides whether it is needed. Each
/// comes with the name of the line above it.
fn without_repeats(lines: Vec<(Line, &str)>) -> Vec<Line> {
    let mut below: Vec<Line> = Vec::new();
    for (mut line, said) in lines.into_iter().rev() {
        let name = line.name.trim();
        let has_one_line =
            below.iter().rev().take(2).take_while(|it| it.depth > line.depth).count() == 1;
        match (&line.kind, below.last_mut()) {
            (Kind::Text { .. }, _) if said.contains(name) => continue,
            // A field's label.
            (Kind::Text { .. }, Some(next))
                if next.kind == Kind::Other && next.name.trim() == name =>
            {
                continue;
            }
            (Kind::Text { .. }, _) => line.words = quote(name),
            (Kind::Slot, Some(only)) if has_one_line && ["", only.name.trim()].contains(&name) => {
                only.depth = line.depth;
                continue;
            }
            _ => {}
        }
        below.push(line);
    }
    below.reverse();
    below
}

/// Whether the words are in one line, or run through several, as a sentence with a link does.
pub(crate) fn has_text(lines: &[Line], words: &str) -> bool {
    let squeezed = |text: &str| String::from_iter(text.split_whitespace());
    let all = String::from_iter(lines.iter().map(|line| squeezed(&line.name)));
    all.contains(&squeezed(words)) || lines.iter().any(|line| line.words.contains(words))
}

impl Node {
    fn role(&self) -> &str {
        text(&self.role.value)
    }

    fn property(&self, name: &str) -> &Value {
        let property = self.properties.iter().find(|it| it.name == name);
        property.map_or(&Value::Null, |it| &it.value.value)
    }

    fn words(&self) -> Option<String> {
        let (role, name) = (self.role(), text(&self.name.value).trim());
        let is_usable = role == "generic" && self.property("focusable") == true;
        if self.ignored || (WRAPPERS.contains(&role) && !is_usable) {
            return None;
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

    fn node(id: u8, role: &str, name: &str, children: &[&str]) -> Value {
        json!({
            "nodeId": id.to_string(), "backendDOMNodeId": id, "childIds": children,
            "role": {"value": role}, "name": {"value": name},
        })
    }

    #[test]
    fn a_text_is_kept_if_it_repeats_only_what_is_cut_from_a_long_name() {
        let name = "x".repeat(NAME_BYTES) + "end";
        let nodes = [node(1, "link", &name, &["2"]), node(2, "StaticText", "end", &[])];

        let lines = serde_json::from_value::<Tree>(json!({ "nodes": nodes })).unwrap().lines(0);

        assert_eq!(lines[1].render(None), r#" "end""#);
    }

    #[test]
    fn wrappers_and_repeats_are_left_out_a_sentence_is_one_line_and_a_cycle_ends() {
        let mut agree = node(6, "checkbox", "Agree", &["1"]);
        agree["properties"] = json!([{"name": "checked", "value": {"value": "true"}}]);
        let tree = json!({"nodes": [
            node(1, "RootWebArea", "Shop", &["2"]),
            node(2, "form", "", &["7", "5", "8", "10", "6"]),
            node(3, "button", "Buy", &["4"]),
            node(4, "StaticText", "Buy", &[]),
            node(5, "StaticText", "two\n", &[]),
            agree,
            node(7, "listitem", "", &["3"]),
            node(8, "strong", "", &["9"]),
            node(9, "StaticText", "lines", &[]),
            node(10, "LabelText", "", &["11"]),
            node(11, "StaticText", "Agree ", &[]),
        ]});

        let lines = serde_json::from_value::<Tree>(tree).unwrap().lines(0);

        assert!(has_text(&lines, "Buy two lines") && !has_text(&lines, "Buy lines"));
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
