//! The kinds of tool that only the Responses API has, as the plain functions that every API has.
//!
//! A namespace becomes the start of its tools' names, a custom tool a function of one text, and the
//! caller's own search a function whose finds are offered from then on.

use std::collections::HashMap;

use serde_json::{Value, json};
use stell_proto::v1::ToolCall;

use crate::json::{Lenient, is_object};
use crate::serve::order::{Order, untranslatable};
use crate::serve::refusal::Refusal;
use crate::wire::responses::{Item, ItemKind, Status, Tool, ToolKind};
use crate::wire::{self, Arguments, OrEmpty, Text};

const SEARCH: &str = "tool_search";
/// The one argument of a custom tool.
const INPUT: &str = "input";

/// What the caller knows each tool as, by the name of its function.
#[derive(Default)]
pub(super) struct Tools(HashMap<String, Known>);

struct Known {
    kind: ToolKind,
    namespace: Option<String>,
    name: String,
}

impl Tools {
    /// Gives the names of their functions. One that is already on offer stays as it is.
    pub(super) fn offer(
        &mut self,
        tools: &[Tool<'_>],
        within: Option<&Tool<'_>>,
        order: &mut Order,
    ) -> Result<Vec<String>, Refusal> {
        let mut functions = Vec::new();
        for tool in tools {
            let namespace = within.and_then(|it| it.name.as_deref());
            let mut about =
                vec![within.map_or("", |it| it.description.text()), tool.description.text()];
            let (name, schema) = match tool.kind {
                ToolKind::Function => (tool.name.text(), tool.parameters.clone()),
                ToolKind::ToolSearch if tool.execution.text() == "client" => {
                    (SEARCH, tool.parameters.clone())
                }
                ToolKind::Custom => {
                    if let Some(grammar) =
                        tool.format.as_ref().and_then(|it| it.definition.as_deref())
                    {
                        about.extend(["The input must follow this grammar:", grammar]);
                    }
                    let properties = json!({ INPUT: { "type": "string" } });
                    let schema = json!({ "properties": properties, "required": [INPUT] });
                    (tool.name.text(), Some(wire::raw(&schema)))
                }
                ToolKind::Namespace => {
                    let inner = tool.tools.as_deref().unwrap_or_default();
                    functions.extend(self.offer(inner, Some(tool), order)?);
                    continue;
                }
                _ => return Err(untranslatable("a tool_search that the server is to run")),
            };
            let function = function_name(namespace, name);
            if !self.0.contains_key(&function) {
                about.retain(|text| !text.is_empty());
                order.offer(&function, &wire::paragraphs(&about), schema.as_ref(), tool.strict);
                let (namespace, name) = (namespace.map(str::to_owned), name.to_owned());
                self.0.insert(function.clone(), Known { kind: tool.kind, namespace, name });
            }
            functions.push(function);
        }
        Ok(functions)
    }

    /// The item for a call of one of the functions.
    pub(super) fn item<'a>(&'a self, call: &'a ToolCall) -> Item<'a> {
        let known = self.0.get(&call.tool);
        let is_whole = is_object(&call.arguments);
        let item = Item {
            status: Some(if is_whole { Status::Completed } else { Status::Incomplete }),
            call_id: Some(call.id.as_str().into()),
            namespace: known.and_then(|known| known.namespace.as_ref()).map(Text::from),
            name: Some(known.map_or(&call.tool, |known| &known.name).into()),
            ..Item::of(ItemKind::FunctionCall)
        };
        let object =
            || serde_json::from_str::<Value>(&call.arguments).unwrap_or_else(|_| json!({}));
        match known.map(|known| known.kind) {
            Some(ToolKind::Custom) => Item {
                kind: Some(ItemKind::CustomToolCall),
                input: Some(object()[INPUT].text().to_owned().into()),
                ..item
            },
            Some(ToolKind::ToolSearch) => Item {
                kind: Some(ItemKind::ToolSearchCall),
                name: None,
                arguments: Some(Arguments::Object(object())),
                execution: Some("client".into()),
                ..item
            },
            _ => Item { arguments: Some(Arguments::Text(call.arguments.as_str().into())), ..item },
        }
    }
}

/// The function and the arguments that a call in the history stands for.
pub(super) fn as_function_call(item: &Item<'_>) -> (String, String) {
    let name = if item.kind == Some(ItemKind::ToolSearchCall) { SEARCH } else { item.name.text() };
    let arguments = match &item.input {
        Some(input) => json!({ INPUT: input }).to_string(),
        None => item.arguments.as_ref().map(Arguments::to_text).unwrap_or_default(),
    };
    (function_name(item.namespace.as_deref(), name), arguments)
}

fn function_name(namespace: Option<&str>, name: &str) -> String {
    namespace.map_or_else(|| name.to_owned(), |namespace| format!("{namespace}__{name}"))
}
