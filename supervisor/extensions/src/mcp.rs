//! Finds the declarations of MCP servers. What they mean is not known here.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use crate::Origin;

#[derive(Clone, Debug, PartialEq)]
pub struct McpServer {
    pub name: String,
    pub origin: Origin,
    pub format: McpFormat,
    /// As written, but for `${CLAUDE_PLUGIN_ROOT}` in a plugin's.
    pub entry: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum McpFormat {
    /// An entry of `mcpServers`.
    Claude,
    /// A table `[mcp_servers.NAME]`.
    Codex,
}

/// The parts of `~/.claude.json` that matter here. The rest can be many megabytes.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ClaudeState {
    pub(crate) mcp_servers: Map<String, Value>,
    pub(crate) projects: HashMap<PathBuf, ClaudeProject>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ClaudeProject {
    pub(crate) mcp_servers: Map<String, Value>,
    pub(crate) disabled_mcp_servers: Vec<String>,
    pub(crate) disabled_mcpjson_servers: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct CodexConfig {
    pub(crate) mcp_servers: Map<String, Value>,
    #[serde(flatten)]
    pub(crate) others: HashMap<String, IgnoredAny>,
}

impl McpServer {
    pub(crate) fn new(name: &str, entry: &Value, format: McpFormat, origin: &Origin) -> Self {
        let mut entry = entry.clone();
        if let Some(root) = origin.level.plugin_root() {
            fill_in(&mut entry, root);
        }
        Self { name: name.to_owned(), origin: origin.clone(), format, entry }
    }
}

fn fill_in(value: &mut Value, root: &Path) {
    match value {
        Value::String(text) => {
            *text = text.replace("${CLAUDE_PLUGIN_ROOT}", &root.to_string_lossy())
        }
        Value::Array(items) => items.iter_mut().for_each(|item| fill_in(item, root)),
        Value::Object(fields) => fields.values_mut().for_each(|field| fill_in(field, root)),
        _ => {}
    }
}
