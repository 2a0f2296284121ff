//! Takes the declarations of MCP servers from Claude Code's files and Codex's.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::unread::CODEX_CONFIG;
use super::{Loader, json};
use crate::disk::Extent;
use crate::mcp::{ClaudeState, CodexConfig};
use crate::{McpFormat, McpServer, Origin, Sources};

impl Loader<'_> {
    pub(super) fn add_codex_config(&mut self, origin: &Origin) {
        let config = self.reader.read(origin, Extent::USUAL, |file| {
            toml::from_str::<CodexConfig>(file.text).map(Arc::new).map_err(|error| {
                // The library's own message quotes the line, which may hold a key.
                let before = error.span().and_then(|span| file.text.get(..span.start));
                let line = before.unwrap_or_default().matches('\n').count() + 1;
                format!("its TOML cannot be read: {} at line {line}", error.message())
            })
        });
        if let Some(config) = config {
            self.add_servers(&config.mcp_servers, McpFormat::Codex, origin);
            self.note_unread_keys(origin, CODEX_CONFIG, |key| config.others.contains_key(key));
        }
    }

    /// As in Claude Code, the user's entries for this one project come before even the project's.
    pub(super) fn add_claude_servers(&mut self, user: &Origin, project: &Origin, at: &Sources<'_>) {
        let parse = |text: &str| json::<ClaudeState>(text).map(Arc::new);
        let state = self.reader.read(user, Extent::Whole(64 << 20), |file| parse(file.text));
        let state = state.unwrap_or_default();
        let local = state.projects.get(at.workspace);
        self.add_servers(&state.mcp_servers, McpFormat::Claude, user);
        self.add_servers_file(project);
        if let Some(local) = local {
            self.add_servers(&local.mcp_servers, McpFormat::Claude, user);
            self.declined_servers.extend_from_slice(&local.disabled_mcpjson_servers);
        }
        self.library.mcp_servers.retain(|McpServer { name, origin, .. }| {
            let is_declined = origin == project && self.declined_servers.contains(name);
            let is_off = is_declined
                || (origin == project || origin == user)
                    && local.is_some_and(|local| local.disabled_mcp_servers.contains(name));
            if is_off {
                let reason = format!("the server `{name}` is turned off in Claude Code's settings");
                self.reader.skipped.push(origin.note(reason));
            }
            !is_off
        });
    }

    /// A `.mcp.json`. Plugins often leave out the `mcpServers` around their entries.
    pub(crate) fn add_servers_file(&mut self, origin: &Origin) {
        let servers = self.reader.read(origin, Extent::USUAL, |file| {
            let mut fields: Map<String, Value> = json(file.text)?;
            match fields.remove("mcpServers") {
                Some(Value::Object(servers)) => Ok(Arc::new(servers)),
                None if origin.level.plugin_root().is_some() || fields.is_empty() => {
                    Ok(fields.into())
                }
                _ => Err("it has no object `mcpServers`".into()),
            }
        });
        if let Some(servers) = servers {
            self.add_servers(&servers, McpFormat::Claude, origin);
        }
    }

    pub(crate) fn add_servers(&mut self, all: &Map<String, Value>, format: McpFormat, at: &Origin) {
        for (name, entry) in all {
            if entry.is_object() {
                self.library.mcp_servers.push(McpServer::new(name, entry, format, at));
            } else {
                self.reader.skipped.push(at.warning(format!("the server `{name}` is no object")));
            }
        }
    }
}
